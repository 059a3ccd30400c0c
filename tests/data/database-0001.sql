BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE dataset_columns (
	dataset_id VARCHAR(32) NOT NULL, 
	position INTEGER NOT NULL, 
	levels JSON, 
	data BLOB NOT NULL, 
	PRIMARY KEY (dataset_id, position), 
	FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE
);
INSERT INTO "dataset_columns" VALUES('e17ec7b18d9a447ab49458fd2b45b1d8',0,NULL,X'000000000000F03F000000000000084000000000000010400000000000002040');
INSERT INTO "dataset_columns" VALUES('e17ec7b18d9a447ab49458fd2b45b1d8',1,'["a","b"]',X'00000000000000000100000001000000');
INSERT INTO "dataset_columns" VALUES('0830b319166647378d8494ae6c44533b',0,NULL,X'000000000000F03F000000000000084000000000000010400000000000002040');
INSERT INTO "dataset_columns" VALUES('0830b319166647378d8494ae6c44533b',1,'["a","b"]',X'00000000000000000100000001000000');
CREATE TABLE datasets (
	serial INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id VARCHAR(32) NOT NULL, 
	created_at DOUBLE NOT NULL, 
	inline BOOLEAN NOT NULL, 
	rows INTEGER NOT NULL, 
	data_hash VARCHAR(80) NOT NULL, 
	summaries JSON NOT NULL, 
	UNIQUE (id)
);
INSERT INTO "datasets" VALUES(1,'e17ec7b18d9a447ab49458fd2b45b1d8',1799072848.85325,0,4,'sha256:10c9f8c8ff79e0d0bf246e0ea99b3064a190bcb34c5d0f26325b460da9c92d7f','[{"name":"y","type":"numeric","missing":0,"min":1.0,"max":8.0,"whole":true,"levels":null,"doubt":null},{"name":"g","type":"text","missing":0,"min":null,"max":null,"whole":false,"levels":2,"doubt":null}]');
INSERT INTO "datasets" VALUES(2,'0830b319166647378d8494ae6c44533b',1.79907284887836790084e+09,1,4,'sha256:10c9f8c8ff79e0d0bf246e0ea99b3064a190bcb34c5d0f26325b460da9c92d7f','[{"name":"y","type":"numeric","missing":0,"min":1.0,"max":8.0,"whole":true,"levels":null,"doubt":null},{"name":"g","type":"text","missing":0,"min":null,"max":null,"whole":false,"levels":2,"doubt":null}]');
CREATE TABLE jobs (
	serial INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id VARCHAR(32) NOT NULL, 
	created_at DOUBLE NOT NULL, 
	kind VARCHAR(40) NOT NULL, 
	status VARCHAR(10) NOT NULL, 
	attempts INTEGER NOT NULL, 
	dataset_id VARCHAR(32) NOT NULL, 
	started_at DOUBLE, 
	finished_at DOUBLE, 
	lease_token VARCHAR(32), 
	lease_ends_at DOUBLE, 
	needed_columns JSON NOT NULL, 
	request JSON NOT NULL, 
	error JSON, 
	result JSON, 
	UNIQUE (id)
);
INSERT INTO "jobs" VALUES(1,'5087eae0773a4febbf6da8cf26040bac',1.79907284885614061355e+09,'fits','succeeded',1,'e17ec7b18d9a447ab49458fd2b45b1d8',1.79907284885826683042e+09,1.79907284887572026252e+09,NULL,NULL,'["y","g"]','{"family":"NO","formulas":{"mu":"y ~ g"},"links":{},"fixed":{},"weights":null,"seed":0}',NULL,'{"family":"NO","converged":true,"iterations":1,"n":4,"n_dropped":0,"deviance":15.016671193134,"df":3.0,"aic":21.016671193134002,"bic":19.17555427649367,"warnings":[],"coefficients":{"mu":[{"name":"(Intercept)","estimate":2.0,"std_error":1.1180339882123786,"p_value":0.32451035817407853},{"name":"g[b]","estimate":4.0,"std_error":1.5811388293240272,"p_value":0.23964588251367538}],"sigma":[{"name":"(Intercept)","estimate":0.45814536593707744,"std_error":0.35355339037230293,"p_value":0.41841748576217813}]},"smooths":{"mu":[],"sigma":[]},"model_id":"a2522dddbf04469aa63836e01ef49c98","spec":{"family":"NO","formulas":{"mu":"y ~ g"},"links":{},"fixed":{},"weights":null,"seed":0},"seed":0,"dataset_id":"e17ec7b18d9a447ab49458fd2b45b1d8","data_hash":"sha256:10c9f8c8ff79e0d0bf246e0ea99b3064a190bcb34c5d0f26325b460da9c92d7f","engine_version":"0.1.0"}');
INSERT INTO "jobs" VALUES(2,'487c667e3a1943cbaca0224611475669',1.79907284887838649751e+09,'fits','queued',0,'0830b319166647378d8494ae6c44533b',NULL,NULL,NULL,NULL,'["y","g"]','{"family":"NO","formulas":{"mu":"y ~ g"},"links":{},"fixed":{},"weights":null,"seed":0}',NULL,NULL);
CREATE TABLE model_documents (
	model_id VARCHAR(32) NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (model_id), 
	FOREIGN KEY(model_id) REFERENCES models (id) ON DELETE CASCADE
);
INSERT INTO "model_documents" VALUES('a2522dddbf04469aa63836e01ef49c98','{"format":1,"engine_version":"0.1.0","spec":{"family":"NO","formulas":{"mu":"y ~ g"},"links":{},"fixed":{},"weights":null,"seed":0},"response":"y","covariates":["g"],"predictors":{"mu":{"layout":{"intercept":true,"codings":[{"label":"g","expression":"g","levels":["a","b"],"kind":"factor"}],"products":[{"term":"g","parts":[[0,false]]}],"smooths":[],"offsets":[]},"centres":[0.0,0.5],"coefficients":[4.0,4.0],"smooths":[]},"sigma":{"layout":{"intercept":true,"codings":[],"products":[],"smooths":[],"offsets":[]},"centres":[0.0],"coefficients":[0.45814536593707744],"smooths":[]}},"covariance":[[0.6249999993990387],[0.0,2.499999997596155],[0.0,0.0,0.12499999984375003]],"summary":{"family":"NO","converged":true,"iterations":1,"n":4,"n_dropped":0,"deviance":15.016671193134,"df":3.0,"aic":21.016671193134002,"bic":19.17555427649367,"warnings":[],"coefficients":{"mu":[{"name":"(Intercept)","estimate":2.0,"std_error":1.1180339882123786,"p_value":0.32451035817407853},{"name":"g[b]","estimate":4.0,"std_error":1.5811388293240272,"p_value":0.23964588251367538}],"sigma":[{"name":"(Intercept)","estimate":0.45814536593707744,"std_error":0.35355339037230293,"p_value":0.41841748576217813}]},"smooths":{"mu":[],"sigma":[]}}}');
CREATE TABLE models (
	serial INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id VARCHAR(32) NOT NULL, 
	created_at DOUBLE NOT NULL, 
	result JSON NOT NULL, 
	UNIQUE (id)
);
INSERT INTO "models" VALUES(1,'a2522dddbf04469aa63836e01ef49c98',1.79907284887667036051e+09,'{"family":"NO","converged":true,"iterations":1,"n":4,"n_dropped":0,"deviance":15.016671193134,"df":3.0,"aic":21.016671193134002,"bic":19.17555427649367,"warnings":[],"coefficients":{"mu":[{"name":"(Intercept)","estimate":2.0,"std_error":1.1180339882123786,"p_value":0.32451035817407853},{"name":"g[b]","estimate":4.0,"std_error":1.5811388293240272,"p_value":0.23964588251367538}],"sigma":[{"name":"(Intercept)","estimate":0.45814536593707744,"std_error":0.35355339037230293,"p_value":0.41841748576217813}]},"smooths":{"mu":[],"sigma":[]},"model_id":"a2522dddbf04469aa63836e01ef49c98","spec":{"family":"NO","formulas":{"mu":"y ~ g"},"links":{},"fixed":{},"weights":null,"seed":0},"seed":0,"dataset_id":"e17ec7b18d9a447ab49458fd2b45b1d8","data_hash":"sha256:10c9f8c8ff79e0d0bf246e0ea99b3064a190bcb34c5d0f26325b460da9c92d7f","engine_version":"0.1.0"}');
CREATE INDEX ix_jobs_status ON jobs (status);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('datasets',2);
INSERT INTO "sqlite_sequence" VALUES('jobs',2);
INSERT INTO "sqlite_sequence" VALUES('models',1);
COMMIT;
