-- A budget's totals as version 1 wrote it. Later versions must read it: never regenerate it.
BEGIN TRANSACTION;
CREATE TABLE counters (name TEXT PRIMARY KEY, used TEXT NOT NULL, changed REAL NOT NULL) WITHOUT ROWID;
INSERT INTO "counters" VALUES('tokens','1350',32503680000.0);
CREATE TABLE holds (id TEXT PRIMARY KEY, amounts TEXT NOT NULL, expires REAL NOT NULL, margin TEXT NOT NULL DEFAULT '{}', has_lapsed INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;
CREATE INDEX counters_by_age ON counters (changed);
CREATE INDEX holds_by_age ON holds (expires);
COMMIT;
PRAGMA user_version = 2;
