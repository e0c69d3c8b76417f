BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('2');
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
INSERT INTO "audit" VALUES(1,'default','2027-01-04 21:47:03.951126','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:03.941650-0800','requested','');
INSERT INTO "audit" VALUES(2,'default','2027-01-04 21:47:04.388589','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:03.941650-0800','done','');
INSERT INTO "audit" VALUES(3,'default','2027-01-04 21:47:05.122501','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:05.110558-0800','requested','');
INSERT INTO "audit" VALUES(4,'default','2027-01-04 21:47:05.309492','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:05.110558-0800','done','');
INSERT INTO "audit" VALUES(5,'default','2027-01-04 21:47:05.934037','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:05.931874-0800','requested','');
INSERT INTO "audit" VALUES(6,'default','2027-01-04 21:47:06.207160','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:05.931874-0800','done','');
INSERT INTO "audit" VALUES(7,'default','2027-01-04 21:47:06.954153','U0JANEDOE','jane.doe','C000000001','subscribe','recorded_owned','','done','failure');
INSERT INTO "audit" VALUES(8,'default','2027-01-04 21:47:07.129328','U0JANEDOE','jane.doe','C000000001','change subscription','recorded_owned','','done','failure');
INSERT INTO "audit" VALUES(9,'default','2027-01-04 21:47:12.127784','U00SAMLEE','sam.lee','C000000001','take alert','recorded_owned','','done','sam.lee');
INSERT INTO "audit" VALUES(10,'default','2027-01-04 21:47:12.665204','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:12.656778-0800','requested','');
INSERT INTO "audit" VALUES(11,'default','2027-01-04 21:47:12.792893','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:12.656778-0800','done','');
INSERT INTO "audit" VALUES(12,'default','2027-01-04 21:47:13.697745','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:13.691652-0800','requested','');
INSERT INTO "audit" VALUES(13,'default','2027-01-04 21:47:13.974142','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:13.691652-0800','done','');
INSERT INTO "audit" VALUES(14,'default','2027-01-04 21:47:16.241319','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:16.179990-0800','requested','');
INSERT INTO "audit" VALUES(15,'default','2027-01-04 21:47:16.656873','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:16.179990-0800','done','');
INSERT INTO "audit" VALUES(16,'default','2027-01-04 21:47:17.437073','U0JANEDOE','jane.doe','C000000001','subscribe','recorded_failing','','done','failure');
INSERT INTO "audit" VALUES(17,'default','2027-01-04 21:47:22.561498','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:22.459225-0800','awaiting approval','');
INSERT INTO "audit" VALUES(18,'default','2027-01-04 21:47:22.865624','U00ADAOPS','ada.ops','C000000001','approve','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:22.459225-0800','done','trigger');
INSERT INTO "audit" VALUES(19,'default','2027-01-04 21:47:23.536372','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:22.459225-0800','done','');
INSERT INTO "audit" VALUES(20,'default','2027-01-04 21:47:28.143354','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:28.135733-0800','awaiting approval','');
INSERT INTO "audit" VALUES(21,'default','2027-01-04 21:47:28.335332','U00ADAOPS','ada.ops','C000000001','approve','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:28.135733-0800','done','trigger');
INSERT INTO "audit" VALUES(22,'default','2027-01-04 21:47:28.650762','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:28.135733-0800','done','');
INSERT INTO "audit" VALUES(23,'default','2027-01-04 21:47:29.717770','U0JANEDOE','jane.doe','C000000001','subscribe','recorded_failing_guarded','','done','failure');
INSERT INTO "audit" VALUES(24,'default','2027-01-04 21:47:34.872408','U0JANEDOE','jane.doe','C000000001','fill days','recorded_backfilled','','requested','');
INSERT INTO "audit" VALUES(25,'default','2027-01-04 21:47:34.897534','U0JANEDOE','jane.doe','C000000001','fill days','recorded_backfilled','','done','2025-06-01..2025-06-04: 4 to create, 0 to clear');
INSERT INTO "audit" VALUES(26,'default','2027-01-04 21:47:35.654123','U0JANEDOE','jane.doe','C000000001','fill days','recorded_days','','requested','');
INSERT INTO "audit" VALUES(27,'default','2027-01-04 21:47:35.673161','U0JANEDOE','jane.doe','C000000001','fill days','recorded_days','','done','2025-06-01..2025-06-04: 4 to create, 0 to clear');
INSERT INTO "audit" VALUES(28,'default','2027-01-04 21:47:42.716822','U0JANEDOE','jane.doe','C000000001','book','recorded_booked','','requested','');
INSERT INTO "audit" VALUES(29,'default','2027-01-04 21:47:42.801042','U0JANEDOE','jane.doe','C000000001','book','recorded_booked','','done','Every day at 01:00 (America/Los_Angeles), with no end date');
INSERT INTO "audit" VALUES(30,'default','2027-01-04 21:47:43.314244','U0JANEDOE','jane.doe','C000000001','book','recorded_booked_guarded','','awaiting approval','');
INSERT INTO "audit" VALUES(31,'default','2027-01-04 21:47:43.732601','U0JANEDOE','jane.doe','C000000001','pause','recorded_held','','requested','new warehouse; until 2027-01-04 22:47 UTC');
INSERT INTO "audit" VALUES(32,'default','2027-01-04 21:47:44.074558','U0JANEDOE','jane.doe','C000000001','pause','recorded_held','','done','');
INSERT INTO "audit" VALUES(33,'default','2027-01-04 21:47:44.497287','U0JANEDOE','jane.doe','C000000001','change subscription','recorded_failing','','done','failure, digest');
INSERT INTO "audit" VALUES(34,'default','2027-01-04 21:47:51.293049','U0JANEDOE','jane.doe','C000000001','rerun days','recorded_reruns_guarded','','awaiting approval','');
INSERT INTO "audit" VALUES(35,'default','2027-01-04 21:47:51.602817','U0JANEDOE','jane.doe','C000000001','rerun','recorded_reruns_guarded','day_3','awaiting approval','');
INSERT INTO "audit" VALUES(36,'default','2027-01-04 21:47:51.727398','U0JANEDOE','jane.doe','C000000001','retry','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:22.459225-0800','awaiting approval','');
INSERT INTO "audit" VALUES(37,'default','2027-01-04 21:47:51.768974','U0JANEDOE','jane.doe','C000000001','retry all','recorded_failing_guarded','','awaiting approval','');
INSERT INTO "audit" VALUES(38,'default','2027-01-04 21:47:51.933275','U0JANEDOE','jane.doe','C000000001','change task','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:28.135733-0800','awaiting approval','');
INSERT INTO "audit" VALUES(39,'default','2027-01-04 21:47:52.536568','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:52.500118-0800','awaiting approval','');
INSERT INTO "audit" VALUES(40,'default','2027-01-04 21:47:58.377430','U0JANEDOE','jane.doe','C000000001','rerun days','recorded_reruns','','requested','');
INSERT INTO "audit" VALUES(41,'default','2027-01-04 21:47:58.452969','U0JANEDOE','jane.doe','C000000001','rerun days','recorded_reruns','','done','2025-06-01..2025-06-02: 0 to create, 2 to clear');
INSERT INTO "audit" VALUES(42,'default','2027-01-04 21:47:58.709075','U0JANEDOE','jane.doe','C000000001','rerun','recorded_reruns','day_3','requested','');
INSERT INTO "audit" VALUES(43,'default','2027-01-04 21:47:58.767042','U0JANEDOE','jane.doe','C000000001','retry','recorded_cards','manual__jane.doe_2027-01-04T13:47:13.691652-0800','requested','');
INSERT INTO "audit" VALUES(44,'default','2027-01-04 21:47:58.789752','U0JANEDOE','jane.doe','C000000001','retry all','recorded_failing','','requested','');
INSERT INTO "audit" VALUES(45,'default','2027-01-04 21:47:59.039246','U0JANEDOE','jane.doe','C000000001','change task','recorded_cards','manual__jane.doe_2027-01-04T13:47:16.179990-0800','requested','');
INSERT INTO "audit" VALUES(46,'default','2027-01-04 21:47:59.878474','U0JANEDOE','jane.doe','C000000001','trigger','recorded_cards','manual__jane.doe_2027-01-04T13:47:59.874744-0800','requested','');
INSERT INTO "audit" VALUES(47,'default','2027-01-04 21:48:00.010708','U0JANEDOE','jane.doe','C000000001','cancel','recorded_cards','manual__jane.doe_2027-01-04T13:47:05.931874-0800','requested','');
CREATE TABLE bookings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	user_name TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	status TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	approver_name TEXT NOT NULL, 
	cancelled_by_name TEXT NOT NULL, 
	terms JSON NOT NULL, 
	latest JSON NOT NULL, 
	request_pk INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	attempts INTEGER NOT NULL, 
	approver_id TEXT, 
	leased_by TEXT, 
	next_at DATETIME, 
	skipped_at DATETIME, 
	missed_at DATETIME, 
	finished_at DATETIME, 
	due_at DATETIME, 
	lease_until DATETIME
);
INSERT INTO "bookings" VALUES(1,'default','recorded_booked','U0JANEDOE','jane.doe','C000000001','active','','','','','{"schedule": {"repeat": "daily", "zone": "America/Los_Angeles", "at": "01:00:00", "last_day": null, "weekdays": [], "day_of_month": null}, "values": {"label": "booked"}, "left_out": [], "extra_conf": {}, "note": "", "logical_date": null, "days": "", "scope": "missing_and_failed"}','[]',11,1,0,NULL,NULL,'2027-01-05 09:00:00.000000',NULL,NULL,NULL,'2027-01-04 22:47:42.768310',NULL);
CREATE TABLE dags (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	dag JSON NOT NULL, 
	gone_at DATETIME, 
	unannounced_since DATETIME, 
	UNIQUE (airflow, dag_id)
);
INSERT INTO "dags" VALUES(94,'default','recorded_backfilled','{"airflow": "default", "dag_id": "recorded_backfilled", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "At 00:00", "next_run_at": "2027-01-04T00:00:00Z", "next_logical_date": "2027-01-04T00:00:00Z", "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "0 0 * * *", "is_draining": false}',NULL,NULL);
INSERT INTO "dags" VALUES(95,'default','recorded_booked','{"airflow": "default", "dag_id": "recorded_booked", "description": "", "is_paused": false, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}',NULL,NULL);
INSERT INTO "dags" VALUES(96,'default','recorded_booked_guarded','{"airflow": "default", "dag_id": "recorded_booked_guarded", "description": "", "is_paused": false, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}',NULL,NULL);
INSERT INTO "dags" VALUES(97,'default','recorded_cards','{"airflow": "default", "dag_id": "recorded_cards", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}',NULL,NULL);
INSERT INTO "dags" VALUES(98,'default','recorded_cards_guarded','{"airflow": "default", "dag_id": "recorded_cards_guarded", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}',NULL,NULL);
INSERT INTO "dags" VALUES(99,'default','recorded_days','{"airflow": "default", "dag_id": "recorded_days", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}',NULL,NULL);
INSERT INTO "dags" VALUES(100,'default','recorded_failing','{"airflow": "default", "dag_id": "recorded_failing", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}',NULL,NULL);
INSERT INTO "dags" VALUES(101,'default','recorded_failing_guarded','{"airflow": "default", "dag_id": "recorded_failing_guarded", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}',NULL,NULL);
INSERT INTO "dags" VALUES(102,'default','recorded_held','{"airflow": "default", "dag_id": "recorded_held", "description": "", "is_paused": false, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}',NULL,NULL);
INSERT INTO "dags" VALUES(103,'default','recorded_owned','{"airflow": "default", "dag_id": "recorded_owned", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}',NULL,NULL);
INSERT INTO "dags" VALUES(104,'default','recorded_reruns','{"airflow": "default", "dag_id": "recorded_reruns", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}',NULL,NULL);
INSERT INTO "dags" VALUES(105,'default','recorded_reruns_guarded','{"airflow": "default", "dag_id": "recorded_reruns_guarded", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}',NULL,NULL);
CREATE TABLE drafts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	data JSON NOT NULL, 
	changed_at DATETIME NOT NULL, 
	UNIQUE ("key")
);
INSERT INTO "drafts" VALUES(22,'default','e5f748b4589e73f7:67cf0f40','U0JANEDOE','"gAAAAABrPBOLe55dSaqvtGKYTlw0kTGfByoI_uwrttnAuSQuvUPk13_h0udYVB0r4Jzlt0Hn1GAUklKWeyX_W6Csri4U9LCutcyUQUBAGCJ3R_MpPf0anVcXlHwBkrTydiDAxF8RRixhkV9g73v5YigSPUTpx_ToX20pIi_r-fC6jHAOPyOxq6Np_rqlckkQsvs-jzeymph2hFVmdeSXgviR-obiOtCgF0BBmgbuPYbAUf36z8-0bUQjZT4I_-uOjiRqGnvwQYNiSc9DXRdRmQ5bqzlGxuuh20AtKq_tCR1FKDH1S2-kw-56odKxp6wCNC6vZiTidpuKL0JaH9kQ1OrueeWdSSEAK_pBrX_GsF7zMaoGdVbsAzUOoWR-a_kevJutuyKWESUiJ_F94KULGGpX7OgYo510deTn9i_M_CUUXO8tVisoxe3Ah54AbneDbuAp2WXmKHbfArRBu7kEY03htXO76QBu81GS2zR3Trs9RpAlCmpCJte7FG9ea3cKAKWXlcGPyFwbokcmwqpLRYee15PIv521Vsf89vUX2JZo-IlGIBhH4PhZ1foD5yoBVAz5Bv9T42B1GcCL_wdPASRF4ZHTCKbhq1_gAUnvmib8JF8O4tWldec4d-TE3xacyAYUHuUS2dhi1MAWbyrjfNDHQy00n_PQsRrConwoypuJBZ03WoeSjlfJWiocrWorLOV1DSfyOQUrt_tKOYeeeB0b_SVdxzmcysFN2dt89varyNqkJfAMR94opdktbrK9IBY2fSi3oObwxUz7BOjOTGurRBmpd2kus7FLm58dZj29e3fErH_qhVHwpfAzY2bpWRDRALUt00yctCttBYInY3K34W6q6szkhLaxJ0eq_dB5kzgEb5mjc9SefeWhBPpma-xQutgnzeHzMQqCsJa0eCiWLUJQmNqFTya2ODaWHzyoTdBY4PoVD3gN8mnODouwWhHUtmy51y6FL8_jnEXyBIb7pZDygxHPwaq-3g5Jy3Yu__2t1zv3GMGd-gMejWih61DdhSGXdGZYsP9YfVoj3rPkwr3zWsSvUEfmRiGJg3Jx97IUu1ix-qUtySzFfTHe9GDLLZFBVBwMZ_NHSC4lVY-3DKVDp973-VG1ZyIEQeaxnJNEYR09AsG3xALYJJ9hdtLvXZrXaIOcg-mdQLpsxpDpfq0xFdQdE_we9jorsvwoyyt7kW-duWQuMsBpmZEjTIrFXjX5xtOsyOosRwfrr2QeY-z1DkXliRF2jDmR9IPMPnhGu0s-aRFkNkjCib9bTQyf369vq9L10nFnh61l4Rfp62Bu4SMZ1eFuZ2wKRBCGupivPlZSwgQaj8jhjbILLS7dN--K9_VCyxzm7yogRWuOyNqrwBs-8MJ7Lnr0KVX1-tHeFHfLTdqN9b3jd9BbooWP3BoQAaS8JewFGrso1lZN1F7MW4pSdfKppWaMzVydd_Apn9kVY-OnLxQ3LpOCrdC8u0uwCsy_4oFH83eEYJsTGlYXezbOcZgXwirCPUlynJGQx3BiFuV9drDQLYZmMxFqcHE5EGG2Mj_uCxQHBDdy6OoJ_-lJ2_zdrKrA6ihoBSdSemX7z_LpDq4JP7H1ueQ7aHdtvpDqB1ZyOFlaWuwvk1MLa94qKh-XKeGNuJV4vDDyTE2bjnQUB8K6HiBtGVbkWqH3fxHHw6M9yecSIfvgxkHulYJOEp8qUZHdMXz9tLBZ7nJ7uzSQC5QYKDUJFQhMUfvWw6jBMvlWS3MoGTddcOfS2pV-KdUVtW_VqfVxJ4PIZs4y7pM5qoRBPd12eKv6l9wwApIQenvIMkKw9IgQJamH5NQrtTZTMbQd3NUrQHA2GFsSjlaw90hzsMgGRi9lzWnFgr7kVXoL5rnHmUcANKVKRrbc9--5AMXUSx-4KAfOFb2XEyv8TP9J85g3pqvV1jNlV4gdVIXY_cIpj2N-gY9qiQA5qLmpDylNO6KHowBL6VhLHBzFl5z2Jv3z2G9zkoUMtuaagUo9xeNSe5qwcZpg-uTHfJ1DdUFwpC4sEVkoGofPP2T4DY9B2q1AZKpjxjQhG9Z--UXdoYlZVBfcoSnCYnMiEH9ZSJK6QKS189zNMoLqGC9KA5ET58MJg5XfhmQALUffcOBUZpggxF7eJPq7C9R3osDLBlFhY8tTCdjP8DmpvLskYDdhVC8v3EZAQwYaUXa4Fr5z5pEbXcASwNsbV0ISxe7f6G_ZjXSr_azqriiYkBfUkA3H9I2_EEXD_m3a2XBguWo5oIBUjK4tyyxXAYQkXi43UbmaGYPsvIJyU6u9-hy_HYV9ieX1Q-_4IDpPw4jwvGAQuwhOSvEVLhgo7kqqOeCm7-Vxei-_f4QJOGoWWXWEjFu3XWRgJaD8eQxtMFkqz7m6IbsQziu3CSzLnI0F5bGTMonNTuVTX7g1ZZpj_5rbMp09-HA7CQGcHoE__Egv"','2027-01-04 21:47:55.923939');
CREATE TABLE endings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	run_pk INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	seconds FLOAT, 
	failed JSON, 
	explanation TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	needs_alerts BOOLEAN NOT NULL, 
	due_at DATETIME, 
	leased_by TEXT, 
	lease_until DATETIME, 
	attempts INTEGER NOT NULL, cancelled_by_name TEXT DEFAULT '' NOT NULL, result TEXT DEFAULT '' NOT NULL, causes JSON DEFAULT '{}' NOT NULL, 
	UNIQUE (run_pk, number)
);
INSERT INTO "endings" VALUES(5,'default',9,1,'success','2027-01-04 21:47:06.344442',0.03,'{"first": [], "counts": {}}','','',0,NULL,NULL,NULL,1,'','succeeded','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(6,'default',11,1,'failed','2027-01-04 21:47:07.318895',NULL,'{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}','','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1,'','failed','{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(7,'default',12,1,'failed','2027-01-04 21:47:12.997429',NULL,'{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}','','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1,'','failed','{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(8,'default',13,1,'failed','2027-01-04 21:47:14.225935',NULL,'{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}','','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1,'','failed','{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(10,'default',15,1,'failed','2027-01-04 21:47:16.854642',NULL,'{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}','','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1,'','failed','{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(11,'default',16,1,'failed','2027-01-04 21:47:18.008420',NULL,'null','','',0,NULL,NULL,NULL,0,'','failed','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(12,'default',17,1,'failed','2027-01-04 21:47:18.312224',NULL,'null','','',0,NULL,NULL,NULL,0,'','failed','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(13,'default',18,1,'failed','2027-01-04 21:47:18.547969',NULL,'null','','',0,NULL,NULL,NULL,0,'','failed','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(14,'default',19,1,'failed','2027-01-04 21:47:18.867587',NULL,'{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}','','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1,'','failed','{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(15,'default',20,1,'failed','2027-01-04 21:47:19.362670',NULL,'{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}','','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1,'','failed','{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(16,'default',21,1,'failed','2027-01-04 21:47:25.429510',NULL,'{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}','','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1,'','failed','{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(17,'default',22,1,'failed','2027-01-04 21:47:28.884603',NULL,'{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}','','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1,'','failed','{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(18,'default',23,1,'failed','2027-01-04 21:47:30.173318',NULL,'null','','',0,NULL,NULL,NULL,0,'','failed','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(19,'default',24,1,'failed','2027-01-04 21:47:30.660879',NULL,'null','','',0,NULL,NULL,NULL,0,'','failed','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(20,'default',25,1,'failed','2027-01-04 21:47:31.009567',NULL,'null','','',0,NULL,NULL,NULL,0,'','failed','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(21,'default',26,1,'failed','2027-01-04 21:47:31.383778',NULL,'null','','',0,NULL,NULL,NULL,0,'','failed','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(22,'default',27,1,'failed','2027-01-04 21:47:31.738459',NULL,'{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}','','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1,'','failed','{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO "endings" VALUES(25,'default',35,1,'failed','2027-01-04 21:47:36.357890',NULL,'{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}','','The task left no log, so it may never have started.',0,NULL,NULL,NULL,1,'','failed','{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
CREATE TABLE "environments" (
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
INSERT INTO "environments" VALUES('default',NULL,NULL,3,'2027-01-04 21:48:00.833845','2027-01-04 21:48:00.918844','2027-01-04 21:47:57.179215','2027-01-04 21:47:36.619440',3.89561789999916086025e-01,NULL);
CREATE TABLE holds (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	maintenance_pk INTEGER NOT NULL, 
	paused_at DATETIME, 
	logged_at DATETIME, 
	ended_at DATETIME, 
	catch_up JSON
);
INSERT INTO "holds" VALUES(1,'default','recorded_held','held','',1,'2027-01-04 21:47:43.823223','2027-01-04 21:47:43.952273',NULL,'null');
CREATE TABLE incidents (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	event TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	subscriber_id TEXT NOT NULL, 
	mentions JSON NOT NULL, 
	count INTEGER NOT NULL, 
	run_pk INTEGER, 
	ending_pk INTEGER, 
	message_pk INTEGER, 
	opened_at DATETIME NOT NULL, 
	closed_at DATETIME, 
	phase TEXT DEFAULT 'open' NOT NULL, finding JSON DEFAULT '{}' NOT NULL, runs JSON DEFAULT '[]' NOT NULL, others_failed INTEGER DEFAULT '0' NOT NULL, is_held BOOLEAN DEFAULT 0 NOT NULL, needs_review BOOLEAN DEFAULT 0 NOT NULL, began_at DATETIME DEFAULT '2000-01-01 00:00:00' NOT NULL, failed_at DATETIME, storm_pk INTEGER, ownership JSON DEFAULT '{}' NOT NULL, still_stands BOOLEAN DEFAULT 0 NOT NULL, runbook TEXT);
INSERT INTO "incidents" VALUES(1,'default','C000000001','failure','recorded_owned','recorded_owned','U0JANEDOE','["U00SAMLEE"]',1,11,6,8,'2027-01-04 21:47:11.380753',NULL,'open','{"seconds": null, "usual_seconds": null, "due_at": null, "deadline": null, "since": null, "expected_at": null, "step": null, "zone": "UTC", "is_paused": false, "pause": null, "dags": 0, "text": "", "error": ""}','[{"run_pk": 11, "run_id": "test__b5c6d1c97d3b40398a1bba23a8919fda", "origin": "manual", "date": "2027-01-04T21:47:07.143867Z", "status": "failed", "at": "2027-01-04T21:47:07.318895Z", "endings": 1, "ending_pk": 6}]',0,0,0,'2027-01-04 21:47:07.318895','2027-01-04 21:47:07.318895',NULL,'{"owner_id": "U00SAMLEE", "owner_name": "sam.lee", "pinged_at": null, "escalated_to": [], "resolved_by": "", "note": ""}',0,'');
INSERT INTO "incidents" VALUES(2,'default','C000000001','failure','recorded_failing','recorded_failing','U0JANEDOE','[]',2,20,15,25,'2027-01-04 21:47:20.434328',NULL,'open','{"seconds": null, "usual_seconds": null, "due_at": null, "deadline": null, "since": null, "expected_at": null, "step": null, "zone": "UTC", "is_paused": false, "pause": null, "dags": 0, "text": "", "error": ""}','[{"run_pk": 19, "run_id": "test__10837abb9d66401ca036a6567506ddb2", "origin": "manual", "date": "2027-01-04T21:47:18.579883Z", "status": "failed", "at": "2027-01-04T21:47:18.867587Z", "endings": 1, "ending_pk": 14}, {"run_pk": 20, "run_id": "test__f798072906654a6e86d23b061a5ef51f", "origin": "manual", "date": "2027-01-04T21:47:18.924626Z", "status": "failed", "at": "2027-01-04T21:47:19.362670Z", "endings": 1, "ending_pk": 15}]',0,0,0,'2027-01-04 21:47:18.867587','2027-01-04 21:47:19.362670',NULL,'{"owner_id": "", "owner_name": "", "pinged_at": null, "escalated_to": [], "resolved_by": "", "note": ""}',0,'');
INSERT INTO "incidents" VALUES(3,'default','C000000001','failure','recorded_failing_guarded','recorded_failing_guarded','U0JANEDOE','[]',2,27,22,39,'2027-01-04 21:47:33.165478',NULL,'open','{"seconds": null, "usual_seconds": null, "due_at": null, "deadline": null, "since": null, "expected_at": null, "step": null, "zone": "UTC", "is_paused": false, "pause": null, "dags": 0, "text": "", "error": ""}','[{"run_pk": 26, "run_id": "test__7bdd55a51adf4c4bb0bb259b74ea64b0", "origin": "manual", "date": "2027-01-04T21:47:31.056545Z", "status": "failed", "at": "2027-01-04T21:47:31.383778Z", "endings": 1, "ending_pk": 21}, {"run_pk": 27, "run_id": "test__ab9490df15c34ceab8d5aa83a8e14581", "origin": "manual", "date": "2027-01-04T21:47:31.414554Z", "status": "failed", "at": "2027-01-04T21:47:31.738459Z", "endings": 1, "ending_pk": 22}]',0,0,0,'2027-01-04 21:47:31.383778','2027-01-04 21:47:31.738459',NULL,'{"owner_id": "", "owner_name": "", "pinged_at": null, "escalated_to": [], "resolved_by": "", "note": ""}',0,'');
CREATE TABLE lineages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	stage TEXT NOT NULL, 
	task_states TEXT NOT NULL, 
	root_key TEXT NOT NULL, 
	root_dag_id TEXT NOT NULL, 
	run_pk INTEGER, 
	last_run_pk INTEGER, 
	lineage JSON NOT NULL, 
	is_complete BOOLEAN NOT NULL, 
	is_urgent BOOLEAN NOT NULL, 
	due_at DATETIME, 
	read_at DATETIME, 
	changed_at DATETIME NOT NULL, 
	UNIQUE (airflow, dag_id, run_id)
);
INSERT INTO "lineages" VALUES(1,'default','recorded_owned','test__b5c6d1c97d3b40398a1bba23a8919fda','failed:1','','recorded_owned/test__b5c6d1c97d3b40398a1bba23a8919fda','recorded_owned',11,NULL,'{"chain": {"steps": [{"dag_id": "recorded_owned", "run_id": "test__b5c6d1c97d3b40398a1bba23a8919fda", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:47:07.318895Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}',1,0,'2027-01-04 21:48:06.677600','2027-01-04 21:47:56.686199','2027-01-04 21:47:13.781058');
INSERT INTO "lineages" VALUES(2,'default','recorded_cards','manual__jane.doe_2027-01-04T13:47:12.656778-0800','failed:1','80b74779af3c288b9d178c523c84a5b598c50a5f4391c28efd0b69518caa20a8','recorded_cards/manual__jane.doe_2027-01-04T13:47:12.656778-0800','recorded_cards',12,NULL,'{"chain": {"steps": [{"dag_id": "recorded_cards", "run_id": "manual__jane.doe_2027-01-04T13:47:12.656778-0800", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:47:12.997429Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}',1,0,NULL,'2027-01-04 21:47:14.208369','2027-01-04 21:47:23.126907');
INSERT INTO "lineages" VALUES(3,'default','recorded_cards','manual__jane.doe_2027-01-04T13:47:13.691652-0800','failed:1','80b74779af3c288b9d178c523c84a5b598c50a5f4391c28efd0b69518caa20a8','recorded_cards/manual__jane.doe_2027-01-04T13:47:13.691652-0800','recorded_cards',13,NULL,'{"chain": {"steps": [{"dag_id": "recorded_cards", "run_id": "manual__jane.doe_2027-01-04T13:47:13.691652-0800", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:47:14.225935Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}',1,0,NULL,'2027-01-04 21:47:23.698609','2027-01-04 21:47:33.396952');
INSERT INTO "lineages" VALUES(4,'default','recorded_cards','manual__jane.doe_2027-01-04T13:47:16.179990-0800','failed:1','80b74779af3c288b9d178c523c84a5b598c50a5f4391c28efd0b69518caa20a8','recorded_cards/manual__jane.doe_2027-01-04T13:47:16.179990-0800','recorded_cards',15,NULL,'{"chain": {"steps": [{"dag_id": "recorded_cards", "run_id": "manual__jane.doe_2027-01-04T13:47:16.179990-0800", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:47:16.854642Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}',1,0,NULL,'2027-01-04 21:47:36.229796','2027-01-04 21:47:34.963817');
INSERT INTO "lineages" VALUES(5,'default','recorded_failing','test__10837abb9d66401ca036a6567506ddb2','','','','',19,NULL,'{}',0,0,NULL,NULL,'2027-01-04 21:47:20.451318');
INSERT INTO "lineages" VALUES(6,'default','recorded_failing','test__f798072906654a6e86d23b061a5ef51f','failed:1','','recorded_failing/test__f798072906654a6e86d23b061a5ef51f','recorded_failing',20,NULL,'{"chain": {"steps": [{"dag_id": "recorded_failing", "run_id": "test__f798072906654a6e86d23b061a5ef51f", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:47:19.362670Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}',1,0,'2027-01-04 21:48:06.677458','2027-01-04 21:47:56.686199','2027-01-04 21:47:35.471796');
INSERT INTO "lineages" VALUES(7,'default','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:22.459225-0800','failed:1','80b74779af3c288b9d178c523c84a5b598c50a5f4391c28efd0b69518caa20a8','recorded_cards_guarded/manual__jane.doe_2027-01-04T13:47:22.459225-0800','recorded_cards_guarded',21,NULL,'{"chain": {"steps": [{"dag_id": "recorded_cards_guarded", "run_id": "manual__jane.doe_2027-01-04T13:47:22.459225-0800", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:47:25.429510Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}',1,0,NULL,'2027-01-04 21:47:36.229796','2027-01-04 21:47:36.688874');
INSERT INTO "lineages" VALUES(8,'default','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:28.135733-0800','failed:1','80b74779af3c288b9d178c523c84a5b598c50a5f4391c28efd0b69518caa20a8','recorded_cards_guarded/manual__jane.doe_2027-01-04T13:47:28.135733-0800','recorded_cards_guarded',22,NULL,'{"chain": {"steps": [{"dag_id": "recorded_cards_guarded", "run_id": "manual__jane.doe_2027-01-04T13:47:28.135733-0800", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:47:28.884603Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}',1,0,NULL,'2027-01-04 21:47:36.229796','2027-01-04 21:47:36.877636');
INSERT INTO "lineages" VALUES(9,'default','recorded_failing_guarded','test__ab9490df15c34ceab8d5aa83a8e14581','failed:1','','recorded_failing_guarded/test__ab9490df15c34ceab8d5aa83a8e14581','recorded_failing_guarded',27,NULL,'{"chain": {"steps": [{"dag_id": "recorded_failing_guarded", "run_id": "test__ab9490df15c34ceab8d5aa83a8e14581", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:47:31.738459Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}',1,0,'2027-01-04 21:48:06.677172','2027-01-04 21:47:56.686199','2027-01-04 21:47:37.120339');
CREATE TABLE maintenances (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	selector TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	user_name TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	timer_user_id TEXT NOT NULL, 
	resumed_by TEXT NOT NULL, 
	resumer_id TEXT NOT NULL, 
	until DATETIME, 
	resuming_since DATETIME, 
	log_read_at DATETIME, 
	finished_at DATETIME, 
	due_at DATETIME, 
	lease_until DATETIME, 
	is_unchecked BOOLEAN NOT NULL, 
	is_delayed BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	leased_by TEXT, 
	attempts INTEGER NOT NULL
);
INSERT INTO "maintenances" VALUES(1,'default','V000000030','','U0JANEDOE','jane.doe','C000000001','new warehouse','U0JANEDOE','','','2027-01-04 22:47:43.684257',NULL,'2027-01-04 21:47:44.113189',NULL,'2027-01-04 21:48:44.595057',NULL,0,0,'2027-01-04 21:47:43.685972',NULL,0);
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
	attempts INTEGER NOT NULL, awaits_root BOOLEAN DEFAULT 0 NOT NULL, 
	UNIQUE ("key")
);
INSERT INTO "messages" VALUES(1,'default','card:V000000006','card','C000000001','U0JANEDOE',NULL,8,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:04.461987','1799099224.478106','0b81331f574d27f20476ac2bdba653e60be73a6e066b90f2dbb8286db9a114fc',0,0,3,'2027-01-04 21:47:03.950028',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(2,'default','card:V000000007','card','C000000001','U0JANEDOE',NULL,9,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:05.405350','1799099225.439798','0172b60fac8a5c56b37ebb7b27e7693ed4dcd035a279b634481b96029c6dc40a',0,0,8,'2027-01-04 21:47:05.122236',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(3,'default','card:V000000008','card','C000000001','U0JANEDOE',NULL,10,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:06.284400','1799099226.300889','d376061dd65f1687ad05b5091a6ea0008820a8969b355dae006929fbf82ac181',0,1,9,'2027-01-04 21:47:05.933656','2027-01-04 21:48:04.250450',NULL,NULL,0,0);
INSERT INTO "messages" VALUES(4,'default','notice:2:1','notice','C000000001','U0JANEDOE',2,9,5,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:06.828089','1799099226.851136','882ed77c206efd7685fd815287e3f1b06761be06afc46a1ce296f66a27b00da8',0,0,0,'2027-01-04 21:47:06.748132',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(6,'','said:U0JANEDOE:1799099226.954318','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd14 `jane.doe` turned on alerts here for `recorded_owned`: failures and recoveries.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:07.063983','1799099227.100339','03e4e6470022e5864b48a2647a700b856677ddf88e2fe6120110ddbdd5ad033c',0,0,0,'2027-01-04 21:47:06.967743',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(7,'','said:U0JANEDOE:1799099227.1295','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\u270f\ufe0f `jane.doe` changed the alerts here for `recorded_owned`. They are now for `recorded_owned`: failures and recoveries.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:07.534027','1799099227.554707','45a7cc1e0f693594cc5bf59a1f907195f977409ce939e7d88b2ad5c9db5a9fb1',0,0,0,'2027-01-04 21:47:07.129770',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(8,'default','alert:1:1799099231.393249','alert','C000000001','U0JANEDOE',NULL,11,1,'{"followers": [], "ping": ["U00SAMLEE"], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:11.991960','1799099232.011922','e344ba9d10be4df159e8f5fbcb7c0ca64987a63e0a8d97224aef7fd64ca972fe',0,0,10,'2027-01-04 21:47:11.393576',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(9,'default','picture:8:6','picture','C000000001','U0JANEDOE',8,11,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:15.251401',NULL,'',1,0,0,'2027-01-04 21:47:11.402410',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(11,'default','said:1:1799099232.128268','note','C000000001','U0JANEDOE',8,11,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\ude4b `sam.lee` is on the alert about `recorded_owned`.", "detail": "", "alert_pk": 8, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:12.470206','1799099232.484802','1ac720f14440cbdccda812d1d468fc7432e89713036c730d221bb438eb767d10',0,0,0,'2027-01-04 21:47:12.128738',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(12,'default','card:V000000010','card','C000000001','U0JANEDOE',NULL,12,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:12.858198','1799099232.870446','94f34902b36065f1d1911b05cfdb09b679cecc67508ff7a9c6d81c5ce5250a9e',0,0,10,'2027-01-04 21:47:12.664760',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(13,'default','notice:12:1','notice','C000000001','U0JANEDOE',12,12,7,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:13.638929','1799099233.643195','46e21500d10fd36103930bc537b8e25ffac8a1f0aeb2d69df91b731b6a5a7771',0,0,5,'2027-01-04 21:47:13.438952',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(14,'default','picture:12:7','picture','C000000001','U0JANEDOE',12,12,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:19.974373',NULL,'',1,0,0,'2027-01-04 21:47:13.453791',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(16,'default','card:V000000011','card','C000000001','U0JANEDOE',NULL,13,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:14.131637','1799099234.135344','d55164776eecdf6a57e61019345152b494f5f786512183f7e766b8d745628090',0,0,10,'2027-01-04 21:47:13.697424',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(17,'default','notice:16:1','notice','C000000001','U0JANEDOE',16,13,8,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:15.241486','1799099235.253569','c82aa49dfeaabf1a72ae6348620fce46dcbc6549f3681bdf845ca59c8f30e636',0,0,5,'2027-01-04 21:47:14.832642',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(18,'default','picture:16:8','picture','C000000001','U0JANEDOE',16,13,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:20.236157',NULL,'',1,0,0,'2027-01-04 21:47:14.837010',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(20,'default','card:V000000013','card','C000000001','U0JANEDOE',NULL,15,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:16.754135','1799099236.762019','0fa030936655b6d50abc74934c312a933c660c4276fcfca5d013d099251df2f0',0,0,10,'2027-01-04 21:47:16.240990',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(21,'default','notice:20:1','notice','C000000001','U0JANEDOE',20,15,10,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:17.346349','1799099237.361882','512dc81b77c9e59c3b72d9711a0a2156c22329bf6b002b6770fe4cbe5af21dc1',0,0,5,'2027-01-04 21:47:17.121560',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(22,'default','picture:20:10','picture','C000000001','U0JANEDOE',20,15,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:23.112423',NULL,'',1,0,0,'2027-01-04 21:47:17.122047',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(24,'','said:U0JANEDOE:1799099237.437255','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd14 `jane.doe` turned on alerts here for `recorded_failing`: failures and recoveries.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:18.152740','1799099238.173090','1304e38ad522855290c6f2c116cac460beb57b11d288c3bec8d5667e2eaa5409',0,0,0,'2027-01-04 21:47:17.437479',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(25,'default','alert:2:1799099240.450427','alert','C000000001','U0JANEDOE',NULL,20,2,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:21.028570','1799099241.063912','9ab9fc7f207c475aae2ee515e8cad2653303293dbeba2f5d76dfd528b25359d6',0,0,15,'2027-01-04 21:47:20.450669',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(26,'default','picture:25:14','picture','C000000001','U0JANEDOE',25,19,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:28.722425',NULL,'',1,0,0,'2027-01-04 21:47:20.476754',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(27,'default','repeat:2:1799099241.194409','repeat','C000000001','U0JANEDOE',25,20,15,'{"followers": [], "ping": [], "earlier": [], "count": 2, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:22.293316','1799099242.372218','7ba557ebf2904fae5069381c9df7a02ff94bf3d4fab7ef4c3afb53d643fe040a',0,0,3,'2027-01-04 21:47:21.194709',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(28,'default','card:V000000016','card','C000000001','U0JANEDOE',NULL,21,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:22.726200','1799099242.756081','664a6d4f06145bc11b5ae7bab5c317dbc8a3d1aa533f95906840bb881b6d14fd',0,0,11,'2027-01-04 21:47:22.561193',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(30,'default','notice:28:1','notice','C000000001','U0JANEDOE',28,21,16,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:26.474330','1799099246.507249','12d9a7093c850151abe0edbc9afba1c4dcbeb60131a05398659999896003fe8f',0,0,5,'2027-01-04 21:47:25.966458',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(31,'default','picture:28:16','picture','C000000001','U0JANEDOE',28,21,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:31.450403',NULL,'',1,0,0,'2027-01-04 21:47:25.967419',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(33,'default','card:V000000018','card','C000000001','U0JANEDOE',NULL,22,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:28.264121','1799099248.287753','91c3cc172d702d21ca908147c693d145b17ebd0ab7249250f12a80e5f0eb8bdd',0,0,11,'2027-01-04 21:47:28.137532',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(35,'default','notice:33:1','notice','C000000001','U0JANEDOE',33,22,17,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:29.590291','1799099249.626803','1aa9292b703d13eb59562361e92817ea89baf65afa4e6da02a6905ce6f4f45cb',0,0,5,'2027-01-04 21:47:29.242890',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(36,'default','picture:33:17','picture','C000000001','U0JANEDOE',33,22,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:32.539610',NULL,'',1,0,0,'2027-01-04 21:47:29.243368',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(38,'','said:U0JANEDOE:1799099249.717941','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd14 `jane.doe` turned on alerts here for `recorded_failing_guarded`: failures and recoveries.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:29.974516','1799099250.021094','c0e270d6aaffc8a5d5b804ff5fb0cc6bd25d40e9e8f45adcf6cba8b26dfd023f',0,0,0,'2027-01-04 21:47:29.737598',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(39,'default','alert:3:1799099253.181028','alert','C000000001','U0JANEDOE',NULL,27,3,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:33.789495','1799099253.811826','f57c93cda3da1d8f35a87f5eea4bb25baae09e769d581c5f0b27d9ab9bdea192',0,0,8,'2027-01-04 21:47:33.181394',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(40,'default','picture:39:22','picture','C000000001','U0JANEDOE',39,27,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:35.054945',NULL,'',1,0,0,'2027-01-04 21:47:33.183400',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(41,'default','range:9518e5a585fe71b3','range','C000000001','U0JANEDOE',NULL,NULL,1,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:34.927654','1799099254.932851','9cf21616de1caa8a8858ba1a61e6a6d13c2ddbaf98a0ecb792ed2de08441f431',0,0,7,'2027-01-04 21:47:34.893841',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(42,'default','range:05c097c6a7f1a0b2','range','C000000001','U0JANEDOE',NULL,NULL,2,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:35.719769','1799099255.732532','168f5f08aede401f24836b2dbece96d2d676e4bcde98da435053581d2914c783',0,0,8,'2027-01-04 21:47:35.668403',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(43,'default','range:2:1799099255.66727:0:failure','note','C000000001','U0JANEDOE',42,NULL,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "<@U0JANEDOE> \u274c `recorded_days` failed for Sun 1 Jun 2025. The other days go on, and I will ping you at the end. Task `only` failed.", "detail": "The task left no log, so it may never have started.", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:42.052146','1799099262.081049','dbeefb07e0680ab6f444689d5ee68a65fa77f04ae6593150d2ae0f450b175caf',0,0,0,'2027-01-04 21:47:41.970598',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(45,'default','booking:11','booking','C000000001','U0JANEDOE',NULL,NULL,1,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": 11, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:42.838019','1799099262.849549','aa3f058ad1e3b6979a33cd7d36020481d704b011ca48d3e435c7aece5c20a144',0,0,0,'2027-01-04 21:47:42.769752',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(46,'default','approval:12','approval','C000000001','U0JANEDOE',NULL,NULL,12,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:43.382331','1799099263.424378','ab08cceb46367ac51b9b0eec859ab87eb3bb1500584df8d8e51cd68dda089f42',0,0,0,'2027-01-04 21:47:43.315314',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(48,'default','maintenance:1','maintenance','C000000001','U0JANEDOE',NULL,NULL,1,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:44.351741','1799099264.380372','f0a697c745e04bfd0217834de9b9a38a65a36bfbef9a49b751010de0058de97b',0,0,3,'2027-01-04 21:47:43.736098',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(49,'','said:U0JANEDOE:1799099264.497564','note','C000000001','U0JANEDOE',NULL,NULL,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\u270f\ufe0f `jane.doe` changed the alerts here for `recorded_failing`. They are now for `recorded_failing`: failures and recoveries, a digest at 19:47 (America/Los_Angeles) every day.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:44.601293','1799099264.616883','833666918c731c301b06548098eb0090171b5feded70dc3d0c0d48f0178f0ecc',0,0,0,'2027-01-04 21:47:44.497894',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(50,'','digest:2:2027-01-04 21:47:43.545836+00:00','digest','C000000001','U0JANEDOE',NULL,NULL,2,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": {"about": "recorded_failing", "zone": "America/Los_Angeles", "since": "2027-01-03T21:47:47.179336Z", "at": "2027-01-04T21:47:47.179336Z", "dags": 1, "entries": [{"dag": ["default", "recorded_failing"], "concern": "failed", "since": "2027-01-04T21:47:18.867587Z", "run_id": "test__f798072906654a6e86d23b061a5ef51f", "count": 2, "out_of": 0, "may_be_more": false, "seconds": null, "usual_seconds": null, "task_id": "", "is_marked": false, "taken_by": "", "owners": [], "pause": {"by": "", "is_in_airflow": false, "at": null, "reason": "", "until": null}, "chain": {"steps": [{"dag_id": "recorded_failing", "run_id": "test__f798072906654a6e86d23b061a5ef51f", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:47:19.362670Z", "reason": "", "reason_until": null, "cause": "The task left no log, so it may never have started.", "has": [], "lacks": null, "run_pk": 20, "endings": 1, "can_retry": true}], "is_cut": false}}], "left_out": {}, "unanswered": 0, "past_limit": 0, "lacks_list": false}, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:48.961259','1799099268.994262','fb2b0996152434496180349c45ca20be98f5280a0c867cb0da00610f16f2a9a2',0,0,0,'2027-01-04 21:47:48.884857',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(51,'default','approval:13','approval','C000000001','U0JANEDOE',NULL,NULL,13,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:51.375062','1799099271.412391','d54b669fef27f703992af90e8bde3a89c2800d0e94e2071469eb124f14a17358',0,0,0,'2027-01-04 21:47:51.302069',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(53,'default','card:25:U0JANEDOE:1799099252.259192','card','C000000001','U0JANEDOE',NULL,25,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:51.744622','1799099271.775370','9b4678086211c8b5254e38d7d66b46ab1d8b06ff90d7b0efed3ea637d955f3cb',0,0,0,'2027-01-04 21:47:51.602397',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(54,'default','approval:14','approval','C000000001','U0JANEDOE',53,25,14,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:51.838084','1799099271.864369','fff3c8ba02af07e6ff733c568a97f1738cbf7a09339ece1c554c6147ac43de27',0,0,0,'2027-01-04 21:47:51.626998',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(55,'default','approval:15','approval','C000000001','U0JANEDOE',28,21,15,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:52.460382','1799099272.472170','f7103646c46ddf104e9aea4dd610b9dc66ec1546ddef8339dd109d8e20ce5956',0,0,0,'2027-01-04 21:47:51.732558',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(56,'default','approval:16','approval','C000000001','U0JANEDOE',39,NULL,16,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:53.633780','1799099273.645204','6bb2619790817eac6673e696d4945abcfb9e3b0a3c3fd62165d9de00340769f2',0,0,0,'2027-01-04 21:47:51.769798',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(58,'default','approval:17','approval','C000000001','U0JANEDOE',33,22,17,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:54.529555','1799099274.539206','889eed7e48d2c8d62d419172cc291c9d8ea0e7524104b19965abc8274201609b',0,0,0,'2027-01-04 21:47:51.934312',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(60,'default','card:V000000037','card','C000000001','U0JANEDOE',NULL,39,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:55.455190','1799099275.466658','0e2743d2d7f8a2b26a659c47d673dfd57c1302c058108c6df7c9bae38608b6b0',0,0,0,'2027-01-04 21:47:52.533024',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(64,'default','range:00279ebf02000b77','range','C000000001','U0JANEDOE',NULL,NULL,3,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:58.543659','1799099278.555638','929accc177fe7c4f3a2d32862e47e7ee17c087870371ae1a287b2d2d57ddd8e2',0,0,8,'2027-01-04 21:47:58.422784','2027-01-04 21:48:04.657318',NULL,NULL,0,0);
INSERT INTO "messages" VALUES(65,'default','card:18:U0JANEDOE:1799099239.670385','card','C000000001','U0JANEDOE',NULL,18,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:58.783685','1799099278.806323','7088233640c1f0680b5ea4ae884fabcdbd9e94fb4eb7e0fca67f4997c0688eba',0,0,0,'2027-01-04 21:47:58.708675',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(66,'default','delayed:20','note','C000000001','U0JANEDOE',65,18,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd52 `jane.doe` asked to rerun every task of `recorded_reruns`, but Airflow is not answering. I will keep trying until <!date^1799099878^{date_short_pretty} at {time}|2027-01-04 21:57 UTC>.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:59.721474','1799099279.724632','145eb980b86c7fc70d46ebd9a29ba7831fb5ddeea8f8cce6688b6e25b1d28089',0,0,0,'2027-01-04 21:47:59.701717',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(67,'default','card:V000000045','card','C000000001','U0JANEDOE',NULL,42,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:47:59.989743','1799099279.996780','32a0aa8293a02acfd9b028244942e046c940455ab2e3ca453858d4001d7594ab',0,0,3,'2027-01-04 21:47:59.878157',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(68,'default','delayed:21','note','C000000001','U0JANEDOE',16,13,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd52 `jane.doe` asked to retry the failed tasks of `recorded_cards`, but Airflow is not answering. I will keep trying until <!date^1799099878^{date_short_pretty} at {time}|2027-01-04 21:57 UTC>.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:48:00.757581','1799099280.764494','af320432c3cd0c010dcd460dec9ac6583061d382fbcea739e8ab21dd5e7ee5c6',0,0,0,'2027-01-04 21:48:00.707106',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(69,'default','delayed:22','note','C000000001','U0JANEDOE',25,20,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd52 `jane.doe` asked to retry the failed runs of `recorded_failing`, but Airflow is not answering. I will keep trying until <!date^1799099878^{date_short_pretty} at {time}|2027-01-04 21:57 UTC>.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:48:01.740539','1799099281.745845','9e297f13e9326b080f90e1f38f87367d7f1570dc2a003913dc1d45018aff1543',0,0,0,'2027-01-04 21:48:00.782211',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(70,'default','delayed:23','note','C000000001','U0JANEDOE',20,15,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd52 `jane.doe` asked to change a task of `recorded_cards`, but Airflow is not answering. I will keep trying until <!date^1799099879^{date_short_pretty} at {time}|2027-01-04 21:57 UTC>.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:48:02.642500','1799099282.659188','ffff6d7c88b1722f65a1514565f101ca964cb25ee9bbe0ef73cf2bfc1bd004ab',0,0,0,'2027-01-04 21:48:00.896030',NULL,NULL,NULL,0,0);
INSERT INTO "messages" VALUES(71,'default','delayed:25','note','C000000001','U0JANEDOE',3,10,NULL,'{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd52 `jane.doe` asked to cancel `recorded_cards`, but Airflow is not answering. I will keep trying until <!date^1799099880^{date_short_pretty} at {time}|2027-01-04 21:58 UTC>.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}',NULL,'2027-01-04 21:48:03.752182','1799099283.757049','ce9ddc85df84dad354ef0d84a333f27d58e759b7586c172a533d6024a32e4685',0,0,0,'2027-01-04 21:48:00.914468',NULL,NULL,NULL,0,0);
CREATE TABLE mutes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	subscription_pk INTEGER, 
	user_id TEXT NOT NULL, 
	until DATETIME NOT NULL
);
CREATE TABLE next_run_followers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	channel TEXT, 
	since DATETIME NOT NULL
);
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
CREATE TABLE range_runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	range_pk INTEGER NOT NULL, 
	logical_date DATETIME NOT NULL, 
	slot JSON NOT NULL, 
	run_id TEXT NOT NULL, 
	step TEXT NOT NULL, 
	phase TEXT NOT NULL, 
	standing TEXT NOT NULL, 
	is_new BOOLEAN NOT NULL, 
	failed_task TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	mark_before DATETIME, 
	seconds FLOAT
);
INSERT INTO "range_runs" VALUES(1,'default',1,'2025-06-01 00:00:00.000000','{"logical_date": "2025-06-01T00:00:00Z", "start": "2025-06-01T00:00:00Z", "end": "2025-06-01T00:00:00Z", "fires_at_end": true}','backfill__2025-06-01T00:00:00+00:00','backfill','started','waiting',1,'','','',NULL,NULL);
INSERT INTO "range_runs" VALUES(2,'default',1,'2025-06-02 00:00:00.000000','{"logical_date": "2025-06-02T00:00:00Z", "start": "2025-06-02T00:00:00Z", "end": "2025-06-02T00:00:00Z", "fires_at_end": true}','backfill__2025-06-02T00:00:00+00:00','backfill','started','waiting',1,'','','',NULL,NULL);
INSERT INTO "range_runs" VALUES(3,'default',1,'2025-06-03 00:00:00.000000','{"logical_date": "2025-06-03T00:00:00Z", "start": "2025-06-03T00:00:00Z", "end": "2025-06-03T00:00:00Z", "fires_at_end": true}','backfill__2025-06-03T00:00:00+00:00','backfill','started','waiting',1,'','','',NULL,NULL);
INSERT INTO "range_runs" VALUES(4,'default',1,'2025-06-04 00:00:00.000000','{"logical_date": "2025-06-04T00:00:00Z", "start": "2025-06-04T00:00:00Z", "end": "2025-06-04T00:00:00Z", "fires_at_end": true}','backfill__2025-06-04T00:00:00+00:00','backfill','started','waiting',1,'','','',NULL,NULL);
INSERT INTO "range_runs" VALUES(5,'default',2,'2025-06-01 00:00:00.000000','{"logical_date": "2025-06-01T00:00:00Z", "start": null, "end": null, "fires_at_end": false}','manual__jane.doe_2027-01-04T13:47:35.653255-0800__for_2025-06-01T00:00:00','create','started','failed',1,'only','','The task left no log, so it may never have started.','2027-01-04 21:47:36.357890',NULL);
INSERT INTO "range_runs" VALUES(6,'default',2,'2025-06-02 00:00:00.000000','{"logical_date": "2025-06-02T00:00:00Z", "start": null, "end": null, "fires_at_end": false}','manual__jane.doe_2027-01-04T13:47:35.653255-0800__for_2025-06-02T00:00:00','create','started','waiting',1,'','','',NULL,NULL);
INSERT INTO "range_runs" VALUES(7,'default',2,'2025-06-03 00:00:00.000000','{"logical_date": "2025-06-03T00:00:00Z", "start": null, "end": null, "fires_at_end": false}','manual__jane.doe_2027-01-04T13:47:35.653255-0800__for_2025-06-03T00:00:00','create','started','waiting',1,'','','',NULL,NULL);
INSERT INTO "range_runs" VALUES(8,'default',2,'2025-06-04 00:00:00.000000','{"logical_date": "2025-06-04T00:00:00Z", "start": null, "end": null, "fires_at_end": false}','manual__jane.doe_2027-01-04T13:47:35.653255-0800__for_2025-06-04T00:00:00','create','planned','waiting',1,'','','',NULL,NULL);
INSERT INTO "range_runs" VALUES(9,'default',3,'2025-06-01 00:00:00.000000','{"logical_date": "2025-06-01T00:00:00Z", "start": null, "end": null, "fires_at_end": false}','day_1','clear','starting','waiting',0,'','','','2027-01-04 21:47:18.008420',NULL);
INSERT INTO "range_runs" VALUES(10,'default',3,'2025-06-02 00:00:00.000000','{"logical_date": "2025-06-02T00:00:00Z", "start": null, "end": null, "fires_at_end": false}','day_2','clear','planned','waiting',0,'','','','2027-01-04 21:47:18.312224',NULL);
CREATE TABLE ranges (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	span JSON NOT NULL, 
	choice JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	conf JSON NOT NULL, 
	sealed TEXT NOT NULL, 
	secret_names JSON NOT NULL, 
	note TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	needs_backfill BOOLEAN NOT NULL, 
	wants_run_id BOOLEAN NOT NULL, 
	depends_on_past BOOLEAN NOT NULL, 
	run_id_stem TEXT NOT NULL, 
	is_paused BOOLEAN NOT NULL, 
	is_cancelled BOOLEAN NOT NULL, 
	cancelled_by_name TEXT NOT NULL, 
	round INTEGER NOT NULL, 
	attempts INTEGER NOT NULL, 
	request_pk INTEGER, 
	user_id TEXT, 
	round_user_id TEXT, 
	backfill_id INTEGER, 
	backfill_before INTEGER, 
	usual_seconds FLOAT, 
	cancelled_by TEXT, 
	checked_at DATETIME, 
	finished_at DATETIME, 
	due_at DATETIME, 
	leased_by TEXT, 
	lease_until DATETIME
);
INSERT INTO "ranges" VALUES(1,'default','recorded_backfilled','["2025-06-01", "2025-06-04"]','{"scope": "missing_and_failed", "at_once": 2, "newest_first": false}','2027-01-04 21:47:34.890365','{}','','[]','Started from Slack by Jane Doe (U0JANEDOE).','',0,0,0,'manual__jane.doe_2027-01-04T13:47:34.861774-0800',0,0,'',0,0,9,'U0JANEDOE',NULL,2,0,NULL,NULL,'2027-01-04 21:47:52.638247',NULL,'2027-01-04 21:48:04.771953',NULL,NULL);
INSERT INTO "ranges" VALUES(2,'default','recorded_days','["2025-06-01", "2025-06-04"]','{"scope": "missing_and_failed", "at_once": 2, "newest_first": false}','2027-01-04 21:47:35.667270','{}','','[]','Started from Slack by Jane Doe (U0JANEDOE).','',0,0,0,'manual__jane.doe_2027-01-04T13:47:35.653255-0800',0,0,'',0,0,10,'U0JANEDOE',NULL,NULL,NULL,NULL,NULL,'2027-01-04 21:47:51.253485',NULL,'2027-01-04 21:48:04.779137',NULL,NULL);
INSERT INTO "ranges" VALUES(3,'default','recorded_reruns','["2025-06-01", "2025-06-02"]','{"scope": "missing_and_failed", "at_once": 2, "newest_first": false}','2027-01-04 21:47:58.403169','{}','','[]','Started from Slack by Jane Doe (U0JANEDOE).','Airflow answered with an error (HTTP 503). Try again in a minute. I will keep trying.',0,0,0,'manual__jane.doe_2027-01-04T13:47:58.376531-0800',0,0,'',0,4,19,'U0JANEDOE',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-04 21:48:06.693640',NULL,NULL);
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
INSERT INTO "requests" VALUES(1,'default','view:V000000006','trigger','done','recorded_cards',8,'U0JANEDOE','jane.doe','C000000001',1,'{}','[]',NULL,'2027-01-04 21:57:03.966368','2027-01-04 21:47:03.966366',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(2,'default','view:V000000007','trigger','done','recorded_cards',9,'U0JANEDOE','jane.doe','C000000001',2,'{}','[]',NULL,'2027-01-04 21:57:05.122717','2027-01-04 21:47:05.122715',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(3,'default','view:V000000008','trigger','done','recorded_cards',10,'U0JANEDOE','jane.doe','C000000001',3,'{}','[]',NULL,'2027-01-04 21:57:05.934249','2027-01-04 21:47:05.934247',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(4,'default','view:V000000010','trigger','done','recorded_cards',12,'U0JANEDOE','jane.doe','C000000001',12,'{}','[]',NULL,'2027-01-04 21:57:12.665447','2027-01-04 21:47:12.665445',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(5,'default','view:V000000011','trigger','done','recorded_cards',13,'U0JANEDOE','jane.doe','C000000001',16,'{}','[]',NULL,'2027-01-04 21:57:13.697959','2027-01-04 21:47:13.697957',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(6,'default','view:V000000013','trigger','done','recorded_cards',15,'U0JANEDOE','jane.doe','C000000001',20,'{}','[]',NULL,'2027-01-04 21:57:16.241534','2027-01-04 21:47:16.241532',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(7,'default','view:V000000016','trigger','done','recorded_cards_guarded',21,'U0JANEDOE','jane.doe','C000000001',28,'{}','[]','U00ADAOPS','2027-01-04 21:57:22.859380','2027-01-04 21:47:22.561717',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(8,'default','view:V000000018','trigger','done','recorded_cards_guarded',22,'U0JANEDOE','jane.doe','C000000001',33,'{}','[]','U00ADAOPS','2027-01-04 21:57:28.334832','2027-01-04 21:47:28.143703',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(9,'default','view:9518e5a585fe71b3','fill days','done','recorded_backfilled',NULL,'U0JANEDOE','jane.doe','C000000001',NULL,'{}','["For Sun 1 Jun 2025 to Wed 4 Jun 2025", "4 days missing (Sun 1 Jun 2025 to Wed 4 Jun 2025): will start.", "The DAG is paused, so nothing will run until someone unpauses it.", "2 at once, oldest first. No recent run has succeeded, so there is no telling how long it takes."]',NULL,'2027-01-04 21:57:34.872787','2027-01-04 21:47:34.872785',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(10,'default','view:05c097c6a7f1a0b2','fill days','done','recorded_days',NULL,'U0JANEDOE','jane.doe','C000000001',NULL,'{}','["For Sun 1 Jun 2025 to Wed 4 Jun 2025", "4 days missing (Sun 1 Jun 2025 to Wed 4 Jun 2025): will start.", "The DAG is paused, so nothing will run until someone unpauses it.", "2 at once, oldest first. No recent run has succeeded, so there is no telling how long it takes."]',NULL,'2027-01-04 21:57:35.654392','2027-01-04 21:47:35.654391',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(11,'default','view:V000000027','book','done','recorded_booked',NULL,'U0JANEDOE','jane.doe','C000000001',NULL,'{}','["label = \"booked\"", "When: Every day at 01:00 (America/Los_Angeles), with no end date", "First start: Tue 5 Jan at 01:00", "One approval covers all of its starts."]',NULL,'2027-01-04 21:57:42.717347','2027-01-04 21:47:42.717346',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(12,'default','view:V000000029','book','awaiting approval','recorded_booked_guarded',NULL,'U0JANEDOE','jane.doe','C000000001',NULL,'{"view_id": "V000000029", "booked": {"schedule": {"repeat": "daily", "zone": "America/Los_Angeles", "at": "01:00:00", "last_day": null, "weekdays": [], "day_of_month": null}, "values": {"label": "none"}, "left_out": [], "extra_conf": {}, "note": "", "logical_date": null, "days": "", "scope": "missing_and_failed"}, "first_start": "2027-01-05T09:00:00Z", "replaces": null, "approver_name": ""}','["label = \"none\"", "When: Every day at 01:00 (America/Los_Angeles), with no end date", "First start: Tue 5 Jan at 01:00", "One approval covers all of its starts."]',NULL,'2027-01-05 21:47:43.314727','2027-01-04 21:47:43.314733','2027-01-05 21:47:43.314727',NULL,NULL,0);
INSERT INTO "requests" VALUES(13,'default','view:ebef23ca9bd718d8','rerun days','awaiting approval','recorded_reruns_guarded',NULL,'U0JANEDOE','jane.doe','C000000001',NULL,'{"preview_id": "ebef23ca9bd718d8", "span": ["2025-06-01", "2025-06-02"], "conf": {}, "secret_names": [], "note": "", "wants_run_id": false, "unpauses": false, "work": [{"slot": {"logical_date": "2025-06-01T00:00:00Z", "start": null, "end": null, "fires_at_end": false}, "standing": "failed", "run": {"started_at": null, "ended_at": "2027-01-04T21:47:30.173318Z", "run_id": "day_1", "slot": {"logical_date": "2025-06-01T00:00:00Z", "start": "2025-06-01T00:00:00Z", "end": "2025-06-01T00:00:00Z", "fires_at_end": false}, "state": "failed", "run_type": "manual", "result": "failed"}}, {"slot": {"logical_date": "2025-06-02T00:00:00Z", "start": null, "end": null, "fires_at_end": false}, "standing": "failed", "run": {"started_at": null, "ended_at": "2027-01-04T21:47:30.660879Z", "run_id": "day_2", "slot": {"logical_date": "2025-06-02T00:00:00Z", "start": "2025-06-02T00:00:00Z", "end": "2025-06-02T00:00:00Z", "fires_at_end": false}, "state": "failed", "run_type": "manual", "result": "failed"}}], "choice": {"scope": "missing_and_failed", "at_once": 2, "newest_first": false}, "by_backfill": false, "needs_backfill": false, "depends_on_past": false, "usual_seconds": null, "run_id_stem": "manual__jane.doe_2027-01-04T13:47:51.285283-0800", "signature": "Started from Slack by Jane Doe (U0JANEDOE).", "previewed": ["For Sun 1 Jun 2025 to Mon 2 Jun 2025", "2 days failed (Sun 1 Jun 2025 to Mon 2 Jun 2025): will run again, every task.", "The DAG is paused, so nothing will run until someone unpauses it.", "2 at once, oldest first. No recent run has succeeded, so there is no telling how long it takes."], "clears_own_runs": false}','["For Sun 1 Jun 2025 to Mon 2 Jun 2025", "2 days failed (Sun 1 Jun 2025 to Mon 2 Jun 2025): will run again, every task.", "The DAG is paused, so nothing will run until someone unpauses it.", "2 at once, oldest first. No recent run has succeeded, so there is no telling how long it takes."]',NULL,'2027-01-05 21:47:51.293391','2027-01-04 21:47:51.293399','2027-01-05 21:47:51.293391',NULL,NULL,0);
INSERT INTO "requests" VALUES(14,'default','rerun:25:1','rerun','awaiting approval','recorded_reruns_guarded',25,'U0JANEDOE','jane.doe','C000000001',53,'{"mark": "2027-01-04T21:47:31.009567Z", "previewed": ["For Tue 3 Jun 2025", "Its run: failed. Every task will run again.", "The DAG is paused, so nothing will run until someone unpauses it.", "ds = 2025-06-03 \u00b7 logical date Tue 3 Jun 2025 00:00 UTC", "No recent run has succeeded, so there is no telling how long it takes."], "unpauses": false, "is_theirs": false}','["For Tue 3 Jun 2025", "Its run: failed. Every task will run again.", "The DAG is paused, so nothing will run until someone unpauses it.", "ds = 2025-06-03 \u00b7 logical date Tue 3 Jun 2025 00:00 UTC", "No recent run has succeeded, so there is no telling how long it takes."]',NULL,'2027-01-05 21:47:51.602982','2027-01-04 21:47:51.602988','2027-01-05 21:47:51.602982',NULL,NULL,0);
INSERT INTO "requests" VALUES(15,'default','retry:21:1','retry','awaiting approval','recorded_cards_guarded',21,'U0JANEDOE','jane.doe','C000000001',28,'{"mark": "failed|1799099245.42951"}','[]',NULL,'2027-01-05 21:47:51.731889','2027-01-04 21:47:51.731900','2027-01-05 21:47:51.731889',NULL,NULL,0);
INSERT INTO "requests" VALUES(16,'default','retry all:3:2:2','retry all','awaiting approval','recorded_failing_guarded',NULL,'U0JANEDOE','jane.doe','C000000001',39,'{"incident_pk": 3, "failed": [{"pk": 26, "run_id": "test__7bdd55a51adf4c4bb0bb259b74ea64b0", "mark": "failed|1799099251.383778"}, {"pk": 27, "run_id": "test__ab9490df15c34ceab8d5aa83a8e14581", "mark": "failed|1799099251.738459"}]}','["test__7bdd55a51adf4c4bb0bb259b74ea64b0", "test__ab9490df15c34ceab8d5aa83a8e14581"]',NULL,'2027-01-05 21:47:51.769201','2027-01-04 21:47:51.769209','2027-01-05 21:47:51.769201',NULL,NULL,0);
INSERT INTO "requests" VALUES(17,'default','change task:22:1mark_success:"only[-1]":failed:0','change task','awaiting approval','recorded_cards_guarded',22,'U0JANEDOE','jane.doe','C000000001',33,'{"plan": {"verb": "mark_success", "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "cleared": [], "will_run": [], "will_skip": [], "stay_blocked": []}, "reason": "Checked in the warehouse", "signature": "Marked as a success from Slack by Jane Doe (U0JANEDOE)."}','["Mark only as a success.", "No other task is rerun or skipped.", "Reason: Checked in the warehouse"]',NULL,'2027-01-05 21:47:51.933784','2027-01-04 21:47:51.933791','2027-01-05 21:47:51.933784',NULL,NULL,0);
INSERT INTO "requests" VALUES(18,'default','view:V000000037','trigger','awaiting approval','recorded_cards_guarded',39,'U0JANEDOE','jane.doe','C000000001',60,'{"conf": {"label": "trigger"}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait", "view_id": "V000000037", "run_id": "manual__jane.doe_2027-01-04T13:47:52.500118-0800", "logical_date": null, "interval": null, "secret_names": [], "may_have_twin": false}','[]',NULL,'2027-01-05 21:47:52.544498','2027-01-04 21:47:52.544512','2027-01-05 21:47:52.544498',NULL,NULL,0);
INSERT INTO "requests" VALUES(19,'default','view:00279ebf02000b77','rerun days','done','recorded_reruns',NULL,'U0JANEDOE','jane.doe','C000000001',NULL,'{}','["For Sun 1 Jun 2025 to Mon 2 Jun 2025", "2 days failed (Sun 1 Jun 2025 to Mon 2 Jun 2025): will run again, every task.", "The DAG is paused, so nothing will run until someone unpauses it.", "2 at once, oldest first. No recent run has succeeded, so there is no telling how long it takes."]',NULL,'2027-01-04 21:57:58.377735','2027-01-04 21:47:58.377733',NULL,NULL,NULL,1);
INSERT INTO "requests" VALUES(20,'default','rerun:18:1','rerun','pending','recorded_reruns',18,'U0JANEDOE','jane.doe','C000000001',65,'{"mark": "2027-01-04T21:47:18.547969Z", "previewed": ["For Tue 3 Jun 2025", "Its run: failed. Every task will run again.", "The DAG is paused, so nothing will run until someone unpauses it.", "ds = 2025-06-03 \u00b7 logical date Tue 3 Jun 2025 00:00 UTC", "No recent run has succeeded, so there is no telling how long it takes."], "unpauses": false, "is_theirs": false}','["For Tue 3 Jun 2025", "Its run: failed. Every task will run again.", "The DAG is paused, so nothing will run until someone unpauses it.", "ds = 2025-06-03 \u00b7 logical date Tue 3 Jun 2025 00:00 UTC", "No recent run has succeeded, so there is no telling how long it takes."]',NULL,'2027-01-04 21:57:58.716199','2027-01-04 21:47:58.716196','2027-01-04 21:48:06.976075',NULL,NULL,4);
INSERT INTO "requests" VALUES(21,'default','retry:13:1','retry','pending','recorded_cards',13,'U0JANEDOE','jane.doe','C000000001',16,'{"mark": "failed|1799099234.225935"}','[]',NULL,'2027-01-04 21:57:58.767253','2027-01-04 21:47:58.767251','2027-01-04 21:48:03.935980',NULL,NULL,3);
INSERT INTO "requests" VALUES(22,'default','retry all:2:2:2','retry all','pending','recorded_failing',NULL,'U0JANEDOE','jane.doe','C000000001',25,'{"incident_pk": 2, "failed": [{"pk": 19, "run_id": "test__10837abb9d66401ca036a6567506ddb2", "mark": "failed|1799099238.867587"}, {"pk": 20, "run_id": "test__f798072906654a6e86d23b061a5ef51f", "mark": "failed|1799099239.36267"}]}','["test__10837abb9d66401ca036a6567506ddb2", "test__f798072906654a6e86d23b061a5ef51f"]',NULL,'2027-01-04 21:57:58.789950','2027-01-04 21:47:58.789949','2027-01-04 21:48:04.590273',NULL,NULL,3);
INSERT INTO "requests" VALUES(23,'default','change task:15:1mark_success:"only[-1]":failed:0','change task','pending','recorded_cards',15,'U0JANEDOE','jane.doe','C000000001',20,'{"plan": {"verb": "mark_success", "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "cleared": [], "will_run": [], "will_skip": [], "stay_blocked": []}, "reason": "Checked in the warehouse", "signature": "Marked as a success from Slack by Jane Doe (U0JANEDOE)."}','["Mark only as a success.", "No other task is rerun or skipped.", "Reason: Checked in the warehouse"]',NULL,'2027-01-04 21:57:59.040074','2027-01-04 21:47:59.040071','2027-01-04 21:48:04.509551',NULL,NULL,3);
INSERT INTO "requests" VALUES(24,'default','view:V000000045','trigger','pending','recorded_cards',42,'U0JANEDOE','jane.doe','C000000001',67,'{"conf": {"label": "trigger"}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait", "view_id": "V000000045", "run_id": "manual__jane.doe_2027-01-04T13:47:59.874744-0800", "logical_date": null, "interval": null, "secret_names": [], "may_have_twin": false}','[]',NULL,'2027-01-04 21:57:59.878709','2027-01-04 21:47:59.878707','2027-01-04 21:48:04.024943',NULL,NULL,3);
INSERT INTO "requests" VALUES(25,'default','cancel:10:0','cancel','pending','recorded_cards',10,'U0JANEDOE','jane.doe','C000000001',3,'{}','[]',NULL,'2027-01-04 21:58:00.010902','2027-01-04 21:48:00.010900','2027-01-04 21:48:04.310791',NULL,NULL,3);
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
	created_at DATETIME NOT NULL, result TEXT, cancel TEXT DEFAULT '' NOT NULL, cancelled_by_name TEXT DEFAULT '' NOT NULL, is_judged BOOLEAN DEFAULT 0 NOT NULL, is_resumed BOOLEAN DEFAULT 0 NOT NULL, task_marks JSON DEFAULT '[]' NOT NULL, failing JSON DEFAULT '{}' NOT NULL, causes JSON DEFAULT '{}' NOT NULL, 
	UNIQUE (airflow, dag_id, run_id)
);
INSERT INTO "runs" VALUES(8,'default','recorded_cards','manual__jane.doe_2027-01-04T13:47:03.941650-0800','queued','manual','2027-01-04 21:47:03.333062','2027-01-04 21:47:04.127746',NULL,NULL,'jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "live"}','[]',0,'{"counts": {}, "at_work": [], "waiting": "The DAG is paused, so this run waits until someone unpauses it.", "waiting_until": null, "usual_seconds": null}','[]','[]','',0,'','2027-01-04 21:48:06.853878','2027-01-04 21:47:04.310475','2027-01-04 21:47:03.947632',NULL,'','',0,0,'[]','{}','{}');
INSERT INTO "runs" VALUES(9,'default','recorded_cards','manual__jane.doe_2027-01-04T13:47:05.110558-0800','success','manual','2027-01-04 21:47:04.502996','2027-01-04 21:47:05.208893','2027-01-04 21:47:06.314442','2027-01-04 21:47:06.344442','jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "succeeded"}','[]',0,'{"counts": {"success": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'success|1799099226.314442','2027-01-04 21:47:07.674098','2027-01-04 21:47:06.711161','2027-01-04 21:47:05.121417','succeeded','','',1,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(10,'default','recorded_cards','manual__jane.doe_2027-01-04T13:47:05.931874-0800','queued','manual','2027-01-04 21:47:05.309484','2027-01-04 21:47:06.031790',NULL,NULL,'jane.doe','U0JANEDOE',NULL,'U0JANEDOE',1,'{"label": "cancel"}','[]',0,'{"counts": {}, "at_work": [], "waiting": "The DAG is paused, so this run waits until someone unpauses it.", "waiting_until": null, "usual_seconds": null}','[]','[]','',0,'','2027-01-04 21:48:04.469837','2027-01-04 21:47:06.127211','2027-01-04 21:47:05.932951',NULL,'sent','jane.doe',0,0,'[]','{}','{}');
INSERT INTO "runs" VALUES(11,'default','recorded_owned','test__b5c6d1c97d3b40398a1bba23a8919fda','failed','manual','2027-01-04 21:47:07.143867','2027-01-04 21:47:07.159873',NULL,'2027-01-04 21:47:07.318895','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099227.318895',NULL,'2027-01-04 21:47:10.881177','2027-01-04 21:47:10.853403','failed','','',1,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(12,'default','recorded_cards','manual__jane.doe_2027-01-04T13:47:12.656778-0800','failed','manual','2027-01-04 21:47:12.007979','2027-01-04 21:47:12.736022',NULL,'2027-01-04 21:47:12.997429','jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "failed"}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099232.997429','2027-01-04 21:47:12.775882','2027-01-04 21:47:13.433607','2027-01-04 21:47:12.660286','failed','','',1,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(13,'default','recorded_cards','manual__jane.doe_2027-01-04T13:47:13.691652-0800','failed','manual','2027-01-04 21:47:13.049847','2027-01-04 21:47:13.783298',NULL,'2027-01-04 21:47:14.225935','jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "retry"}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099234.225935','2027-01-04 21:47:13.950319','2027-01-04 21:47:14.806649','2027-01-04 21:47:13.696549','failed','','',1,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(15,'default','recorded_cards','manual__jane.doe_2027-01-04T13:47:16.179990-0800','failed','manual','2027-01-04 21:47:15.650864','2027-01-04 21:47:16.379734',NULL,'2027-01-04 21:47:16.854642','jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "change task"}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099236.854642','2027-01-04 21:47:16.581013','2027-01-04 21:47:17.089760','2027-01-04 21:47:16.240005','failed','','',1,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(16,'default','recorded_reruns','day_1','failed','manual','2025-06-01 00:00:00.000000','2027-01-04 21:47:17.621481',NULL,'2027-01-04 21:47:18.008420','admin',NULL,NULL,NULL,0,NULL,'[]',0,'{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099238.00842',NULL,'2027-01-04 21:47:19.614028','2027-01-04 21:47:19.586771','failed','','',0,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(17,'default','recorded_reruns','day_2','failed','manual','2025-06-02 00:00:00.000000','2027-01-04 21:47:18.112249',NULL,'2027-01-04 21:47:18.312224','admin',NULL,NULL,NULL,0,NULL,'[]',0,'{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099238.312224',NULL,'2027-01-04 21:47:19.668390','2027-01-04 21:47:19.642208','failed','','',0,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(18,'default','recorded_reruns','day_3','failed','manual','2025-06-03 00:00:00.000000','2027-01-04 21:47:18.370444',NULL,'2027-01-04 21:47:18.547969','admin',NULL,NULL,NULL,1,'{}','[]',0,'{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099238.547969','2027-01-04 21:47:58.708064','2027-01-04 21:47:19.704744','2027-01-04 21:47:19.670385','failed','','',0,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(19,'default','recorded_failing','test__10837abb9d66401ca036a6567506ddb2','failed','manual','2027-01-04 21:47:18.579883','2027-01-04 21:47:18.624976',NULL,'2027-01-04 21:47:18.867587','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099238.867587',NULL,'2027-01-04 21:47:19.774316','2027-01-04 21:47:19.747133','failed','','',1,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(20,'default','recorded_failing','test__f798072906654a6e86d23b061a5ef51f','failed','manual','2027-01-04 21:47:18.924626','2027-01-04 21:47:18.984344',NULL,'2027-01-04 21:47:19.362670','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099239.36267',NULL,'2027-01-04 21:47:20.058355','2027-01-04 21:47:20.055791','failed','','',1,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(21,'default','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:22.459225-0800','failed','manual','2027-01-04 21:47:22.781705','2027-01-04 21:47:23.179071',NULL,'2027-01-04 21:47:25.429510','jane.doe','U0JANEDOE','U00ADAOPS',NULL,1,'{"label": "retry"}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099245.42951','2027-01-04 21:47:23.456974','2027-01-04 21:47:25.929594','2027-01-04 21:47:22.560484','failed','','',1,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(22,'default','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:28.135733-0800','failed','manual','2027-01-04 21:47:28.105266','2027-01-04 21:47:28.472637',NULL,'2027-01-04 21:47:28.884603','jane.doe','U0JANEDOE','U00ADAOPS',NULL,1,'{"label": "change task"}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099248.884603','2027-01-04 21:47:28.630049','2027-01-04 21:47:29.223241','2027-01-04 21:47:28.136838','failed','','',1,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(23,'default','recorded_reruns_guarded','day_1','failed','manual','2025-06-01 00:00:00.000000','2027-01-04 21:47:29.812447',NULL,'2027-01-04 21:47:30.173318','admin',NULL,NULL,NULL,0,NULL,'[]',0,'{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099250.173318',NULL,'2027-01-04 21:47:32.237028','2027-01-04 21:47:32.224244','failed','','',0,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(24,'default','recorded_reruns_guarded','day_2','failed','manual','2025-06-02 00:00:00.000000','2027-01-04 21:47:30.429462',NULL,'2027-01-04 21:47:30.660879','admin',NULL,NULL,NULL,0,NULL,'[]',0,'{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099250.660879',NULL,'2027-01-04 21:47:32.252140','2027-01-04 21:47:32.239309','failed','','',0,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(25,'default','recorded_reruns_guarded','day_3','failed','manual','2025-06-03 00:00:00.000000','2027-01-04 21:47:30.744423',NULL,'2027-01-04 21:47:31.009567','admin',NULL,NULL,NULL,1,'{}','[]',0,'{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099251.009567','2027-01-04 21:47:51.601495','2027-01-04 21:47:32.261506','2027-01-04 21:47:32.259192','failed','','',0,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(26,'default','recorded_failing_guarded','test__7bdd55a51adf4c4bb0bb259b74ea64b0','failed','manual','2027-01-04 21:47:31.056545','2027-01-04 21:47:31.107707',NULL,'2027-01-04 21:47:31.383778','admin',NULL,NULL,NULL,0,NULL,'[]',0,'{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099251.383778',NULL,'2027-01-04 21:47:32.265197','2027-01-04 21:47:32.263547','failed','','',0,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(27,'default','recorded_failing_guarded','test__ab9490df15c34ceab8d5aa83a8e14581','failed','manual','2027-01-04 21:47:31.414554','2027-01-04 21:47:31.463003',NULL,'2027-01-04 21:47:31.738459','admin',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099251.738459',NULL,'2027-01-04 21:47:32.271846','2027-01-04 21:47:32.269532','failed','','',1,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(31,'default','recorded_backfilled','backfill__2025-06-01T00:00:00+00:00','queued','backfill','2025-06-01 00:00:00.000000','2025-06-01 00:00:00.000000',NULL,NULL,'admin',NULL,NULL,NULL,0,NULL,'[]',0,'{}','[]','[]','',0,'',NULL,'2027-01-04 21:47:35.425349','2027-01-04 21:47:35.425356',NULL,'','',0,0,'[]','{}','{}');
INSERT INTO "runs" VALUES(32,'default','recorded_backfilled','backfill__2025-06-02T00:00:00+00:00','queued','backfill','2025-06-02 00:00:00.000000','2025-06-02 00:00:00.000000',NULL,NULL,'admin',NULL,NULL,NULL,0,NULL,'[]',0,'{}','[]','[]','',0,'',NULL,'2027-01-04 21:47:35.429507','2027-01-04 21:47:35.429513',NULL,'','',0,0,'[]','{}','{}');
INSERT INTO "runs" VALUES(33,'default','recorded_backfilled','backfill__2025-06-03T00:00:00+00:00','queued','backfill','2025-06-03 00:00:00.000000','2025-06-03 00:00:00.000000',NULL,NULL,'admin',NULL,NULL,NULL,0,NULL,'[]',0,'{}','[]','[]','',0,'',NULL,'2027-01-04 21:47:35.430469','2027-01-04 21:47:35.430473',NULL,'','',0,0,'[]','{}','{}');
INSERT INTO "runs" VALUES(34,'default','recorded_backfilled','backfill__2025-06-04T00:00:00+00:00','queued','backfill','2025-06-04 00:00:00.000000','2025-06-04 00:00:00.000000',NULL,NULL,'admin',NULL,NULL,NULL,0,NULL,'[]',0,'{}','[]','[]','',0,'',NULL,'2027-01-04 21:47:35.431290','2027-01-04 21:47:35.431294',NULL,'','',0,0,'[]','{}','{}');
INSERT INTO "runs" VALUES(35,'default','recorded_days','manual__jane.doe_2027-01-04T13:47:35.653255-0800__for_2025-06-01T00:00:00','failed','manual','2025-06-01 00:00:00.000000','2027-01-04 21:47:35.768679',NULL,'2027-01-04 21:47:36.357890','jane.doe',NULL,NULL,NULL,0,'{}','[]',0,'{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}','[]','[]','',1,'failed|1799099256.35789',NULL,'2027-01-04 21:47:40.402149','2027-01-04 21:47:35.916723','failed','','',1,0,'[]','{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}','{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO "runs" VALUES(36,'default','recorded_days','manual__jane.doe_2027-01-04T13:47:35.653255-0800__for_2025-06-02T00:00:00','queued','manual','2025-06-02 00:00:00.000000','2027-01-04 21:47:35.992326',NULL,NULL,'jane.doe',NULL,NULL,NULL,0,NULL,'[]',0,'{}','[]','[]','',0,'',NULL,'2027-01-04 21:47:36.086513','2027-01-04 21:47:36.086519',NULL,'','',0,0,'[]','{}','{}');
INSERT INTO "runs" VALUES(37,'default','recorded_days','manual__jane.doe_2027-01-04T13:47:35.653255-0800__for_2025-06-03T00:00:00','queued','manual','2025-06-03 00:00:00.000000','2027-01-04 21:47:41.771662',NULL,NULL,'jane.doe',NULL,NULL,NULL,0,NULL,'[]',0,'{}','[]','[]','',0,'',NULL,'2027-01-04 21:47:41.898377','2027-01-04 21:47:41.898387',NULL,'','',0,0,'[]','{}','{}');
INSERT INTO "runs" VALUES(39,'default','recorded_cards_guarded','manual__jane.doe_2027-01-04T13:47:52.500118-0800','awaiting_approval','manual',NULL,NULL,NULL,NULL,'jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "trigger"}','[]',0,'{}','[]','[]','',0,'',NULL,'2027-01-04 21:47:52.506622','2027-01-04 21:47:52.506624',NULL,'','',0,0,'[]','{}','{}');
INSERT INTO "runs" VALUES(42,'default','recorded_cards','manual__jane.doe_2027-01-04T13:47:59.874744-0800','requested','manual',NULL,NULL,NULL,NULL,'jane.doe','U0JANEDOE',NULL,NULL,1,'{"label": "trigger"}','[]',0,'{}','[]','[]','Airflow answered with an error (HTTP 503). Try again in a minute. I will keep trying for 10 min.',0,'',NULL,'2027-01-04 21:47:59.877272','2027-01-04 21:47:59.877274',NULL,'','',0,0,'[]','{}','{}');
CREATE TABLE subscriptions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	selector JSON NOT NULL, 
	options JSON NOT NULL, 
	since DATETIME NOT NULL
, maker_id TEXT DEFAULT '' NOT NULL, rights JSON, digest_due_at DATETIME, digest_sent_at DATETIME);
INSERT INTO "subscriptions" VALUES(1,'default','C000000001','U0JANEDOE','["dag", "recorded_owned", "default"]','{"events": ["failure"], "mentions": ["U00SAMLEE"], "slow_minutes": null, "late_minutes": 10, "deadline": null, "stale_hours": null, "escalate_to": [], "escalate_minutes": 15, "digest": null, "digest_days": [0, 1, 2, 3, 4, 5, 6], "zone": "America/Los_Angeles"}','2027-01-04 21:47:06.893286','U0JANEDOE','{"scopes": [{"dags": [], "tags": [], "airflows": []}, {"dags": [], "tags": [], "airflows": []}], "groups": ["S0DATATEAM"], "is_member": true, "is_active": true, "is_cut": false}',NULL,NULL);
INSERT INTO "subscriptions" VALUES(2,'default','C000000001','U0JANEDOE','["dag", "recorded_failing", "default"]','{"events": ["failure"], "mentions": [], "slow_minutes": null, "late_minutes": 10, "deadline": null, "stale_hours": null, "escalate_to": [], "escalate_minutes": 15, "digest": "19:47:00", "digest_days": [0, 1, 2, 3, 4, 5, 6], "zone": "America/Los_Angeles"}','2027-01-04 21:47:17.415626','U0JANEDOE','{"scopes": [{"dags": [], "tags": [], "airflows": []}, {"dags": [], "tags": [], "airflows": []}], "groups": ["S0DATATEAM"], "is_member": true, "is_active": true, "is_cut": false}','2027-01-05 03:47:00.000000','2027-01-04 21:47:47.179336');
INSERT INTO "subscriptions" VALUES(3,'default','C000000001','U0JANEDOE','["dag", "recorded_failing_guarded", "default"]','{"events": ["failure"], "mentions": [], "slow_minutes": null, "late_minutes": 10, "deadline": null, "stale_hours": null, "escalate_to": [], "escalate_minutes": 15, "digest": null, "digest_days": [0, 1, 2, 3, 4, 5, 6], "zone": "America/Los_Angeles"}','2027-01-04 21:47:29.716454','U0JANEDOE','{"scopes": [{"dags": [], "tags": [], "airflows": []}, {"dags": [], "tags": [], "airflows": []}], "groups": ["S0DATATEAM"], "is_member": true, "is_active": true, "is_cut": false}',NULL,NULL);
CREATE TABLE task_failures (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	airflow TEXT NOT NULL, 
	run_pk INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	ending_number INTEGER NOT NULL, 
	task JSON NOT NULL, 
	standing TEXT NOT NULL, 
	map_label TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	has_log BOOLEAN NOT NULL, 
	is_told BOOLEAN NOT NULL, 
	needs_alerts BOOLEAN NOT NULL, 
	due_at DATETIME, 
	leased_by TEXT, 
	lease_until DATETIME, 
	attempts INTEGER NOT NULL, 
	UNIQUE (run_pk, "key")
);
INSERT INTO "task_failures" VALUES(1,'default',11,'only||0',1,'{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}','failed','','The task left no log, so it may never have started.',0,0,0,NULL,NULL,NULL,1);
INSERT INTO "task_failures" VALUES(2,'default',12,'only||0',1,'{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}','failed','','The task left no log, so it may never have started.',0,0,0,NULL,NULL,NULL,1);
INSERT INTO "task_failures" VALUES(3,'default',13,'only||0',1,'{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}','failed','','The task left no log, so it may never have started.',0,0,0,NULL,NULL,NULL,1);
INSERT INTO "task_failures" VALUES(4,'default',15,'only||0',1,'{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}','failed','','The task left no log, so it may never have started.',0,0,0,NULL,NULL,NULL,1);
INSERT INTO "task_failures" VALUES(5,'default',19,'only||0',1,'{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}','failed','','The task left no log, so it may never have started.',0,0,0,NULL,NULL,NULL,1);
INSERT INTO "task_failures" VALUES(6,'default',20,'only||0',1,'{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}','failed','','The task left no log, so it may never have started.',0,0,0,NULL,NULL,NULL,1);
INSERT INTO "task_failures" VALUES(7,'default',21,'only||0',1,'{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}','failed','','The task left no log, so it may never have started.',0,0,0,NULL,NULL,NULL,1);
INSERT INTO "task_failures" VALUES(8,'default',22,'only||0',1,'{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}','failed','','The task left no log, so it may never have started.',0,0,0,NULL,NULL,NULL,1);
INSERT INTO "task_failures" VALUES(9,'default',27,'only||0',1,'{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}','failed','','The task left no log, so it may never have started.',0,0,0,NULL,NULL,NULL,1);
INSERT INTO "task_failures" VALUES(10,'default',35,'only||0',1,'{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}','failed','','The task left no log, so it may never have started.',0,0,0,NULL,NULL,NULL,1);
CREATE INDEX ix_audit_at ON audit (at);
CREATE INDEX ix_dags_unannounced_since ON dags (unannounced_since);
CREATE INDEX ix_endings_due_at ON endings (due_at);
CREATE INDEX ix_endings_needs_alerts ON endings (needs_alerts);
CREATE INDEX ix_incidents_closed_at ON incidents (closed_at);
CREATE INDEX ix_incidents_message_pk ON incidents (message_pk);
CREATE INDEX ix_incidents_opened_at ON incidents (opened_at);
CREATE INDEX ix_incidents_run_pk ON incidents (run_pk);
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
CREATE INDEX ix_runs_owner_id ON runs (owner_id);
CREATE INDEX ix_incidents_needs_review ON incidents (needs_review);
CREATE INDEX ix_incidents_storm_pk ON incidents (storm_pk);
CREATE INDEX ix_task_failures_needs_alerts ON task_failures (needs_alerts);
CREATE INDEX ix_task_failures_due_at ON task_failures (due_at);
CREATE INDEX ix_ranges_due_at ON ranges (due_at);
CREATE INDEX ix_ranges_finished_at ON ranges (finished_at);
CREATE INDEX ix_range_runs_run ON range_runs (range_pk, run_id);
CREATE INDEX ix_lineages_last_run_pk ON lineages (last_run_pk);
CREATE INDEX ix_lineages_run_pk ON lineages (run_pk);
CREATE INDEX ix_bookings_due_at ON bookings (due_at);
CREATE INDEX ix_bookings_user_id ON bookings (user_id);
CREATE INDEX ix_bookings_dag_id ON bookings (dag_id);
CREATE INDEX ix_maintenances_due_at ON maintenances (due_at);
CREATE INDEX ix_holds_maintenance_pk ON holds (maintenance_pk);
CREATE INDEX ix_holds_ended_at ON holds (ended_at);
CREATE INDEX ix_incidents_still_stands ON incidents (still_stands);
CREATE INDEX ix_subscriptions_digest_due_at ON subscriptions (digest_due_at);
CREATE INDEX ix_runs_state ON runs (state, airflow, ended_at);
CREATE INDEX ix_runs_run_id ON runs (run_id, airflow, dag_id);
CREATE INDEX ix_runs_dag_state ON runs (dag_id, airflow, state, changed_at);
CREATE INDEX ix_runs_dag_end ON runs (state, dag_id, airflow, ended_at);
CREATE INDEX ix_runs_dag_date ON runs (dag_id, airflow, logical_date);
CREATE INDEX ix_runs_dag_start ON runs (dag_id, airflow, coalesce(started_at, due_at, created_at));
CREATE INDEX ix_runs_type ON runs (run_type, dag_id, airflow, due_at);
CREATE INDEX ix_requests_outcome ON requests (outcome);
CREATE INDEX ix_incidents_subject ON incidents (subject, closed_at);
CREATE INDEX ix_lineages_due ON lineages (airflow, due_at);
CREATE INDEX ix_audit_dag ON audit (dag_id, action);
CREATE INDEX ix_runs_followed ON runs (airflow, changed_at) WHERE followed = 1;
CREATE INDEX ix_messages_awaits_root ON messages (airflow) WHERE awaits_root = 1;
CREATE INDEX ix_messages_storms ON messages (channel) WHERE kind = 'storm';
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',44);
INSERT INTO "sqlite_sequence" VALUES('endings',31);
INSERT INTO "sqlite_sequence" VALUES('dags',111);
INSERT INTO "sqlite_sequence" VALUES('drafts',27);
INSERT INTO "sqlite_sequence" VALUES('messages',71);
INSERT INTO "sqlite_sequence" VALUES('audit',47);
INSERT INTO "sqlite_sequence" VALUES('requests',25);
INSERT INTO "sqlite_sequence" VALUES('subscriptions',3);
INSERT INTO "sqlite_sequence" VALUES('incidents',3);
INSERT INTO "sqlite_sequence" VALUES('lineages',9);
INSERT INTO "sqlite_sequence" VALUES('task_failures',10);
INSERT INTO "sqlite_sequence" VALUES('ranges',3);
INSERT INTO "sqlite_sequence" VALUES('range_runs',10);
INSERT INTO "sqlite_sequence" VALUES('bookings',1);
INSERT INTO "sqlite_sequence" VALUES('maintenances',1);
INSERT INTO "sqlite_sequence" VALUES('holds',1);
COMMIT;
