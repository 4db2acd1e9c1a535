-- A ledger as version 1 wrote it. Later versions must read it: never regenerate it.
BEGIN TRANSACTION;
CREATE TABLE attempts (
            id INTEGER PRIMARY KEY, time TEXT NOT NULL, run_id TEXT NOT NULL, file TEXT NOT NULL, page INTEGER,
            model TEXT NOT NULL, language TEXT NOT NULL, tag TEXT NOT NULL, currency TEXT NOT NULL, task TEXT NOT NULL,
            endpoint TEXT NOT NULL, outcome TEXT NOT NULL, estimated INTEGER NOT NULL, seconds REAL NOT NULL,
            input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
            cost_micros INTEGER NOT NULL, cost_femtos INTEGER NOT NULL,
            saved_input_tokens INTEGER NOT NULL, saved_output_tokens INTEGER NOT NULL,
            saved_micros INTEGER NOT NULL, saved_femtos INTEGER NOT NULL);
INSERT INTO "attempts" VALUES(1,'2026-03-01T12:00:00Z','run','a.pdf',2,'m','de','t','EUR','table','http://gpu.example/v1','ok',0,1.5,100,20,12,345678901,0,0,0,0);
INSERT INTO "attempts" VALUES(2,'2026-03-01T12:00:00Z','run','a.pdf',2,'m','de','t','EUR','table','http://gpu.example/v1','pending',1,0.0,100,20,12,345678901,0,0,0,0);
INSERT INTO "attempts" VALUES(3,'2026-03-01T12:00:00Z','run','a.pdf',2,'m','de','t','EUR','table','http://gpu.example/v1','cached',0,0.0,0,0,0,0,100,20,12,345678901);
CREATE TABLE pages (
            id INTEGER PRIMARY KEY, time TEXT NOT NULL, run_id TEXT NOT NULL, file TEXT NOT NULL, page INTEGER,
            model TEXT NOT NULL, language TEXT NOT NULL, tag TEXT NOT NULL, currency TEXT NOT NULL,
            full_input_tokens INTEGER NOT NULL, full_output_tokens INTEGER NOT NULL,
            full_micros INTEGER NOT NULL, full_femtos INTEGER NOT NULL);
INSERT INTO "pages" VALUES(1,'2026-03-01T12:00:00Z','run','a.pdf',2,'m','de','t','EUR',1500,900,1250000,0);
CREATE INDEX attempts_by_time ON attempts (time);
CREATE INDEX pages_by_time ON pages (time);
COMMIT;
PRAGMA user_version = 1;
