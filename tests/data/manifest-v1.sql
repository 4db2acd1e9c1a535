-- A manifest as version 1 wrote it. Later versions must read it: never regenerate it.
BEGIN TRANSACTION;
CREATE TABLE files (id INTEGER PRIMARY KEY, command TEXT NOT NULL, output TEXT NOT NULL,
            source TEXT NOT NULL, sha256 TEXT NOT NULL, stamp TEXT NOT NULL, options TEXT NOT NULL,
            reading TEXT NOT NULL, status TEXT NOT NULL, pages INTEGER NOT NULL DEFAULT 0,
            outputs TEXT NOT NULL DEFAULT '{}', messages TEXT NOT NULL DEFAULT '[]', UNIQUE (command, output));
INSERT INTO "files" VALUES(1,'convert','invoice','invoice.pdf','9a117a111c0dabc3ab6f4027a4c0ddec239eb92385bb74e5734d548adb2246e8','','1b5e51d5dcb6a683942232ed16f3d141ccf01d3edc2c4db015c89c7fc63c13d9','f082591c080a2da53257d0c3b6f7ba575619988eda8c68155e874c4393743d61','done',1,'{"invoice.md": ["50ea0e034920a549ddd14191812553587ad07304451077dbcf2e7ca864e5165c", ""]}','[]');
CREATE TABLE options (digest TEXT PRIMARY KEY, json TEXT NOT NULL);
INSERT INTO "options" VALUES('1b5e51d5dcb6a683942232ed16f3d141ccf01d3edc2c4db015c89c7fc63c13d9','{"mode": "fast", "pages": null, "lang": [], "ocr_precision": "auto", "models_dir": null, "image_scale": 1.0, "weight_bits": 8, "lines": false, "include_headers_footers": false, "to": ["md"], "overlay": false}');
CREATE TABLE pages (file INTEGER NOT NULL, number INTEGER NOT NULL, status TEXT NOT NULL,
            data BLOB NOT NULL, UNIQUE (file, number));
CREATE TABLE replies (file INTEGER NOT NULL, question TEXT NOT NULL, data BLOB, UNIQUE (file, question));
COMMIT;
PRAGMA user_version = 1;
