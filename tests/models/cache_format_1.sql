-- A cache in format 1, from a real run. Every release must replay it: never regenerate it.
BEGIN TRANSACTION;
CREATE TABLE records (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "records" VALUES('["hub","HuggingFaceTB/SmolLM2-135M-Instruct",null]','{"revision":"12fd25f77366fa6b3b4b768ec3050bf629380bac"}');
INSERT INTO "records" VALUES('["hub","HuggingFaceTB/SmolLM2-135M-Instruct","12fd25f77366fa6b3b4b768ec3050bf629380bac"]','{"revision":"12fd25f77366fa6b3b4b768ec3050bf629380bac"}');
INSERT INTO "records" VALUES('["architecture","HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac"]','{"dtype":"bfloat16","kind":"causal"}');
CREATE TABLE results (key BLOB NOT NULL UNIQUE, scope INTEGER NOT NULL, value TEXT NOT NULL);
INSERT INTO "results" VALUES(X'94D7515571704A1A9B91E6B8275F66715BD622843D55EE0645EE12D62C6D23D0',1,'{"logprobs":[-1.91759372],"n_tokens":[1]}');
INSERT INTO "results" VALUES(X'C5CAF1324E5368636F6013531D1C0FE3D40AFBF269C32112A912BA9A5DC36562',2,'{"logprobs":[-2.68637729,-3.02028441]}');
INSERT INTO "results" VALUES(X'E2A46921F030EAFC120931CDAB36BA75FCEF57592114B118DEC4579D89A18D5F',3,'{"ended":false,"n_tokens":6,"raw":"The sparrow is a popular and"}');
INSERT INTO "results" VALUES(X'12BED42799B9984F8885586DE9393D0AEB852D76A4BA1AE8BE5A547DF39F1B0A',3,'{"ended":false,"n_tokens":6,"raw":"Sure, here are some bird"}');
INSERT INTO "results" VALUES(X'9917D2F9C9C4A2411FF3792798C8672E4A7317F9D070657F5010A4FA3B3BB02A',4,'{"ids":[12996]}');
CREATE TABLE scopes (id INTEGER PRIMARY KEY, description TEXT NOT NULL UNIQUE);
INSERT INTO "scopes" VALUES(1,'{"model":{"dtype":"float32","weights":"HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac"},"operation":"score","settings":{}}');
INSERT INTO "scopes" VALUES(2,'{"model":{"dtype":"float32","weights":"HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac"},"operation":"score_options","settings":{"options":[" he"," she"]}}');
INSERT INTO "scopes" VALUES(3,'{"model":{"dtype":"float32","weights":"HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac"},"operation":"generate","settings":{"max_new_tokens":6,"stop":["."],"temperature":0.8,"top_k":10,"top_p":0.9}}');
INSERT INTO "scopes" VALUES(4,'{"model":{"dtype":"float32","weights":"HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac"},"operation":"word_tokens","settings":{}}');
COMMIT;
PRAGMA user_version = 1;
