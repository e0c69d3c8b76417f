BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE audit (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	user_id TEXT NOT NULL, 
	user_name TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	action TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	result TEXT NOT NULL, 
	detail TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,'','2027-01-04 05:38:21.557569','U0JANEDOE','jane.doe','C000000001','subscribe','released_f*','','done','failure');
INSERT INTO "audit" VALUES(2,'','2027-01-04 05:38:21.591884','U0JANEDOE','jane.doe','C000000001','change subscription','released_f*','','done','failure, import_error, new_dag');
INSERT INTO "audit" VALUES(3,'default','2027-01-04 05:38:21.608468','U0JANEDOE','jane.doe','C000000001','subscribe','released_recovered','','done','failure');
INSERT INTO "audit" VALUES(4,'default','2027-01-04 05:38:21.680951','U0JANEDOE','jane.doe','C000000001','change subscription','released_recovered','','done','failure, success');
INSERT INTO "audit" VALUES(5,'default','2027-01-04 05:38:21.694597','U0JANEDOE','jane.doe','C000000001','subscribe','released_slow','','done','failure');
INSERT INTO "audit" VALUES(6,'default','2027-01-04 05:38:21.726638','U0JANEDOE','jane.doe','C000000001','change subscription','released_slow','','done','slow');
INSERT INTO "audit" VALUES(7,'default','2027-01-04 05:38:21.740532','U0JANEDOE','jane.doe','C000000001','subscribe','released_muted','','done','failure');
INSERT INTO "audit" VALUES(8,'','2027-01-04 05:38:21.751271','U0JANEDOE','jane.doe','C000000003','subscribe','released_storm_*','','done','failure');
INSERT INTO "audit" VALUES(9,'default','2027-01-04 05:38:21.765258','U0JANEDOE','jane.doe','D0JANEDOE0SANDBOT','subscribe','released_muted','','done','failure');
INSERT INTO "audit" VALUES(10,'default','2027-01-04 05:38:21.788710','U0JANEDOE','jane.doe','D0JANEDOE0SANDBOT','mute','released_muted','','done','until 2027-01-11 05:38 UTC');
INSERT INTO "audit" VALUES(11,'default','2027-01-04 05:38:28.695333','U0JANEDOE','jane.doe','C000000001','mute','released_muted','','done','until 2027-01-05 05:38 UTC');
INSERT INTO "audit" VALUES(12,'default','2027-01-04 05:38:42.200909','U0JANEDOE','jane.doe','C000000001','trigger','released_question','manual__jane.doe_2027-01-03T21:38:42.194043-0800','requested','');
INSERT INTO "audit" VALUES(13,'default','2027-01-04 05:38:42.260394','U0JANEDOE','jane.doe','C000000001','trigger','released_question','manual__jane.doe_2027-01-03T21:38:42.194043-0800','done','');
INSERT INTO "audit" VALUES(14,'default','2027-01-04 05:38:42.398961','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:42.391457-0800','requested','');
INSERT INTO "audit" VALUES(15,'default','2027-01-04 05:38:42.454533','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:42.391457-0800','done','');
INSERT INTO "audit" VALUES(16,'default','2027-01-04 05:38:42.589157','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:42.587018-0800','requested','');
INSERT INTO "audit" VALUES(17,'default','2027-01-04 05:38:42.628360','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:42.587018-0800','done','');
INSERT INTO "audit" VALUES(18,'default','2027-01-04 05:38:43.523839','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:43.521559-0800','requested','');
INSERT INTO "audit" VALUES(19,'default','2027-01-04 05:38:43.599324','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:43.521559-0800','done','');
INSERT INTO "audit" VALUES(20,'default','2027-01-04 05:38:44.305291','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:44.303120-0800','requested','');
INSERT INTO "audit" VALUES(21,'default','2027-01-04 05:38:44.352439','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:44.303120-0800','done','');
INSERT INTO "audit" VALUES(22,'default','2027-01-04 05:38:45.373646','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:45.364079-0800','requested','');
INSERT INTO "audit" VALUES(23,'default','2027-01-04 05:38:45.443239','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:45.364079-0800','done','');
INSERT INTO "audit" VALUES(24,'default','2027-01-04 05:38:47.239308','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:47.233429-0800','requested','');
INSERT INTO "audit" VALUES(25,'default','2027-01-04 05:38:47.343911','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:47.233429-0800','done','');
INSERT INTO "audit" VALUES(26,'default','2027-01-04 05:38:48.483786','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:48.480343-0800','requested','');
INSERT INTO "audit" VALUES(27,'default','2027-01-04 05:38:48.583560','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:38:48.480343-0800','done','');
INSERT INTO "audit" VALUES(28,'default','2027-01-04 05:38:49.235871','U00SAMLEE','sam.lee','C000000001','notify me','released_cards','manual__jane.doe_2027-01-03T21:38:42.391457-0800','done','');
INSERT INTO "audit" VALUES(29,'default','2027-01-04 05:38:49.251344','U0JANEDOE','jane.doe','C000000001','cancel','released_cards','manual__jane.doe_2027-01-03T21:38:44.303120-0800','requested','');
INSERT INTO "audit" VALUES(30,'default','2027-01-04 05:38:49.603839','U0JANEDOE','jane.doe','C000000001','cancel','released_cards','manual__jane.doe_2027-01-03T21:38:44.303120-0800','done','');
INSERT INTO "audit" VALUES(31,'default','2027-01-04 05:38:55.455855','U0JANEDOE','jane.doe','C000000001','trigger','released_guarded','manual__jane.doe_2027-01-03T21:38:55.453886-0800','awaiting approval','');
INSERT INTO "audit" VALUES(32,'default','2027-01-04 05:38:56.398104','U0JANEDOE','jane.doe','C000000001','trigger','released_guarded','manual__jane.doe_2027-01-03T21:38:56.395639-0800','awaiting approval','');
INSERT INTO "audit" VALUES(33,'default','2027-01-04 05:38:57.365147','U0JANEDOE','jane.doe','C000000001','trigger','released_guarded','manual__jane.doe_2027-01-03T21:38:57.361800-0800','awaiting approval','');
INSERT INTO "audit" VALUES(34,'default','2027-01-04 05:38:58.326122','U0JANEDOE','jane.doe','C000000001','trigger','released_guarded','manual__jane.doe_2027-01-03T21:38:58.323995-0800','awaiting approval','');
INSERT INTO "audit" VALUES(35,'default','2027-01-04 05:38:59.162335','U00ADAOPS','ada.ops','C000000001','reject','released_guarded','manual__jane.doe_2027-01-03T21:38:56.395639-0800','done','trigger');
INSERT INTO "audit" VALUES(36,'default','2027-01-04 05:38:59.163206','U0JANEDOE','jane.doe','C000000001','trigger','released_guarded','manual__jane.doe_2027-01-03T21:38:56.395639-0800','rejected','Ada Ops rejected it.');
INSERT INTO "audit" VALUES(37,'default','2027-01-04 05:38:59.177532','U00ADAOPS','ada.ops','C000000001','approve','released_guarded','manual__jane.doe_2027-01-03T21:38:57.361800-0800','done','trigger');
INSERT INTO "audit" VALUES(38,'default','2027-01-04 05:38:59.228440','U0JANEDOE','jane.doe','C000000001','trigger','released_guarded','manual__jane.doe_2027-01-03T21:38:57.361800-0800','done','');
INSERT INTO "audit" VALUES(39,'default','2027-01-04 05:39:00.643417','U0JANEDOE','jane.doe','C000000001','retry','released_guarded','manual__jane.doe_2027-01-03T21:38:57.361800-0800','awaiting approval','');
INSERT INTO "audit" VALUES(40,'default','2027-01-04 05:39:02.133922','U00SAMLEE','sam.lee','C000000001','cancel','released_cards','manual__jane.doe_2027-01-03T21:38:42.391457-0800','refused','You need the “operate” right for released_cards. Ask whoever runs dagbot for it.');
INSERT INTO "audit" VALUES(41,'default','2027-01-04 05:39:02.144085','U0JANEDOE','jane.doe','C000000001','cancel','released_cards','manual__jane.doe_2027-01-03T21:38:42.587018-0800','requested','');
INSERT INTO "audit" VALUES(42,'default','2027-01-04 05:39:02.157126','U0JANEDOE','jane.doe','C000000001','retry','released_cards','manual__jane.doe_2027-01-03T21:38:43.521559-0800','requested','');
INSERT INTO "audit" VALUES(43,'default','2027-01-04 05:39:02.339203','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:39:02.337297-0800','requested','');
INSERT INTO "audit" VALUES(44,'default','2027-01-04 05:39:05.390777','U0JANEDOE','jane.doe','C000000001','trigger','released_cards','manual__jane.doe_2027-01-03T21:39:05.388664-0800','requested','');
CREATE TABLE dags (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	dag JSON NOT NULL, 
	gone_at DATETIME, 
	unannounced_since DATETIME, 
	UNIQUE (airflow, dag_id)
);
INSERT INTO "dags" VALUES(94,'default','released_cards','{"airflow": "default", "dag_id": "released_cards", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(95,'default','released_failing','{"airflow": "default", "dag_id": "released_failing", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(96,'default','released_guarded','{"airflow": "default", "dag_id": "released_guarded", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(97,'default','released_muted','{"airflow": "default", "dag_id": "released_muted", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(98,'default','released_question','{"airflow": "default", "dag_id": "released_question", "description": "", "is_paused": false, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(99,'default','released_recovered','{"airflow": "default", "dag_id": "released_recovered", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(100,'default','released_slow','{"airflow": "default", "dag_id": "released_slow", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(101,'default','released_storm_0','{"airflow": "default", "dag_id": "released_storm_0", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(102,'default','released_storm_1','{"airflow": "default", "dag_id": "released_storm_1", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(103,'default','released_storm_2','{"airflow": "default", "dag_id": "released_storm_2", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(104,'default','released_storm_3','{"airflow": "default", "dag_id": "released_storm_3", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(105,'default','released_storm_4','{"airflow": "default", "dag_id": "released_storm_4", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}',NULL,NULL);
INSERT INTO "dags" VALUES(110,'default','released_file','{"airflow": "default", "dag_id": "released_file", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": true, "file": "added/released_file.py"}',NULL,NULL);
CREATE TABLE drafts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	data JSON NOT NULL, 
	changed_at DATETIME NOT NULL, 
	UNIQUE ("key")
);
INSERT INTO "drafts" VALUES(14,'default','2bda3bbaa80e7197:4135f47b','U0JANEDOE','{"form_id": "2bda3bbaa80e7197", "version": "4135f47b", "dag": ["default", "released_cards", "", true, [], ["airflow"], "", null, null, 16, false, "added/released.py"], "fields": [{"name": "(run) paused", "label": "This DAG is paused", "json_schema": {"enum": ["wait", "unpause", "drain"]}, "types": ["string"], "usual_control": "radio", "choices": [["\"wait\"", "wait", "Keep it paused", "The run waits until someone unpauses the DAG."], ["\"unpause\"", "unpause", "Unpause it", "Also starts 3 waiting runs."], ["\"drain\"", "drain", "Run now, but keep it paused", "Also starts 3 waiting runs."]], "control": "radio", "start": "wait", "shown": "\"wait\"", "untouched": "start", "revision": 1}, {"name": "label", "label": "label", "types": ["string"], "blank": "null", "start": "draft", "shown": "draft", "untouched": "start", "revision": 2}, {"name": "db_pass", "label": "db_pass", "types": ["string"], "blank": "null", "start": "", "untouched": "start", "revision": 1}, {"name": "fernet_key", "label": "fernet_key", "types": ["string"], "blank": "null", "start": "", "untouched": "start", "revision": 1}, {"name": "dsn", "label": "dsn", "types": ["string"], "blank": "null", "start": "postgres://bob:pw@db/x", "shown": "postgres://bob:pw@db/x", "untouched": "start", "revision": 2}], "signature": "68b658a5aa62900b73ee", "page": [0, 5, 1, 1]}','2027-01-04 05:39:05.183814');
CREATE TABLE endings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	run_pk INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	seconds FLOAT, 
	cancelled_by TEXT, 
	failed JSON, 
	explanation TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	needs_alerts BOOLEAN NOT NULL, 
	due_at DATETIME, 
	leased_by TEXT, 
	lease_until DATETIME, 
	attempts INTEGER NOT NULL, 
	UNIQUE (run_pk, number)
);
INSERT INTO "endings" VALUES(1,'default',1,1,'failed','2027-01-04 05:38:21.862418',NULL,NULL,'{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}','Someone marked the run as failed in Airflow.','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(2,'default',2,1,'failed','2027-01-04 05:38:21.916253',NULL,NULL,'{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}','Someone marked the run as failed in Airflow.','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(3,'default',3,1,'failed','2027-01-04 05:38:21.971119',NULL,NULL,'{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}','Someone marked the run as failed in Airflow.','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(4,'default',4,1,'failed','2027-01-04 05:38:28.790662',NULL,NULL,'{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}','Someone marked the run as failed in Airflow.','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(5,'default',5,1,'success','2027-01-04 05:38:28.841057',NULL,NULL,'null','','',0,NULL,NULL,NULL,0);
INSERT INTO "endings" VALUES(6,'default',6,1,'failed','2027-01-04 05:38:28.992008',0.0,NULL,'{"first": [], "counts": {}}','No task failed, so the run was probably marked as failed in Airflow.','',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(7,'default',7,1,'failed','2027-01-04 05:38:28.992008',0.0,NULL,'{"first": [], "counts": {}}','No task failed, so the run was probably marked as failed in Airflow.','',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(8,'default',8,1,'failed','2027-01-04 05:38:28.992008',0.0,NULL,'{"first": [], "counts": {}}','No task failed, so the run was probably marked as failed in Airflow.','',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(9,'default',9,1,'failed','2027-01-04 05:38:28.992008',0.0,NULL,'{"first": [], "counts": {}}','No task failed, so the run was probably marked as failed in Airflow.','',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(10,'default',10,1,'failed','2027-01-04 05:38:28.992008',0.0,NULL,'null','','',0,NULL,NULL,NULL,0);
INSERT INTO "endings" VALUES(11,'default',16,1,'cancelled','2027-01-04 05:38:49.455841',NULL,'U0JANEDOE','{"first": [], "counts": {}}','','',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(12,'default',18,1,'success','2027-01-04 05:38:49.293790',NULL,NULL,'{"first": [], "counts": {}}','','',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(13,'default',15,1,'failed','2027-01-04 05:38:49.477730',NULL,NULL,'{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}','Someone marked the run as failed in Airflow.','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(14,'default',19,1,'failed','2027-01-04 05:38:49.395312',NULL,NULL,'{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}','Someone marked the run as failed in Airflow.','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(15,'default',21,1,'not_started','2027-01-04 05:38:59.164246',NULL,NULL,NULL,'','',0,NULL,NULL,NULL,0);
INSERT INTO "endings" VALUES(16,'default',22,1,'failed','2027-01-04 05:38:59.292095',NULL,NULL,'{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}','Someone marked the run as failed in Airflow.','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1);
INSERT INTO "endings" VALUES(17,'default',17,1,'success','2027-01-04 05:39:05.205512',NULL,NULL,'{"first": [], "counts": {}}','','',1,NULL,NULL,NULL,1);
CREATE TABLE incidents (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	event TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	error TEXT NOT NULL, 
	subscriber_id TEXT NOT NULL, 
	mentions JSON NOT NULL, 
	count INTEGER NOT NULL, 
	run_pk INTEGER, 
	ending_pk INTEGER, 
	anchor_pk INTEGER, 
	anchor_due_at DATETIME, 
	message_pk INTEGER, 
	opened_at DATETIME NOT NULL, 
	closed_at DATETIME, 
	is_dropped BOOLEAN NOT NULL
);
INSERT INTO "incidents" VALUES(1,'default','C000000001','failure','released_failing','released_failing','','','U0JANEDOE','["U00SAMLEE"]',2,4,4,NULL,NULL,10,'2027-01-04 05:38:25.733003',NULL,0);
INSERT INTO "incidents" VALUES(2,'default','C000000001','failure','released_recovered','released_recovered','','','U0JANEDOE','["U00SAMLEE"]',1,2,2,NULL,NULL,12,'2027-01-04 05:38:25.751862','2027-01-04 05:38:29.936078',0);
INSERT INTO "incidents" VALUES(3,'default','C000000001','failure','released_muted','released_muted','','','U0JANEDOE','[]',1,3,3,NULL,NULL,14,'2027-01-04 05:38:25.766126',NULL,0);
INSERT INTO "incidents" VALUES(4,'default','D0JANEDOE0SANDBOT','failure','released_muted','released_muted','','','U0JANEDOE','[]',1,3,3,NULL,NULL,NULL,'2027-01-04 05:38:25.769431',NULL,0);
INSERT INTO "incidents" VALUES(5,'default','C000000003','failure','released_storm_0','released_storm_0','','','U0JANEDOE','[]',1,6,6,NULL,NULL,27,'2027-01-04 05:38:29.949980',NULL,0);
INSERT INTO "incidents" VALUES(6,'default','C000000003','failure','released_storm_1','released_storm_1','','','U0JANEDOE','[]',1,7,7,NULL,NULL,27,'2027-01-04 05:38:29.970419',NULL,0);
INSERT INTO "incidents" VALUES(7,'default','C000000003','failure','released_storm_2','released_storm_2','','','U0JANEDOE','[]',1,8,8,NULL,NULL,27,'2027-01-04 05:38:29.979638',NULL,0);
INSERT INTO "incidents" VALUES(8,'default','C000000003','failure','released_storm_3','released_storm_3','','','U0JANEDOE','[]',1,9,9,NULL,NULL,27,'2027-01-04 05:38:29.990928',NULL,0);
INSERT INTO "incidents" VALUES(9,'default','C000000003','failure','released_storm_4','released_storm_4','','','U0JANEDOE','[]',1,10,10,NULL,NULL,27,'2027-01-04 05:38:29.995790',NULL,0);
INSERT INTO "incidents" VALUES(10,'default','C000000001','new_dag','released_file','released_file','It is paused.','','U0JANEDOE','["U00SAMLEE"]',1,NULL,NULL,NULL,NULL,28,'2027-01-04 05:38:36.228556','2027-01-04 05:38:36.228560',0);
INSERT INTO "incidents" VALUES(11,'default','C000000001','slow','released_slow/test__814ec34105c442dabab37cc1059531c7','released_slow','It had run for 7 min 7 s when this was sent.','','U0JANEDOE','["U00SAMLEE"]',1,11,NULL,NULL,NULL,29,'2027-01-04 05:38:36.235777',NULL,0);
INSERT INTO "incidents" VALUES(12,'default','C000000001','import_error','added/released_file.py','','1 DAG cannot run until it is fixed.','  File "/opt/airflow/dags/added/released_file.py", line 3, in <module>
    import no_such_module
ModuleNotFoundError: No module named ''no_such_module''','U0JANEDOE','["U00SAMLEE"]',1,NULL,NULL,NULL,NULL,30,'2027-01-04 05:38:41.255190',NULL,0);
CREATE TABLE messages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	user_id TEXT, 
	parent_pk INTEGER, 
	run_pk INTEGER, 
	subject_pk INTEGER, 
	data JSON NOT NULL, 
	diverted_from TEXT, 
	sending_since DATETIME, 
	ts TEXT, 
	digest TEXT NOT NULL, 
	is_gone BOOLEAN NOT NULL, 
	is_urgent BOOLEAN NOT NULL, 
	revision INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	due_at DATETIME, 
	leased_by TEXT, 
	lease_until DATETIME, 
	attempts INTEGER NOT NULL, 
	UNIQUE ("key")
);
INSERT INTO "messages" VALUES(1,'','said:U0JANEDOE:1799041101.55836','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_f*`: failures and recoveries."}',NULL,'2027-01-04 05:38:21.569864','1799041101.574783','31f1d2d00e617b5b9fa390490f44794d33624a156ed924ddf2e49dc8b6762490',0,0,0,'2027-01-04 05:38:21.558378',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(2,'','said:U0JANEDOE:1799041101.592043','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_f*`: failures and recoveries, broken DAG files, new DAGs."}',NULL,'2027-01-04 05:38:21.600559','1799041101.603106','1f3f1dc971503587940f32fa4569078cef3f82bd0f1e3dcd22beea8b84122606',0,0,0,'2027-01-04 05:38:21.592061',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(3,'','said:U0JANEDOE:1799041101.654406','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_recovered`: failures and recoveries."}',NULL,'2027-01-04 05:38:21.660101','1799041101.662084','fa493acc2170f225e463d5453a98df7b5ac68c9a921cf96a9f65078725a00002',0,0,0,'2027-01-04 05:38:21.654426',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(4,'','said:U0JANEDOE:1799041101.681117','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_recovered`: failures and recoveries, every success."}',NULL,'2027-01-04 05:38:22.623199','1799041102.625230','84c3372c0cd62483d6b6c838828af2ec8b350145cb01ed0323a79f8a508aa258',0,0,0,'2027-01-04 05:38:21.681134',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(5,'','said:U0JANEDOE:1799041101.694708','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_slow`: failures and recoveries."}',NULL,'2027-01-04 05:38:23.647532','1799041103.649688','8122b01fee296aaddb1c66ea4c213621b34242cd90878bc7ac4557a40cbe41b8',0,0,0,'2027-01-04 05:38:21.694723',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(6,'','said:U0JANEDOE:1799041101.726797','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_slow`: runs over 5\u00a0min."}',NULL,'2027-01-04 05:38:24.674810','1799041104.676918','9dce97dfac7018494bf843d62f8aa24e7abe24b489a5044167df1882ea6d0ef9',0,0,0,'2027-01-04 05:38:21.726813',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(7,'','said:U0JANEDOE:1799041101.74066','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_muted`: failures and recoveries."}',NULL,'2027-01-04 05:38:25.727260','1799041105.731564','34ca2b61dd996bc68439cbe85581bedd14f36962e824746acf35f1bf1abc14ba',0,0,0,'2027-01-04 05:38:21.740677',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(8,'','said:U0JANEDOE:1799041101.751402','note','C000000003','U0JANEDOE',NULL,NULL,NULL,'{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_storm_*`: failures and recoveries."}',NULL,'2027-01-04 05:38:21.760485','1799041101.765291','8982cc884636caea174cf88d62e1bc08012a380e3228cdb5164d7199e4e5f298',0,0,0,'2027-01-04 05:38:21.751417',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(9,'','said:U0JANEDOE:1799041101.790304','note','D0JANEDOE0SANDBOT','U0JANEDOE',NULL,NULL,NULL,'{"markup": "\ud83d\udd07 <@U0JANEDOE> muted the alerts for `released_muted` here until <!date^1799645901^{date_short_pretty} at {time}|2027-01-11 05:38 UTC>."}',NULL,'2027-01-04 05:38:21.797703','1799041101.800019','dfb4fda4b6452407c7b32fe2d6c281df0a6de36c260550b84ce4c686b061902e',0,0,0,'2027-01-04 05:38:21.790317',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(10,'default','alert:1:0:1799041105.733003','alert','C000000001','U0JANEDOE',NULL,4,1,'{}',NULL,'2027-01-04 05:38:26.669672','1799041106.672171','7798c3c4cd17711fae7a72a6f4036da5da37a5b5f0cfc5f1b8770afabb4b3a13',0,0,6,'2027-01-04 05:38:25.735864',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(11,'default','picture:10:1','picture','C000000001','U0JANEDOE',10,1,NULL,'{}',NULL,'2027-01-04 05:38:26.975339',NULL,'',1,0,0,'2027-01-04 05:38:25.738030',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(12,'default','alert:2:0:1799041105.751862','alert','C000000001','U0JANEDOE',NULL,2,2,'{}',NULL,'2027-01-04 05:38:28.682826','1799041108.685340','88dd16304e37c1560be9ab5591ea76e5ca4e80df296e0341cb572ac4e6919950',0,0,4,'2027-01-04 05:38:25.757480',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(13,'default','picture:12:2','picture','C000000001','U0JANEDOE',12,2,NULL,'{}',NULL,'2027-01-04 05:38:28.797897',NULL,'',1,0,0,'2027-01-04 05:38:25.758563',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(14,'default','alert:3:0:1799041105.766126','alert','C000000001','U0JANEDOE',NULL,3,3,'{}',NULL,'2027-01-04 05:38:27.597365','1799041107.599916','5757ef9a61669a404222fc8569d38adadd14116eeb2b17818ff9d3a151a4c80e',0,0,3,'2027-01-04 05:38:25.767893',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(15,'default','picture:14:3','picture','C000000001','U0JANEDOE',14,3,NULL,'{}',NULL,'2027-01-04 05:38:27.652120',NULL,'',1,0,0,'2027-01-04 05:38:25.768937',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(16,'default','muted:U0JANEDOE:1799041108.696542','note','C000000001','U0JANEDOE',14,3,NULL,'{"markup": "\ud83d\udd07 <@U0JANEDOE> muted `released_muted` here until <!date^1799127508^{date_short_pretty} at {time}|2027-01-05 05:38 UTC>.", "broadcast": false}',NULL,'2027-01-04 05:38:29.627145','1799041109.629236','b839e570857f4d9f095abc50ced4d9514aa2681e39a11f4dda92de4c9aca4c05',0,0,0,'2027-01-04 05:38:28.696560',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(17,'default','repeat:1:4','repeat','C000000001','U0JANEDOE',10,4,4,'{"count": 2}',NULL,'2027-01-04 05:38:31.626932','1799041111.629136','4fe1f2cba25f3f6915c0e8f6327470891cd055fea62b99fee5e669fa8d03914c',0,0,2,'2027-01-04 05:38:29.929163',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(18,'default','over:2','note','C000000001','U0JANEDOE',12,2,NULL,'{"markup": "<@U00SAMLEE> \u2705 `released_recovered` has recovered: `test__c3ca04e77d91460c81ad3f95e4489247` succeeded.", "broadcast": false}',NULL,'2027-01-04 05:38:30.584298','1799041110.586426','2a195d947a46283bccac4abbb1e380086cb81fa318a58b21dd9d0313da336ae5',0,0,0,'2027-01-04 05:38:29.938107',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(27,'default','storm:9:0:1799041109.99579','storm','C000000003','U0JANEDOE',NULL,NULL,NULL,'{"earlier": []}',NULL,'2027-01-04 05:38:30.801858','1799041110.804209','8bab90f8d72bbaaa8513c9b080e5d6f836af51cfc6cce38ca47390ecb6591fb6',0,0,0,'2027-01-04 05:38:29.999004',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(28,'default','alert:10:0:1799041116.228556','alert','C000000001','U0JANEDOE',NULL,NULL,10,'{}',NULL,'2027-01-04 05:38:37.056870','1799041117.059134','b9d092f35aa1084e78d8c91085638df082f67962204e087654b674b2cc279833',0,0,0,'2027-01-04 05:38:36.230215',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(29,'default','alert:11:0:1799041116.235777','alert','C000000001','U0JANEDOE',NULL,11,11,'{}',NULL,'2027-01-04 05:38:37.068898','1799041117.072425','14a39746aba39fa7641f87ef21f027735f93e205d2106a25ea85c283956b8f4f',0,0,0,'2027-01-04 05:38:36.237421',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(30,'default','alert:12:0:1799041121.25519','alert','C000000001','U0JANEDOE',NULL,NULL,12,'{}',NULL,'2027-01-04 05:38:42.075872','1799041122.077962','597f2d6a0186a539c17da72bfa06f80cb6ddb085002a1591943afe3bbcadc526',0,0,0,'2027-01-04 05:38:41.256910',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(31,'default','card:V000000013','card','C000000001','U0JANEDOE',NULL,12,NULL,'{}',NULL,'2027-01-04 05:38:42.273089','1799041122.276351','63ef2abfd6249ef432be8fe496836a33eb80d933f80a4d039294d9e49c0d0ea7',0,0,12,'2027-01-04 05:38:42.199355','2027-01-04 05:39:05.560294',NULL,NULL,0);
INSERT INTO "messages" VALUES(32,'default','card:V000000014','card','C000000001','U0JANEDOE',NULL,13,NULL,'{"followers": ["U00SAMLEE"]}',NULL,'2027-01-04 05:38:42.462686','1799041122.466411','9a16c37be41e38a13b0f8a52459ebf524bf81a7b218cb96567191fa380f780d2',0,0,2,'2027-01-04 05:38:42.397966',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(33,'default','card:V000000015','card','C000000001','U0JANEDOE',NULL,14,NULL,'{}',NULL,'2027-01-04 05:38:43.218783','1799041123.223039','4e9ceb665ec0e8abd8a746d25515417c2e70ffaf79462cd7b8b4c4ce41a9e62e',0,0,2,'2027-01-04 05:38:42.588560',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(34,'default','card:V000000016','card','C000000001','U0JANEDOE',NULL,15,NULL,'{}',NULL,'2027-01-04 05:38:44.184052','1799041124.186476','444a165919a36b7166ac42182374dd583a13c0414e76296662398d83e5e17d9f',0,0,5,'2027-01-04 05:38:43.523227',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(35,'default','card:V000000017','card','C000000001','U0JANEDOE',NULL,16,NULL,'{}',NULL,'2027-01-04 05:38:45.181421','1799041125.183762','91c3c06261e8658aaad9725a6192310881250d16b8c1ec7575003cddff1c83c2',0,0,4,'2027-01-04 05:38:44.304680',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(36,'default','question:1:31','question','C000000001','U0JANEDOE',31,12,1,'{"ping": ["U0JANEDOE", "S0DATATEAM"]}',NULL,'2027-01-04 05:38:46.248509','1799041126.258963','608becbba4307f4f3f3d57444fcbb76c5afb5f700b3f0de37ae2739c1a23d3b9',0,0,0,'2027-01-04 05:38:45.338770',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(37,'default','card:V000000018','card','C000000001','U0JANEDOE',NULL,17,NULL,'{}',NULL,'2027-01-04 05:38:47.093701','1799041127.096165','bc0a930bda4bb26ae3049a8994b0db7c28131005af5e491477f57653a9155158',0,1,4,'2027-01-04 05:38:45.370412','2027-01-04 05:39:06.055817',NULL,NULL,1);
INSERT INTO "messages" VALUES(38,'default','card:V000000019','card','C000000001','U0JANEDOE',NULL,18,NULL,'{}',NULL,'2027-01-04 05:38:48.203955','1799041128.207178','dce24607940343d07e32772d3094711c0cafdccf8ce1095ac590f4c8ecf55f17',0,0,4,'2027-01-04 05:38:47.238066',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(39,'default','card:V000000020','card','C000000001','U0JANEDOE',NULL,19,NULL,'{}',NULL,'2027-01-04 05:38:49.210970','1799041129.213672','3596c2535bd569b32bfd1e5b7ce2d3b363924823114da72dbd2a7edfb501b28b',0,0,5,'2027-01-04 05:38:48.483295',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(40,'default','following:32:U00SAMLEE','note','C000000001','U0JANEDOE',32,13,NULL,'{"markup": "\ud83d\udd14 <@U00SAMLEE> will be told when this run ends.", "broadcast": false}',NULL,'2027-01-04 05:38:50.142588','1799041130.144731','578e6ac1bf6c7cef3953800754c577c975f944a555ed49bfa694db75436da904',0,0,0,'2027-01-04 05:38:49.235408',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(41,'default','notice:35:1','notice','C000000001','U0JANEDOE',35,16,11,'{}',NULL,'2027-01-04 05:38:51.243763','1799041131.246724','c8c3ecad522616c29a9262e7205b54876bb60cd0fd508f2efe62bdf48d08f8ec',0,0,1,'2027-01-04 05:38:49.591594',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(42,'default','done:9','note','C000000001','U0JANEDOE',35,16,NULL,'{"markup": "\ud83d\uded1 <@U0JANEDOE> cancelled `released_cards`.", "detail": ""}',NULL,'2027-01-04 05:38:52.155728','1799041132.157635','f7cc6b222d581582c0ac6c856d12be64b3f59df4dd6a6aff359368e71e8a017b',0,0,0,'2027-01-04 05:38:49.604950',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(43,'default','notice:38:1','notice','C000000001','U0JANEDOE',38,18,12,'{}',NULL,'2027-01-04 05:38:53.216529','1799041133.218574','dd261dca7188e7b8ba6993adbf4df882519482039b1a0e91cf8e8920b9eebf76',0,0,1,'2027-01-04 05:38:50.282657',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(44,'default','notice:34:1','notice','C000000001','U0JANEDOE',34,15,13,'{}',NULL,'2027-01-04 05:38:54.251406','1799041134.253694','cd37da7637a7bb6fd7815ddb919487d18d6c1f95588cca8ebb0fbdd1e18ef966',0,0,2,'2027-01-04 05:38:51.306197',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(45,'default','picture:34:13','picture','C000000001','U0JANEDOE',34,15,NULL,'{}',NULL,'2027-01-04 05:38:52.415295',NULL,'',1,0,0,'2027-01-04 05:38:51.306733',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(46,'default','notice:39:1','notice','C000000001','U0JANEDOE',39,19,14,'{}',NULL,'2027-01-04 05:38:55.278976','1799041135.282029','6af6c08814b73d28f3d2f905cfd5ad3b1739e92c3f65443c46f9b0dbcd134647',0,0,2,'2027-01-04 05:38:51.365128',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(47,'default','picture:39:14','picture','C000000001','U0JANEDOE',39,19,NULL,'{}',NULL,'2027-01-04 05:38:52.476182',NULL,'',1,0,0,'2027-01-04 05:38:51.365604',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(48,'default','card:V000000023','card','C000000001','U0JANEDOE',NULL,20,NULL,'{}',NULL,'2027-01-04 05:38:56.287736','1799041136.290918','43990a8bd37c2d56e6ef7a7e4737af6b6f1372d05e8667270a025ffd19bc55d4',0,0,0,'2027-01-04 05:38:55.455367',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(49,'default','card:V000000024','card','C000000001','U0JANEDOE',NULL,21,NULL,'{}',NULL,'2027-01-04 05:38:57.217484','1799041137.221737','6c48b675c25be0490b814631d56de3f4fe15ecabe50091feeebc42023bce193c',0,0,1,'2027-01-04 05:38:56.397511',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(50,'default','card:V000000025','card','C000000001','U0JANEDOE',NULL,22,NULL,'{}',NULL,'2027-01-04 05:38:58.216593','1799041138.218814','f6954588a9858607cd66ad39b0958a7797b501a39f0a72e79e177af41afcec26',0,0,6,'2027-01-04 05:38:57.363405',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(51,'default','card:V000000026','card','C000000001','U0JANEDOE',NULL,23,NULL,'{}',NULL,'2027-01-04 05:38:59.145698','1799041139.147847','0dcb0e337cecf51eabd5b1b947edab8296d27eced374a197e1ff4f7a4483e21d',0,0,0,'2027-01-04 05:38:58.325628',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(52,'default','notice:49:1','notice','C000000001','U0JANEDOE',49,21,15,'{}',NULL,'2027-01-04 05:39:00.127233','1799041140.129392','0b734e31dad09b84621c003afa7000f681869fa16fe4e21c1ca2c221a1a02fef',0,0,0,'2027-01-04 05:38:59.166538',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(53,'default','notice:50:1','notice','C000000001','U0JANEDOE',50,22,16,'{}',NULL,'2027-01-04 05:39:01.238661','1799041141.241066','dd962f1ff73c1d3ff562eda6827d09dd9687f6978030cabe9c6c695406ec9f3d',0,0,2,'2027-01-04 05:39:00.546704',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(54,'default','picture:50:16','picture','C000000001','U0JANEDOE',50,22,NULL,'{}',NULL,'2027-01-04 05:39:01.705422',NULL,'',1,0,0,'2027-01-04 05:39:00.547270',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(55,'default','approval:14','approval','C000000001','U0JANEDOE',50,22,14,'{}',NULL,'2027-01-04 05:39:02.124506','1799041142.126727','ac23a91276bce391c3bb9c7d3f123054d054289fcba53e19e4055085d234704f',0,0,0,'2027-01-04 05:39:00.643932',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(56,'default','card:V000000028','card','C000000001','U0JANEDOE',NULL,24,NULL,'{}',NULL,'2027-01-04 05:39:03.158197','1799041143.160336','975060f0d90e71fa125c5b077318fc1720f96f741a24c3671c23ca464ce7ad81',0,0,3,'2027-01-04 05:39:02.338741',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(57,'default','delayed:15','note','C000000001','U0JANEDOE',33,14,NULL,'{"markup": "\ud83d\udd52 <@U0JANEDOE> asked to cancel `released_cards`, but Airflow is not answering. I will keep trying until <!date^1799041742^{date_short_pretty} at {time}|2027-01-04 05:49 UTC>.", "detail": ""}',NULL,'2027-01-04 05:39:04.104182','1799041144.106216','ff2b99e274bc4920251d8c6f7a971dbbbef10dd611c0048f3bae30f38b975241',0,0,0,'2027-01-04 05:39:02.810964',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(58,'default','delayed:16','note','C000000001','U0JANEDOE',34,15,NULL,'{"markup": "\ud83d\udd52 <@U0JANEDOE> asked to retry `released_cards`, but Airflow is not answering. I will keep trying until <!date^1799041742^{date_short_pretty} at {time}|2027-01-04 05:49 UTC>.", "detail": ""}',NULL,'2027-01-04 05:39:05.132306','1799041145.134368','8053b760828932e5403c03528128599a65d046c629abae416936b2e9462f2a08',0,0,0,'2027-01-04 05:39:02.911051',NULL,NULL,NULL,0);
INSERT INTO "messages" VALUES(59,'default','card:V000000030','card','C000000001','U0JANEDOE',NULL,25,NULL,'{}',NULL,NULL,NULL,'',0,1,1,'2027-01-04 05:39:05.390272','2027-01-04 05:39:05.418428',NULL,NULL,0);
INSERT INTO "messages" VALUES(60,'default','notice:37:1','notice','C000000001','U0JANEDOE',37,17,17,'{}',NULL,NULL,NULL,'',0,1,1,'2027-01-04 05:39:05.430055','2027-01-04 05:39:05.430053',NULL,NULL,0);
CREATE TABLE mutes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	subscription_pk INTEGER, 
	user_id TEXT NOT NULL, 
	until DATETIME NOT NULL
);
INSERT INTO "mutes" VALUES(1,'default','D0JANEDOE0SANDBOT','',6,'U0JANEDOE','2027-01-11 05:38:21.787408');
INSERT INTO "mutes" VALUES(2,'default','C000000001','released_muted',NULL,'U0JANEDOE','2027-01-05 05:38:28.693776');
CREATE TABLE questions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	run_pk INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	question JSON NOT NULL, 
	is_open BOOLEAN NOT NULL, 
	answered_by TEXT, 
	only_in_airflow BOOLEAN NOT NULL, 
	UNIQUE ("key")
);
INSERT INTO "questions" VALUES(1,'default',12,'default|released_question|manual__jane.doe_2027-01-03T21:38:42.194043-0800|ask|None|2027-01-04 05:38:42.947028+00:00','{"run": ["default", "released_question", "manual__jane.doe_2027-01-03T21:38:42.194043-0800"], "task": {"task_id": "ask", "map_index": -1, "state": "awaiting_input", "try_number": 1, "max_tries": 0, "operator": "ApprovalOperator", "pool": "default_pool", "started_at": "2027-01-04T05:38:42.800502Z", "ended_at": null, "retry_at": null, "region": null}, "asked_at": "2027-01-04T05:38:42.947028Z", "subject": "Publish the prices?", "body": "", "options": ["Approve", "Reject"], "defaults": [], "multiple": false, "params": [], "assigned_users": [], "chosen": null, "answered_by": ""}',1,NULL,0);
CREATE TABLE requests (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	action TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	run_pk INTEGER, 
	user_id TEXT NOT NULL, 
	user_name TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	thread_pk INTEGER, 
	payload JSON NOT NULL, 
	terms JSON NOT NULL, 
	decided_by TEXT, 
	expires_at DATETIME NOT NULL, 
	created_at DATETIME NOT NULL, 
	due_at DATETIME, 
	leased_by TEXT, 
	lease_until DATETIME, 
	attempts INTEGER NOT NULL
);
INSERT INTO "requests" VALUES(1,'default','view:V000000013','trigger','done','released_question',12,'U0JANEDOE','jane.doe','C000000001',31,'{}','[]',NULL,'2027-01-04 05:48:42.200897','2027-01-04 05:38:42.201039',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(2,'default','view:V000000014','trigger','done','released_cards',13,'U0JANEDOE','jane.doe','C000000001',32,'{}','[]',NULL,'2027-01-04 05:48:42.398951','2027-01-04 05:38:42.399080',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(3,'default','view:V000000015','trigger','done','released_cards',14,'U0JANEDOE','jane.doe','C000000001',33,'{}','[]',NULL,'2027-01-04 05:48:42.589147','2027-01-04 05:38:42.589270',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(4,'default','view:V000000016','trigger','done','released_cards',15,'U0JANEDOE','jane.doe','C000000001',34,'{}','[]',NULL,'2027-01-04 05:48:43.523828','2027-01-04 05:38:43.523953',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(5,'default','view:V000000017','trigger','done','released_cards',16,'U0JANEDOE','jane.doe','C000000001',35,'{}','[]',NULL,'2027-01-04 05:48:44.305281','2027-01-04 05:38:44.305396',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(6,'default','view:V000000018','trigger','done','released_cards',17,'U0JANEDOE','jane.doe','C000000001',37,'{}','[]',NULL,'2027-01-04 05:48:45.373632','2027-01-04 05:38:45.373770',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(7,'default','view:V000000019','trigger','done','released_cards',18,'U0JANEDOE','jane.doe','C000000001',38,'{}','[]',NULL,'2027-01-04 05:48:47.239293','2027-01-04 05:38:47.239586',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(8,'default','view:V000000020','trigger','done','released_cards',19,'U0JANEDOE','jane.doe','C000000001',39,'{}','[]',NULL,'2027-01-04 05:48:48.483777','2027-01-04 05:38:48.483898',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(9,'default','cancel:16:0','cancel','done','released_cards',16,'U0JANEDOE','jane.doe','C000000001',35,'{}','[]',NULL,'2027-01-04 05:48:49.251332','2027-01-04 05:38:49.251494',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(10,'default','view:V000000023','trigger','awaiting approval','released_guarded',20,'U0JANEDOE','jane.doe','C000000001',48,'{"conf": {"label": "to reject", "db_pass": "", "fernet_key": "", "dsn": ""}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait"}','[]',NULL,'2027-01-05 05:38:55.455846','2027-01-04 05:38:55.455968','2027-01-05 05:38:55.455846',NULL,NULL,0);
INSERT INTO "requests" VALUES(11,'default','view:V000000024','trigger','rejected','released_guarded',21,'U0JANEDOE','jane.doe','C000000001',49,'{}','[]','U00ADAOPS','2027-01-05 05:38:56.398095','2027-01-04 05:38:56.398217',NULL,NULL,NULL,0);
INSERT INTO "requests" VALUES(12,'default','view:V000000025','trigger','done','released_guarded',22,'U0JANEDOE','jane.doe','C000000001',50,'{}','[]','U00ADAOPS','2027-01-04 05:48:59.176269','2027-01-04 05:38:57.365265',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(13,'default','view:V000000026','trigger','awaiting approval','released_guarded',23,'U0JANEDOE','jane.doe','C000000001',51,'{"conf": {"label": "to approve", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait"}','[]',NULL,'2027-01-05 05:38:58.326112','2027-01-04 05:38:58.326230','2027-01-05 05:38:58.326112',NULL,NULL,0);
INSERT INTO "requests" VALUES(14,'default','retry:22:1','retry','awaiting approval','released_guarded',22,'U0JANEDOE','jane.doe','C000000001',50,'{"mark": "failed|1799041139.292095"}','[]',NULL,'2027-01-05 05:39:00.643405','2027-01-04 05:39:00.643559','2027-01-05 05:39:00.643405',NULL,NULL,0);
INSERT INTO "requests" VALUES(15,'default','cancel:14:0','cancel','pending','released_cards',14,'U0JANEDOE','jane.doe','C000000001',33,'{}','[]',NULL,'2027-01-04 05:49:02.144072','2027-01-04 05:39:02.144216','2027-01-04 05:39:06.056121',NULL,NULL,3);
INSERT INTO "requests" VALUES(16,'default','retry:15:1','retry','pending','released_cards',15,'U0JANEDOE','jane.doe','C000000001',34,'{"mark": "failed|1799041129.47773"}','[]',NULL,'2027-01-04 05:49:02.157115','2027-01-04 05:39:02.157285','2027-01-04 05:39:06.098082',NULL,NULL,3);
INSERT INTO "requests" VALUES(17,'default','view:V000000028','trigger','pending','released_cards',24,'U0JANEDOE','jane.doe','C000000001',56,'{"conf": {"label": "waiting", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait"}','[]',NULL,'2027-01-04 05:49:02.339195','2027-01-04 05:39:02.339309','2027-01-04 05:39:06.038401',NULL,NULL,3);
INSERT INTO "requests" VALUES(18,'default','view:V000000030','trigger','pending','released_cards',25,'U0JANEDOE','jane.doe','C000000001',59,'{"conf": {"label": "no card yet", "db_pass": "", "fernet_key": "", "dsn": ""}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait"}','[]',NULL,'2027-01-04 05:49:05.390767','2027-01-04 05:39:05.390892','2027-01-04 05:39:05.921821',NULL,NULL,1);
CREATE TABLE runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	run_type TEXT NOT NULL, 
	logical_date DATETIME, 
	due_at DATETIME, 
	started_at DATETIME, 
	ended_at DATETIME, 
	triggered_by TEXT NOT NULL, 
	owner_id TEXT, 
	approver_id TEXT, 
	cancelled_by TEXT, 
	followed BOOLEAN NOT NULL, 
	conf JSON, 
	secret_names JSON NOT NULL, 
	dated BOOLEAN NOT NULL, 
	progress JSON NOT NULL, 
	links JSON NOT NULL, 
	published JSON NOT NULL, 
	problem TEXT NOT NULL, 
	endings INTEGER NOT NULL, 
	ending_mark TEXT NOT NULL, 
	refresh_at DATETIME, 
	changed_at DATETIME NOT NULL, 
	created_at DATETIME NOT NULL, 
	UNIQUE (airflow, dag_id, run_id)
);
INSERT INTO "runs" VALUES(1,'default','released_failing','test__08d89b94376e4ec9a121c4a2308f5838','failed','manual','2027-01-04 05:38:21.797468','2027-01-04 05:38:21.808855',NULL,'2027-01-04 05:38:21.862418','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041101.862418',NULL,'2027-01-04 05:38:25.510447','2027-01-04 05:38:25.508706');
INSERT INTO "runs" VALUES(2,'default','released_recovered','test__74ba185e83c4430b88d21e809e9670f5','failed','manual','2027-01-04 05:38:21.870790','2027-01-04 05:38:21.879471',NULL,'2027-01-04 05:38:21.916253','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041101.916253',NULL,'2027-01-04 05:38:25.514271','2027-01-04 05:38:25.513816');
INSERT INTO "runs" VALUES(3,'default','released_muted','test__f0d3a4a12dc24a838667750c16537225','failed','manual','2027-01-04 05:38:21.922407','2027-01-04 05:38:21.930876',NULL,'2027-01-04 05:38:21.971119','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041101.971119',NULL,'2027-01-04 05:38:25.515889','2027-01-04 05:38:25.515490');
INSERT INTO "runs" VALUES(4,'default','released_failing','test__1dd8e5f110864a4b8e88a47a681905bc','failed','manual','2027-01-04 05:38:28.698881','2027-01-04 05:38:28.714438',NULL,'2027-01-04 05:38:28.790662','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041108.790662',NULL,'2027-01-04 05:38:29.757975','2027-01-04 05:38:29.757265');
INSERT INTO "runs" VALUES(5,'default','released_recovered','test__c3ca04e77d91460c81ad3f95e4489247','success','manual','2027-01-04 05:38:28.802651','2027-01-04 05:38:28.811425',NULL,'2027-01-04 05:38:28.841057','admin',NULL,NULL,NULL,0,NULL,'[]',0,'{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'success|1799041108.841057',NULL,'2027-01-04 05:38:29.760301','2027-01-04 05:38:29.759895');
INSERT INTO "runs" VALUES(6,'default','released_storm_0','test__f088a26eafe44386ad7993a810080e16','failed','manual','2027-01-04 05:38:28.846640','2027-01-04 05:38:28.854651','2027-01-04 05:38:28.992008','2027-01-04 05:38:28.992008','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"none": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041108.992008',NULL,'2027-01-04 05:38:29.761947','2027-01-04 05:38:29.761530');
INSERT INTO "runs" VALUES(7,'default','released_storm_1','test__4c857bb616ef4f36b50fdfa16648dcbd','failed','manual','2027-01-04 05:38:28.891111','2027-01-04 05:38:28.900044','2027-01-04 05:38:28.992008','2027-01-04 05:38:28.992008','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"none": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041108.992008',NULL,'2027-01-04 05:38:29.763417','2027-01-04 05:38:29.763051');
INSERT INTO "runs" VALUES(8,'default','released_storm_2','test__ee5ca37fdfa641cd8595be4540b5706e','failed','manual','2027-01-04 05:38:28.915476','2027-01-04 05:38:28.924029','2027-01-04 05:38:28.992008','2027-01-04 05:38:28.992008','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"none": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041108.992008',NULL,'2027-01-04 05:38:29.764958','2027-01-04 05:38:29.764514');
INSERT INTO "runs" VALUES(9,'default','released_storm_3','test__3abee57c05fb4b0dbe3b0893678547a8','failed','manual','2027-01-04 05:38:28.940417','2027-01-04 05:38:28.948735','2027-01-04 05:38:28.992008','2027-01-04 05:38:28.992008','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"none": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041108.992008',NULL,'2027-01-04 05:38:29.766434','2027-01-04 05:38:29.766076');
INSERT INTO "runs" VALUES(10,'default','released_storm_4','test__cd604f85bb0b446d8bf614d32ff68a42','failed','manual','2027-01-04 05:38:28.964055','2027-01-04 05:38:28.971915','2027-01-04 05:38:28.992008','2027-01-04 05:38:28.992008','admin',NULL,NULL,NULL,0,NULL,'[]',0,'{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041108.992008',NULL,'2027-01-04 05:38:29.767909','2027-01-04 05:38:29.767530');
INSERT INTO "runs" VALUES(11,'default','released_slow','test__814ec34105c442dabab37cc1059531c7','running','manual','2027-01-04 05:38:28.994302','2027-01-04 05:38:29.003257','2027-01-04 05:31:29.025312',NULL,'admin',NULL,NULL,NULL,0,NULL,'[]',0,'{}','[]','[]','',0,'',NULL,'2027-01-04 05:38:32.252483','2027-01-04 05:38:32.252489');
INSERT INTO "runs" VALUES(12,'default','released_question','manual__jane.doe_2027-01-03T21:38:42.194043-0800','running','manual','2027-01-04 05:38:42.074987','2027-01-04 05:38:42.226388','2027-01-04 05:38:42.745830',NULL,'jane.doe','U0JANEDOE',NULL,NULL,1,'{}','[]',0,'{"counts": {"awaiting_input": 1}, "at_work": ["ask"], "waiting": "ask is waiting for a person''s answer.", "waiting_until": null, "usual_seconds": null}','[]','[]','',0,'','2027-01-04 05:39:07.453526','2027-01-04 05:38:43.003679','2027-01-04 05:38:42.197554');
INSERT INTO "runs" VALUES(13,'default','released_cards','manual__jane.doe_2027-01-03T21:38:42.391457-0800','queued','manual','2027-01-04 05:38:42.279746','2027-01-04 05:38:42.424839',NULL,NULL,'jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "live", "db_pass": "", "fernet_key": "", "dsn": ""}','[]',0,'{"counts": {}, "at_work": [], "waiting": "The DAG is paused, so this run waits until someone unpauses it.", "waiting_until": null, "usual_seconds": null}','[]','[]','',0,'','2027-01-04 05:39:05.851531','2027-01-04 05:38:42.451908','2027-01-04 05:38:42.392702');
INSERT INTO "runs" VALUES(14,'default','released_cards','manual__jane.doe_2027-01-03T21:38:42.587018-0800','queued','manual','2027-01-04 05:38:42.459775','2027-01-04 05:38:42.603392',NULL,NULL,'jane.doe','U0JANEDOE',NULL,'U0JANEDOE',1,'{"label": "cancelling", "db_pass": "", "fernet_key": "", "dsn": ""}','[]',0,'{"counts": {}, "at_work": [], "waiting": "The DAG is paused, so this run waits until someone unpauses it.", "waiting_until": null, "usual_seconds": null}','[]','[]','',0,'','2027-01-04 05:39:06.935614','2027-01-04 05:38:42.625704','2027-01-04 05:38:42.588128');
INSERT INTO "runs" VALUES(15,'default','released_cards','manual__jane.doe_2027-01-03T21:38:43.521559-0800','failed','manual','2027-01-04 05:38:43.402480','2027-01-04 05:38:43.557546',NULL,'2027-01-04 05:38:49.477730','jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "retrying", "db_pass": "", "fernet_key": "", "dsn": ""}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041129.47773','2027-01-04 05:38:53.228266','2027-01-04 05:38:51.304548','2027-01-04 05:38:43.522697');
INSERT INTO "runs" VALUES(16,'default','released_cards','manual__jane.doe_2027-01-03T21:38:44.303120-0800','cancelled','manual','2027-01-04 05:38:44.175819','2027-01-04 05:38:44.319797',NULL,'2027-01-04 05:38:49.455841','jane.doe','U0JANEDOE',NULL,'U0JANEDOE',1,'{"label": "cancelled", "db_pass": "", "fernet_key": "", "dsn": ""}','[]',0,'{"counts": {"skipped": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041129.455841','2027-01-04 05:38:49.233830','2027-01-04 05:38:49.588248','2027-01-04 05:38:44.304254');
INSERT INTO "runs" VALUES(17,'default','released_cards','manual__jane.doe_2027-01-03T21:38:45.364079-0800','success','manual','2027-01-04 05:38:45.248274','2027-01-04 05:38:45.404140',NULL,'2027-01-04 05:39:05.205512','jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "unsent", "db_pass": "", "fernet_key": "", "dsn": ""}','[]',0,'{"counts": {"skipped": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'success|1799041145.205512','2027-01-04 05:39:07.232299','2027-01-04 05:39:05.428261','2027-01-04 05:38:45.367395');
INSERT INTO "runs" VALUES(18,'default','released_cards','manual__jane.doe_2027-01-03T21:38:47.233429-0800','success','manual','2027-01-04 05:38:47.111766','2027-01-04 05:38:47.264047',NULL,'2027-01-04 05:38:49.293790','jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "succeeded", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}','[]',0,'{"counts": {"skipped": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'success|1799041129.29379','2027-01-04 05:38:52.226541','2027-01-04 05:38:50.281322','2027-01-04 05:38:47.236523');
INSERT INTO "runs" VALUES(19,'default','released_cards','manual__jane.doe_2027-01-03T21:38:48.480343-0800','failed','manual','2027-01-04 05:38:48.371778','2027-01-04 05:38:48.532567',NULL,'2027-01-04 05:38:49.395312','jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "failed", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041129.395312','2027-01-04 05:38:53.228728','2027-01-04 05:38:51.362611','2027-01-04 05:38:48.482918');
INSERT INTO "runs" VALUES(20,'default','released_guarded','manual__jane.doe_2027-01-03T21:38:55.453886-0800','awaiting_approval','manual',NULL,NULL,NULL,NULL,'jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "to reject", "db_pass": "", "fernet_key": "", "dsn": ""}','[]',0,'{}','[]','[]','',0,'',NULL,'2027-01-04 05:38:55.454954','2027-01-04 05:38:55.454954');
INSERT INTO "runs" VALUES(21,'default','released_guarded','manual__jane.doe_2027-01-03T21:38:56.395639-0800','not_started','manual',NULL,NULL,NULL,NULL,'jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "rejected", "db_pass": "", "fernet_key": "", "dsn": ""}','[]',0,'{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','Ada Ops rejected it.',1,'',NULL,'2027-01-04 05:38:59.164264','2027-01-04 05:38:56.396956');
INSERT INTO "runs" VALUES(22,'default','released_guarded','manual__jane.doe_2027-01-03T21:38:57.361800-0800','failed','manual','2027-01-04 05:38:59.050204','2027-01-04 05:38:59.195478',NULL,'2027-01-04 05:38:59.292095','jane.doe','U0JANEDOE','U00ADAOPS',NULL,1,'{"label": "to retry", "db_pass": "", "fernet_key": "", "dsn": ""}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799041139.292095','2027-01-04 05:39:01.237190','2027-01-04 05:39:00.545281','2027-01-04 05:38:57.362889');
INSERT INTO "runs" VALUES(23,'default','released_guarded','manual__jane.doe_2027-01-03T21:38:58.323995-0800','awaiting_approval','manual',NULL,NULL,NULL,NULL,'jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "to approve", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}','[]',0,'{}','[]','[]','',0,'',NULL,'2027-01-04 05:38:58.325177','2027-01-04 05:38:58.325178');
INSERT INTO "runs" VALUES(24,'default','released_cards','manual__jane.doe_2027-01-03T21:39:02.337297-0800','requested','manual',NULL,NULL,NULL,NULL,'jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "waiting", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}','[]',0,'{}','[]','[]','Airflow answered with an error (HTTP 503). Try again in a minute. I will keep trying for 10 min.',0,'',NULL,'2027-01-04 05:39:02.338324','2027-01-04 05:39:02.338325');
INSERT INTO "runs" VALUES(25,'default','released_cards','manual__jane.doe_2027-01-03T21:39:05.388664-0800','requested','manual',NULL,NULL,NULL,NULL,'jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "no card yet", "db_pass": "", "fernet_key": "", "dsn": ""}','[]',0,'{}','[]','[]','Airflow answered with an error (HTTP 503). Try again in a minute. I will keep trying for 10 min.',0,'',NULL,'2027-01-04 05:39:05.389847','2027-01-04 05:39:05.389848');
CREATE TABLE sites (
	airflow TEXT NOT NULL, 
	leased_by TEXT, 
	lease_until DATETIME, 
	major INTEGER, 
	cursor DATETIME, 
	ended_read_at DATETIME, 
	active_read_at DATETIME, 
	dags_read_at DATETIME, 
	dags_read_seconds FLOAT NOT NULL, 
	down_since DATETIME, 
	PRIMARY KEY (airflow)
);
INSERT INTO "sites" VALUES('default',NULL,NULL,3,'2027-01-04 05:39:04.588711','2027-01-04 05:39:04.724391','2027-01-04 05:39:04.225970','2027-01-04 05:38:43.690909',1.35036969999987377378e-01,NULL);
CREATE TABLE subscriptions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	selector JSON NOT NULL, 
	wishes JSON NOT NULL, 
	since DATETIME NOT NULL
);
INSERT INTO "subscriptions" VALUES(1,'','C000000001','U0JANEDOE','["pattern", "released_f*", ""]','{"events": ["failure", "import_error", "new_dag"], "mentions": ["U00SAMLEE"], "slow_minutes": null, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}','2027-01-04 05:38:21.590942');
INSERT INTO "subscriptions" VALUES(2,'default','C000000001','U0JANEDOE','["dag", "released_recovered", "default"]','{"events": ["failure", "success"], "mentions": ["U00SAMLEE"], "slow_minutes": null, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}','2027-01-04 05:38:21.680239');
INSERT INTO "subscriptions" VALUES(3,'default','C000000001','U0JANEDOE','["dag", "released_slow", "default"]','{"events": ["slow"], "mentions": ["U00SAMLEE"], "slow_minutes": 5, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}','2027-01-04 05:38:21.725974');
INSERT INTO "subscriptions" VALUES(4,'default','C000000001','U0JANEDOE','["dag", "released_muted", "default"]','{"events": ["failure"], "mentions": [], "slow_minutes": null, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}','2027-01-04 05:38:21.740250');
INSERT INTO "subscriptions" VALUES(5,'','C000000003','U0JANEDOE','["pattern", "released_storm_*", ""]','{"events": ["failure"], "mentions": [], "slow_minutes": null, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}','2027-01-04 05:38:21.750889');
INSERT INTO "subscriptions" VALUES(6,'default','D0JANEDOE0SANDBOT','U0JANEDOE','["dag", "released_muted", "default"]','{"events": ["failure"], "mentions": [], "slow_minutes": null, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}','2027-01-04 05:38:21.764848');
CREATE INDEX ix_audit_at ON audit (at);
CREATE INDEX ix_dags_unannounced_since ON dags (unannounced_since);
CREATE INDEX ix_endings_due_at ON endings (due_at);
CREATE INDEX ix_endings_needs_alerts ON endings (needs_alerts);
CREATE INDEX ix_incidents_closed_at ON incidents (closed_at);
CREATE INDEX ix_incidents_message_pk ON incidents (message_pk);
CREATE INDEX ix_incidents_opened_at ON incidents (opened_at);
CREATE INDEX ix_incidents_run_pk ON incidents (run_pk);
CREATE INDEX ix_incidents_subject ON incidents (subject);
CREATE INDEX ix_messages_due_at ON messages (due_at);
CREATE INDEX ix_messages_parent_pk ON messages (parent_pk);
CREATE INDEX ix_messages_run_pk ON messages (run_pk);
CREATE INDEX ix_messages_subject_pk ON messages (subject_pk);
CREATE INDEX ix_messages_ts ON messages (ts);
CREATE INDEX ix_questions_is_open ON questions (is_open);
CREATE INDEX ix_requests_created_at ON requests (created_at);
CREATE INDEX ix_requests_due_at ON requests (due_at);
CREATE INDEX ix_requests_key ON requests ("key");
CREATE INDEX ix_requests_run_pk ON requests (run_pk);
CREATE INDEX ix_runs_followed ON runs (followed, changed_at);
CREATE INDEX ix_runs_owner_id ON runs (owner_id);
CREATE INDEX ix_runs_state ON runs (state, ended_at);
CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('dags',110);
INSERT INTO "sqlite_sequence" VALUES('subscriptions',6);
INSERT INTO "sqlite_sequence" VALUES('audit',44);
INSERT INTO "sqlite_sequence" VALUES('messages',60);
INSERT INTO "sqlite_sequence" VALUES('mutes',2);
INSERT INTO "sqlite_sequence" VALUES('runs',25);
INSERT INTO "sqlite_sequence" VALUES('endings',17);
INSERT INTO "sqlite_sequence" VALUES('incidents',12);
INSERT INTO "sqlite_sequence" VALUES('drafts',15);
INSERT INTO "sqlite_sequence" VALUES('requests',18);
INSERT INTO "sqlite_sequence" VALUES('questions',1);
COMMIT;
