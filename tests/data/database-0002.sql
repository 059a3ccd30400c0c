BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE api_keys (
	id VARCHAR(32) NOT NULL, 
	digest VARCHAR(64) NOT NULL, 
	tenant VARCHAR(64) NOT NULL, 
	name TEXT NOT NULL, 
	score_only BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	revoked_at DOUBLE, 
	PRIMARY KEY (id), 
	FOREIGN KEY(tenant) REFERENCES tenants (name)
);
CREATE TABLE audit_events (
	serial INTEGER NOT NULL, 
	time DOUBLE NOT NULL, 
	tenant VARCHAR(64) NOT NULL, 
	actor VARCHAR(32) NOT NULL, 
	action VARCHAR(16) NOT NULL, 
	kind VARCHAR(16) NOT NULL, 
	object_id VARCHAR(32), 
	request_id VARCHAR(64), 
	PRIMARY KEY (serial)
);
INSERT INTO "audit_events" VALUES(1,1.79909654618896746635e+09,'default','local','created','dataset','0e66401c495448f6901c64e50b9ad7dc','e76b9f9705bafb5c');
INSERT INTO "audit_events" VALUES(2,1.79909654620837569237e+09,'default','local','created','job','70b6a42b30db4d2bb06aa11f993d80f9','46bd67a14679d4fb');
INSERT INTO "audit_events" VALUES(3,1799096546.20842,'default','local','analysed','dataset','0e66401c495448f6901c64e50b9ad7dc','46bd67a14679d4fb');
INSERT INTO "audit_events" VALUES(4,1.79909654624627661709e+09,'default','local','created','model','5ea684e905094a1685ec1cd2ab5a74b1','46bd67a14679d4fb');
INSERT INTO "audit_events" VALUES(5,1.79909654627209234238e+09,'default','local','created','job','66be595863d74092acf1ed203228d812','931e4e1b1fd93742');
INSERT INTO "audit_events" VALUES(6,1799096546.27214,'default','local','analysed','dataset','0e66401c495448f6901c64e50b9ad7dc','931e4e1b1fd93742');
INSERT INTO "audit_events" VALUES(7,1.79909654629159545895e+09,'default','local','created','model','94b0579f418e413c9a33b0f51fe8fb24','931e4e1b1fd93742');
CREATE TABLE dataset_columns (
	dataset_id VARCHAR(32) NOT NULL, 
	position INTEGER NOT NULL, 
	levels JSON, 
	data BLOB NOT NULL, 
	PRIMARY KEY (dataset_id, position), 
	FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE
);
INSERT INTO "dataset_columns" VALUES('0e66401c495448f6901c64e50b9ad7dc',0,NULL,X'000000000000F4BF000000000000084000000000000010400000000000002040');
INSERT INTO "dataset_columns" VALUES('0e66401c495448f6901c64e50b9ad7dc',1,'["a","b"]',X'00000000000000000100000001000000');
INSERT INTO "dataset_columns" VALUES('0e66401c495448f6901c64e50b9ad7dc',2,'["2020-01-05","2020-01-06"]',X'00000000010000000000000001000000');
CREATE TABLE datasets (
	serial INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id VARCHAR(32) NOT NULL, 
	created_at DOUBLE NOT NULL, 
	inline BOOLEAN NOT NULL, 
	rows INTEGER NOT NULL, 
	data_hash VARCHAR(80) NOT NULL, 
	summaries JSON NOT NULL, tenant VARCHAR(64) DEFAULT 'default' NOT NULL, size BIGINT DEFAULT '0' NOT NULL, 
	UNIQUE (id)
);
INSERT INTO "datasets" VALUES(1,'0e66401c495448f6901c64e50b9ad7dc',1.79909654617954111095e+09,0,4,'sha256:b755797b283286924bf0eb6223c9d170d2a3ead78279c4ba928403e1ef2e1ae9','[{"name":"y","type":"numeric","missing":0,"min":-1.25,"max":8.0,"whole":false,"levels":null,"doubt":null},{"name":"g","type":"text","missing":0,"min":null,"max":null,"whole":false,"levels":2,"doubt":null},{"name":"seen","type":"text","missing":0,"min":null,"max":null,"whole":false,"levels":2,"doubt":"Column ''seen'' holds dates: row 1 has ''2020-01-05'', row 2 has ''2020-01-06'', row 3 has ''2020-01-05'', row 4 has ''2020-01-06''. Give them as numbers, such as days."}]','default',757);
CREATE TABLE heartbeats (
	worker VARCHAR(32) NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	warm INTEGER NOT NULL, 
	PRIMARY KEY (worker)
);
CREATE TABLE idempotency_keys (
	tenant VARCHAR(64) NOT NULL, 
	"key" VARCHAR(64) NOT NULL, 
	fingerprint VARCHAR(64) NOT NULL, 
	object_id VARCHAR(32) NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (tenant, "key")
);
INSERT INTO "idempotency_keys" VALUES('default','a7937b64b8caa58f03721bb6bacf5c78cb235febe0e70b1b84cd99541461a08e','1a63de1d66ee3ce55a175044d6540405599a94004b415c913c86a4e3b29498e7','0e66401c495448f6901c64e50b9ad7dc',1.79909654618826317785e+09);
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
	result JSON, tenant VARCHAR(64) DEFAULT 'default' NOT NULL, size BIGINT DEFAULT '0' NOT NULL, lane VARCHAR(10) DEFAULT 'long' NOT NULL, due_at DOUBLE DEFAULT '0' NOT NULL, progress DOUBLE DEFAULT '0' NOT NULL, actor VARCHAR(32) DEFAULT 'local' NOT NULL, request_id VARCHAR(64), 
	UNIQUE (id)
);
INSERT INTO "jobs" VALUES(1,'70b6a42b30db4d2bb06aa11f993d80f9',1.79909654620777916911e+09,'fits','succeeded',1,'0e66401c495448f6901c64e50b9ad7dc',1.79909654621203780175e+09,1.79909654624402141572e+09,NULL,NULL,'["y","g"]','{"formulas":{"mu":"y ~ g"},"links":{},"fixed":{},"weights":null,"where":{},"trials":null,"censoring":null,"truncation":null,"response_range":null,"squeeze":null,"resolution":null,"seed":0,"mixture":null,"family":"NO"}',NULL,'{"family":"NO","converged":true,"iterations":1,"n":4,"n_dropped":0,"deviance":17.14653038861189,"df":3.0,"aic":23.14653038861189,"bic":21.305413471971562,"warnings":[],"coefficients":{"mu":[{"name":"(Intercept)","estimate":0.875,"std_error":1.459077190523666,"p_value":0.6561014671348506},{"name":"g[b]","estimate":5.125,"std_error":2.0634467513878008,"p_value":0.24367652325256892}],"sigma":[{"name":"(Intercept)","estimate":0.7243777653718134,"std_error":0.3535533903723029,"p_value":0.28906688610987286}]},"smooths":{"mu":[],"sigma":[]},"components":null,"model_id":"5ea684e905094a1685ec1cd2ab5a74b1","spec":{"formulas":{"mu":"y ~ g"},"links":{},"fixed":{},"weights":null,"where":{},"trials":null,"censoring":null,"truncation":null,"response_range":null,"squeeze":null,"resolution":null,"seed":0,"mixture":null,"family":"NO"},"seed":0,"dataset_id":"0e66401c495448f6901c64e50b9ad7dc","data_hash":"sha256:b755797b283286924bf0eb6223c9d170d2a3ead78279c4ba928403e1ef2e1ae9","engine_version":"0.1.0"}','default',1273,'quick',1.79909654634305071828e+09,1.0,'local','46bd67a14679d4fb');
INSERT INTO "jobs" VALUES(2,'66be595863d74092acf1ed203228d812',1.79909654627160072327e+09,'family-searches','succeeded',1,'0e66401c495448f6901c64e50b9ad7dc',1.79909654627517676356e+09,1.79909654629105710986e+09,NULL,NULL,'["y"]','{"formulas":{"mu":"y ~ 1"},"links":{},"fixed":{},"weights":null,"where":{},"trials":null,"censoring":null,"truncation":null,"response_range":null,"squeeze":null,"resolution":null,"seed":0,"mixture":null,"families":["NO","GA"],"penalty":2}',NULL,'{"ranking":[{"name":"NO","deviance":20.878652667171046,"df":2.0,"aic":24.878652667171046,"bic":23.651241389410828,"gaic":24.878652667171046,"warnings":[]}],"failures":[{"name":"GA","error":{"type":"about:blank","title":"Unprocessable Content","status":422,"detail":"Row 1 has -1.25 for ''y'', but GA takes only numbers above 0. Correct the value, or choose a family that allows it.","code":"outside_support"}}],"model_id":"94b0579f418e413c9a33b0f51fe8fb24","n":4}','default',754,'quick',1.79909654639184331901e+09,1.0,'local','931e4e1b1fd93742');
CREATE TABLE model_documents (
	model_id VARCHAR(32) NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (model_id), 
	FOREIGN KEY(model_id) REFERENCES models (id) ON DELETE CASCADE
);
INSERT INTO "model_documents" VALUES('5ea684e905094a1685ec1cd2ab5a74b1','{"format":1,"engine_version":"0.1.0","data_hash":"sha256:b755797b283286924bf0eb6223c9d170d2a3ead78279c4ba928403e1ef2e1ae9","spec":{"formulas":{"mu":"y ~ g"},"links":{},"fixed":{},"weights":null,"where":{},"trials":null,"censoring":null,"truncation":null,"response_range":null,"squeeze":null,"resolution":null,"seed":0,"mixture":null,"family":"NO"},"response":"y","classes":null,"covariates":["g"],"predictors":{"mu":{"layout":{"intercept":true,"codings":[{"label":"g","expression":"g","levels":["a","b"],"kind":"factor"}],"products":[{"term":"g","parts":[[0,false]]}],"smooths":[],"offsets":[]},"centres":[0.0,0.5],"coefficients":[3.4375,5.125],"smooths":[]},"sigma":{"layout":{"intercept":true,"codings":[],"products":[],"smooths":[],"offsets":[]},"centres":[0.0],"coefficients":[0.7243777653718134],"smooths":[]}},"covariance":[[1.0644531239532171],[0.0,4.2578124958128685],[0.0,0.0,0.12499999984374999]],"summary":{"family":"NO","converged":true,"iterations":1,"n":4,"n_dropped":0,"deviance":17.14653038861189,"df":3.0,"aic":23.14653038861189,"bic":21.305413471971562,"warnings":[],"coefficients":{"mu":[{"name":"(Intercept)","estimate":0.875,"std_error":1.459077190523666,"p_value":0.6561014671348506},{"name":"g[b]","estimate":5.125,"std_error":2.0634467513878008,"p_value":0.24367652325256892}],"sigma":[{"name":"(Intercept)","estimate":0.7243777653718134,"std_error":0.3535533903723029,"p_value":0.28906688610987286}]},"smooths":{"mu":[],"sigma":[]},"components":null},"checks":{"identity":{"columns":["y","g"],"responses":"4bbdf8c8be6a6fc5d37d42fb472df25ed68b9164ce39ea4956d0b8fcbb28fc6d","measure":"75197993c437e2b5f39b8b9db6921f48eacba77d27879748331f94abb5443988"},"independent":4.0,"positive":false,"residuals":{"n":4,"mean":0.0,"variance":1.3333333333333333,"skewness":3.571481817789447e-18,"kurtosis":1.0036663580506693},"filliben":0.88472820905648,"outside":0,"stretches":[],"coverage":[{"centile":0.4,"below":0.0},{"centile":2.0,"below":0.0},{"centile":3.0,"below":0.0},{"centile":10.0,"below":0.0},{"centile":25.0,"below":50.0},{"centile":50.0,"below":50.0},{"centile":75.0,"below":50.0},{"centile":90.0,"below":100.0},{"centile":97.0,"below":100.0},{"centile":98.0,"below":100.0},{"centile":99.6,"below":100.0}],"by_covariate":[],"r2":{"cox_snell":0.6066402020931072,"cragg_uhler":0.6099394565934453,"spearman":0.8},"extents":{"g":{"checksum":1866629135,"typical":"a","lowest":null,"highest":null}}},"rivals":[]}');
INSERT INTO "model_documents" VALUES('94b0579f418e413c9a33b0f51fe8fb24','{"format":1,"engine_version":"0.1.0","data_hash":"sha256:b755797b283286924bf0eb6223c9d170d2a3ead78279c4ba928403e1ef2e1ae9","spec":{"formulas":{"mu":"y ~ 1"},"links":{},"fixed":{},"weights":null,"where":{},"trials":null,"censoring":null,"truncation":null,"response_range":null,"squeeze":null,"resolution":null,"seed":0,"mixture":null,"family":"NO"},"response":"y","classes":null,"covariates":[],"predictors":{"mu":{"layout":{"intercept":true,"codings":[],"products":[],"smooths":[],"offsets":[]},"centres":[0.0],"coefficients":[3.4375],"smooths":[]},"sigma":{"layout":{"intercept":true,"codings":[],"products":[],"smooths":[],"offsets":[]},"centres":[0.0],"coefficients":[1.190893050191708],"smooths":[]}},"covariance":[[2.706054680734863],[3.7554052608638946e-17,0.12499999984374995]],"summary":{"family":"NO","converged":true,"iterations":1,"n":4,"n_dropped":0,"deviance":20.878652667171046,"df":2.0,"aic":24.878652667171046,"bic":23.651241389410828,"warnings":[],"coefficients":{"mu":[{"name":"(Intercept)","estimate":3.4375,"std_error":1.6450090214752207,"p_value":0.17183136901606696}],"sigma":[{"name":"(Intercept)","estimate":1.190893050191708,"std_error":0.3535533903723028,"p_value":0.07796950589137303}]},"smooths":{"mu":[],"sigma":[]},"components":null},"checks":{"identity":{"columns":["y"],"responses":"4bbdf8c8be6a6fc5d37d42fb472df25ed68b9164ce39ea4956d0b8fcbb28fc6d","measure":"75197993c437e2b5f39b8b9db6921f48eacba77d27879748331f94abb5443988"},"independent":4.0,"positive":false,"residuals":{"n":4,"mean":0.0,"variance":1.3333333333333328,"skewness":-0.055653727637799626,"kurtosis":1.9550787718496507},"filliben":0.9866431673031129,"outside":0,"stretches":[],"coverage":[{"centile":0.4,"below":0.0},{"centile":2.0,"below":0.0},{"centile":3.0,"below":0.0},{"centile":10.0,"below":25.0},{"centile":25.0,"below":25.0},{"centile":50.0,"below":50.0},{"centile":75.0,"below":75.0},{"centile":90.0,"below":75.0},{"centile":97.0,"below":100.0},{"centile":98.0,"below":100.0},{"centile":99.6,"below":100.0}],"by_covariate":[],"r2":{"cox_snell":0.0,"cragg_uhler":0.0,"spearman":null},"extents":{}},"rivals":[]}');
CREATE TABLE models (
	serial INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id VARCHAR(32) NOT NULL, 
	created_at DOUBLE NOT NULL, 
	result JSON NOT NULL, tenant VARCHAR(64) DEFAULT 'default' NOT NULL, size BIGINT DEFAULT '0' NOT NULL, 
	UNIQUE (id)
);
INSERT INTO "models" VALUES(1,'5ea684e905094a1685ec1cd2ab5a74b1',1.79909654624517178532e+09,'{"family":"NO","converged":true,"iterations":1,"n":4,"n_dropped":0,"deviance":17.14653038861189,"df":3.0,"aic":23.14653038861189,"bic":21.305413471971562,"warnings":[],"coefficients":{"mu":[{"name":"(Intercept)","estimate":0.875,"std_error":1.459077190523666,"p_value":0.6561014671348506},{"name":"g[b]","estimate":5.125,"std_error":2.0634467513878008,"p_value":0.24367652325256892}],"sigma":[{"name":"(Intercept)","estimate":0.7243777653718134,"std_error":0.3535533903723029,"p_value":0.28906688610987286}]},"smooths":{"mu":[],"sigma":[]},"components":null,"model_id":"5ea684e905094a1685ec1cd2ab5a74b1","spec":{"formulas":{"mu":"y ~ g"},"links":{},"fixed":{},"weights":null,"where":{},"trials":null,"censoring":null,"truncation":null,"response_range":null,"squeeze":null,"resolution":null,"seed":0,"mixture":null,"family":"NO"},"seed":0,"dataset_id":"0e66401c495448f6901c64e50b9ad7dc","data_hash":"sha256:b755797b283286924bf0eb6223c9d170d2a3ead78279c4ba928403e1ef2e1ae9","engine_version":"0.1.0"}','default',3428);
INSERT INTO "models" VALUES(2,'94b0579f418e413c9a33b0f51fe8fb24',1.7990965462914102077e+09,'{"family":"NO","converged":true,"iterations":1,"n":4,"n_dropped":0,"deviance":20.878652667171046,"df":2.0,"aic":24.878652667171046,"bic":23.651241389410828,"warnings":[],"coefficients":{"mu":[{"name":"(Intercept)","estimate":3.4375,"std_error":1.6450090214752207,"p_value":0.17183136901606696}],"sigma":[{"name":"(Intercept)","estimate":1.190893050191708,"std_error":0.3535533903723028,"p_value":0.07796950589137303}]},"smooths":{"mu":[],"sigma":[]},"components":null,"model_id":"94b0579f418e413c9a33b0f51fe8fb24","spec":{"formulas":{"mu":"y ~ 1"},"links":{},"fixed":{},"weights":null,"where":{},"trials":null,"censoring":null,"truncation":null,"response_range":null,"squeeze":null,"resolution":null,"seed":0,"mixture":null,"family":"NO"},"seed":0,"dataset_id":"0e66401c495448f6901c64e50b9ad7dc","data_hash":"sha256:b755797b283286924bf0eb6223c9d170d2a3ead78279c4ba928403e1ef2e1ae9","engine_version":"0.1.0"}','default',3025);
CREATE TABLE tenants (
	name VARCHAR(64) NOT NULL, 
	stored_bytes BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "tenants" VALUES('default',9237);
CREATE INDEX ix_datasets_listing ON datasets (tenant, serial);
CREATE INDEX ix_jobs_listing ON jobs (tenant, serial);
CREATE INDEX ix_models_listing ON models (tenant, serial);
CREATE INDEX ix_jobs_queue ON jobs (status, tenant, lane, due_at);
CREATE INDEX ix_jobs_turns ON jobs (tenant, lane, started_at);
CREATE INDEX ix_jobs_dataset ON jobs (dataset_id);
CREATE INDEX ix_jobs_age ON jobs (finished_at);
CREATE INDEX ix_datasets_age ON datasets (created_at);
CREATE INDEX ix_idempotency_keys_created_at ON idempotency_keys (created_at);
CREATE INDEX ix_audit_events_object_id ON audit_events (object_id);
CREATE INDEX ix_audit_events_listing ON audit_events (tenant, serial);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('datasets',1);
INSERT INTO "sqlite_sequence" VALUES('jobs',2);
INSERT INTO "sqlite_sequence" VALUES('models',2);
COMMIT;
