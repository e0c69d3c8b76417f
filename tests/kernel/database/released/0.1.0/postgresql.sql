CREATE FUNCTION public.audit_refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RAISE 'the audit trail is append-only'; END $$;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.audit (
    id integer NOT NULL,
    airflow text NOT NULL,
    at timestamp without time zone NOT NULL,
    user_id text NOT NULL,
    user_name text NOT NULL,
    channel text NOT NULL,
    action text NOT NULL,
    dag_id text NOT NULL,
    run_id text NOT NULL,
    result text NOT NULL,
    detail text NOT NULL
);
CREATE SEQUENCE public.audit_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_id_seq OWNED BY public.audit.id;
CREATE TABLE public.dags (
    id integer NOT NULL,
    airflow text NOT NULL,
    dag_id text NOT NULL,
    dag json NOT NULL,
    gone_at timestamp without time zone,
    unannounced_since timestamp without time zone
);
CREATE SEQUENCE public.dags_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.dags_id_seq OWNED BY public.dags.id;
CREATE TABLE public.drafts (
    id integer NOT NULL,
    airflow text NOT NULL,
    key text NOT NULL,
    user_id text NOT NULL,
    data json NOT NULL,
    changed_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.drafts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.drafts_id_seq OWNED BY public.drafts.id;
CREATE TABLE public.endings (
    id integer NOT NULL,
    airflow text NOT NULL,
    run_pk integer NOT NULL,
    number integer NOT NULL,
    state text NOT NULL,
    at timestamp without time zone NOT NULL,
    seconds double precision,
    cancelled_by text,
    failed json,
    explanation text NOT NULL,
    cause text NOT NULL,
    needs_alerts boolean NOT NULL,
    due_at timestamp without time zone,
    leased_by text,
    lease_until timestamp without time zone,
    attempts integer NOT NULL
);
CREATE SEQUENCE public.endings_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.endings_id_seq OWNED BY public.endings.id;
CREATE TABLE public.incidents (
    id integer NOT NULL,
    airflow text NOT NULL,
    channel text NOT NULL,
    event text NOT NULL,
    subject text NOT NULL,
    dag_id text NOT NULL,
    summary text NOT NULL,
    error text NOT NULL,
    subscriber_id text NOT NULL,
    mentions json NOT NULL,
    count integer NOT NULL,
    run_pk integer,
    ending_pk integer,
    anchor_pk integer,
    anchor_due_at timestamp without time zone,
    message_pk integer,
    opened_at timestamp without time zone NOT NULL,
    closed_at timestamp without time zone,
    is_dropped boolean NOT NULL
);
CREATE SEQUENCE public.incidents_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.incidents_id_seq OWNED BY public.incidents.id;
CREATE TABLE public.messages (
    id integer NOT NULL,
    airflow text NOT NULL,
    key text NOT NULL,
    kind text NOT NULL,
    channel text NOT NULL,
    user_id text,
    parent_pk integer,
    run_pk integer,
    subject_pk integer,
    data json NOT NULL,
    diverted_from text,
    sending_since timestamp without time zone,
    ts text,
    digest text NOT NULL,
    is_gone boolean NOT NULL,
    is_urgent boolean NOT NULL,
    revision integer NOT NULL,
    created_at timestamp without time zone NOT NULL,
    due_at timestamp without time zone,
    leased_by text,
    lease_until timestamp without time zone,
    attempts integer NOT NULL
);
CREATE SEQUENCE public.messages_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.messages_id_seq OWNED BY public.messages.id;
CREATE TABLE public.mutes (
    id integer NOT NULL,
    airflow text NOT NULL,
    channel text NOT NULL,
    dag_id text NOT NULL,
    subscription_pk integer,
    user_id text NOT NULL,
    until timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.mutes_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.mutes_id_seq OWNED BY public.mutes.id;
CREATE TABLE public.questions (
    id integer NOT NULL,
    airflow text NOT NULL,
    run_pk integer NOT NULL,
    key text NOT NULL,
    question json NOT NULL,
    is_open boolean NOT NULL,
    answered_by text,
    only_in_airflow boolean NOT NULL
);
CREATE SEQUENCE public.questions_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.questions_id_seq OWNED BY public.questions.id;
CREATE TABLE public.requests (
    id integer NOT NULL,
    airflow text NOT NULL,
    key text NOT NULL,
    action text NOT NULL,
    outcome text NOT NULL,
    dag_id text NOT NULL,
    run_pk integer,
    user_id text NOT NULL,
    user_name text NOT NULL,
    channel text NOT NULL,
    thread_pk integer,
    payload json NOT NULL,
    terms json NOT NULL,
    decided_by text,
    expires_at timestamp without time zone NOT NULL,
    created_at timestamp without time zone NOT NULL,
    due_at timestamp without time zone,
    leased_by text,
    lease_until timestamp without time zone,
    attempts integer NOT NULL
);
CREATE SEQUENCE public.requests_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.requests_id_seq OWNED BY public.requests.id;
CREATE TABLE public.runs (
    id integer NOT NULL,
    airflow text NOT NULL,
    dag_id text NOT NULL,
    run_id text NOT NULL,
    state text NOT NULL,
    run_type text NOT NULL,
    logical_date timestamp without time zone,
    due_at timestamp without time zone,
    started_at timestamp without time zone,
    ended_at timestamp without time zone,
    triggered_by text NOT NULL,
    owner_id text,
    approver_id text,
    cancelled_by text,
    followed boolean NOT NULL,
    conf json,
    secret_names json NOT NULL,
    dated boolean NOT NULL,
    progress json NOT NULL,
    links json NOT NULL,
    published json NOT NULL,
    problem text NOT NULL,
    endings integer NOT NULL,
    ending_mark text NOT NULL,
    refresh_at timestamp without time zone,
    changed_at timestamp without time zone NOT NULL,
    created_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.runs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.runs_id_seq OWNED BY public.runs.id;
CREATE TABLE public.sites (
    airflow text NOT NULL,
    leased_by text,
    lease_until timestamp without time zone,
    major integer,
    cursor timestamp without time zone,
    ended_read_at timestamp without time zone,
    active_read_at timestamp without time zone,
    dags_read_at timestamp without time zone,
    dags_read_seconds double precision NOT NULL,
    down_since timestamp without time zone
);
CREATE TABLE public.subscriptions (
    id integer NOT NULL,
    airflow text NOT NULL,
    channel text NOT NULL,
    user_id text NOT NULL,
    selector json NOT NULL,
    wishes json NOT NULL,
    since timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.subscriptions_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.subscriptions_id_seq OWNED BY public.subscriptions.id;
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.dags ALTER COLUMN id SET DEFAULT nextval('public.dags_id_seq'::regclass);
ALTER TABLE ONLY public.drafts ALTER COLUMN id SET DEFAULT nextval('public.drafts_id_seq'::regclass);
ALTER TABLE ONLY public.endings ALTER COLUMN id SET DEFAULT nextval('public.endings_id_seq'::regclass);
ALTER TABLE ONLY public.incidents ALTER COLUMN id SET DEFAULT nextval('public.incidents_id_seq'::regclass);
ALTER TABLE ONLY public.messages ALTER COLUMN id SET DEFAULT nextval('public.messages_id_seq'::regclass);
ALTER TABLE ONLY public.mutes ALTER COLUMN id SET DEFAULT nextval('public.mutes_id_seq'::regclass);
ALTER TABLE ONLY public.questions ALTER COLUMN id SET DEFAULT nextval('public.questions_id_seq'::regclass);
ALTER TABLE ONLY public.requests ALTER COLUMN id SET DEFAULT nextval('public.requests_id_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN id SET DEFAULT nextval('public.runs_id_seq'::regclass);
ALTER TABLE ONLY public.subscriptions ALTER COLUMN id SET DEFAULT nextval('public.subscriptions_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('1');
INSERT INTO public.audit VALUES (1, '', '2027-01-04 05:39:17.179062', 'U0JANEDOE', 'jane.doe', 'C000000001', 'subscribe', 'released_f*', '', 'done', 'failure');
INSERT INTO public.audit VALUES (2, '', '2027-01-04 05:39:17.217058', 'U0JANEDOE', 'jane.doe', 'C000000001', 'change subscription', 'released_f*', '', 'done', 'failure, import_error, new_dag');
INSERT INTO public.audit VALUES (3, 'default', '2027-01-04 05:39:17.237017', 'U0JANEDOE', 'jane.doe', 'C000000001', 'subscribe', 'released_recovered', '', 'done', 'failure');
INSERT INTO public.audit VALUES (4, 'default', '2027-01-04 05:39:17.267992', 'U0JANEDOE', 'jane.doe', 'C000000001', 'change subscription', 'released_recovered', '', 'done', 'failure, success');
INSERT INTO public.audit VALUES (5, 'default', '2027-01-04 05:39:17.286914', 'U0JANEDOE', 'jane.doe', 'C000000001', 'subscribe', 'released_slow', '', 'done', 'failure');
INSERT INTO public.audit VALUES (6, 'default', '2027-01-04 05:39:17.31775', 'U0JANEDOE', 'jane.doe', 'C000000001', 'change subscription', 'released_slow', '', 'done', 'slow');
INSERT INTO public.audit VALUES (7, 'default', '2027-01-04 05:39:17.331122', 'U0JANEDOE', 'jane.doe', 'C000000001', 'subscribe', 'released_muted', '', 'done', 'failure');
INSERT INTO public.audit VALUES (8, '', '2027-01-04 05:39:17.342672', 'U0JANEDOE', 'jane.doe', 'C000000003', 'subscribe', 'released_storm_*', '', 'done', 'failure');
INSERT INTO public.audit VALUES (9, 'default', '2027-01-04 05:39:17.356925', 'U0JANEDOE', 'jane.doe', 'D0JANEDOE0SANDBOT', 'subscribe', 'released_muted', '', 'done', 'failure');
INSERT INTO public.audit VALUES (10, 'default', '2027-01-04 05:39:17.398985', 'U0JANEDOE', 'jane.doe', 'D0JANEDOE0SANDBOT', 'mute', 'released_muted', '', 'done', 'until 2027-01-11 05:39 UTC');
INSERT INTO public.audit VALUES (11, 'default', '2027-01-04 05:39:24.362606', 'U0JANEDOE', 'jane.doe', 'C000000001', 'mute', 'released_muted', '', 'done', 'until 2027-01-05 05:39 UTC');
INSERT INTO public.audit VALUES (12, 'default', '2027-01-04 05:39:37.357002', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_question', 'manual__jane.doe_2027-01-03T21:39:37.349805-0800', 'requested', '');
INSERT INTO public.audit VALUES (13, 'default', '2027-01-04 05:39:37.415935', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_question', 'manual__jane.doe_2027-01-03T21:39:37.349805-0800', 'done', '');
INSERT INTO public.audit VALUES (14, 'default', '2027-01-04 05:39:37.564982', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:37.555866-0800', 'requested', '');
INSERT INTO public.audit VALUES (15, 'default', '2027-01-04 05:39:37.621257', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:37.555866-0800', 'done', '');
INSERT INTO public.audit VALUES (16, 'default', '2027-01-04 05:39:37.872202', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:37.867825-0800', 'requested', '');
INSERT INTO public.audit VALUES (17, 'default', '2027-01-04 05:39:37.99146', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:37.867825-0800', 'done', '');
INSERT INTO public.audit VALUES (18, 'default', '2027-01-04 05:39:38.536093', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:38.531344-0800', 'requested', '');
INSERT INTO public.audit VALUES (19, 'default', '2027-01-04 05:39:38.633752', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:38.531344-0800', 'done', '');
INSERT INTO public.audit VALUES (20, 'default', '2027-01-04 05:39:39.527158', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:39.522787-0800', 'requested', '');
INSERT INTO public.audit VALUES (21, 'default', '2027-01-04 05:39:39.573767', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:39.522787-0800', 'done', '');
INSERT INTO public.audit VALUES (22, 'default', '2027-01-04 05:39:41.557724', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:41.553195-0800', 'requested', '');
INSERT INTO public.audit VALUES (23, 'default', '2027-01-04 05:39:41.610423', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:41.553195-0800', 'done', '');
INSERT INTO public.audit VALUES (24, 'default', '2027-01-04 05:39:42.50997', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:42.506048-0800', 'requested', '');
INSERT INTO public.audit VALUES (25, 'default', '2027-01-04 05:39:42.558426', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:42.506048-0800', 'done', '');
INSERT INTO public.audit VALUES (26, 'default', '2027-01-04 05:39:43.546461', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:43.534072-0800', 'requested', '');
INSERT INTO public.audit VALUES (27, 'default', '2027-01-04 05:39:43.64364', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:43.534072-0800', 'done', '');
INSERT INTO public.audit VALUES (28, 'default', '2027-01-04 05:39:44.41569', 'U00SAMLEE', 'sam.lee', 'C000000001', 'notify me', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:37.555866-0800', 'done', '');
INSERT INTO public.audit VALUES (29, 'default', '2027-01-04 05:39:44.435488', 'U0JANEDOE', 'jane.doe', 'C000000001', 'cancel', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:39.522787-0800', 'requested', '');
INSERT INTO public.audit VALUES (30, 'default', '2027-01-04 05:39:44.608537', 'U0JANEDOE', 'jane.doe', 'C000000001', 'cancel', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:39.522787-0800', 'done', '');
INSERT INTO public.audit VALUES (31, 'default', '2027-01-04 05:39:50.80552', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:50.797106-0800', 'awaiting approval', '');
INSERT INTO public.audit VALUES (32, 'default', '2027-01-04 05:39:51.687941', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:51.683477-0800', 'awaiting approval', '');
INSERT INTO public.audit VALUES (33, 'default', '2027-01-04 05:39:52.647983', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:52.642461-0800', 'awaiting approval', '');
INSERT INTO public.audit VALUES (34, 'default', '2027-01-04 05:39:53.577104', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:53.571996-0800', 'awaiting approval', '');
INSERT INTO public.audit VALUES (35, 'default', '2027-01-04 05:39:54.494015', 'U00ADAOPS', 'ada.ops', 'C000000001', 'reject', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:51.683477-0800', 'done', 'trigger');
INSERT INTO public.audit VALUES (36, 'default', '2027-01-04 05:39:54.497411', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:51.683477-0800', 'rejected', 'Ada Ops rejected it.');
INSERT INTO public.audit VALUES (37, 'default', '2027-01-04 05:39:54.545903', 'U00ADAOPS', 'ada.ops', 'C000000001', 'approve', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:52.642461-0800', 'done', 'trigger');
INSERT INTO public.audit VALUES (38, 'default', '2027-01-04 05:39:54.641818', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:52.642461-0800', 'done', '');
INSERT INTO public.audit VALUES (39, 'default', '2027-01-04 05:39:55.286654', 'U0JANEDOE', 'jane.doe', 'C000000001', 'retry', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:52.642461-0800', 'awaiting approval', '');
INSERT INTO public.audit VALUES (40, 'default', '2027-01-04 05:39:57.492546', 'U00SAMLEE', 'sam.lee', 'C000000001', 'cancel', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:37.555866-0800', 'refused', 'You need the “operate” right for released_cards. Ask whoever runs dagbot for it.');
INSERT INTO public.audit VALUES (41, 'default', '2027-01-04 05:39:57.560751', 'U0JANEDOE', 'jane.doe', 'C000000001', 'cancel', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:37.867825-0800', 'requested', '');
INSERT INTO public.audit VALUES (42, 'default', '2027-01-04 05:39:57.598015', 'U0JANEDOE', 'jane.doe', 'C000000001', 'retry', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:38.531344-0800', 'requested', '');
INSERT INTO public.audit VALUES (43, 'default', '2027-01-04 05:39:58.149853', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:58.131694-0800', 'requested', '');
INSERT INTO public.audit VALUES (44, 'default', '2027-01-04 05:40:01.487462', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'released_cards', 'manual__jane.doe_2027-01-03T21:40:01.433562-0800', 'requested', '');
INSERT INTO public.dags VALUES (94, 'default', 'released_cards', '{"airflow": "default", "dag_id": "released_cards", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (95, 'default', 'released_failing', '{"airflow": "default", "dag_id": "released_failing", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (96, 'default', 'released_guarded', '{"airflow": "default", "dag_id": "released_guarded", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (97, 'default', 'released_muted', '{"airflow": "default", "dag_id": "released_muted", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (98, 'default', 'released_question', '{"airflow": "default", "dag_id": "released_question", "description": "", "is_paused": false, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (99, 'default', 'released_recovered', '{"airflow": "default", "dag_id": "released_recovered", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (100, 'default', 'released_slow', '{"airflow": "default", "dag_id": "released_slow", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (101, 'default', 'released_storm_0', '{"airflow": "default", "dag_id": "released_storm_0", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (102, 'default', 'released_storm_1', '{"airflow": "default", "dag_id": "released_storm_1", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (103, 'default', 'released_storm_2', '{"airflow": "default", "dag_id": "released_storm_2", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (104, 'default', 'released_storm_3', '{"airflow": "default", "dag_id": "released_storm_3", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (105, 'default', 'released_storm_4', '{"airflow": "default", "dag_id": "released_storm_4", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/released.py"}', NULL, NULL);
INSERT INTO public.dags VALUES (110, 'default', 'released_file', '{"airflow": "default", "dag_id": "released_file", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": true, "file": "added/released_file.py"}', NULL, NULL);
INSERT INTO public.drafts VALUES (14, 'default', '511caa3b5279b584:ce76d8d9', 'U0JANEDOE', '{"form_id": "511caa3b5279b584", "version": "ce76d8d9", "dag": ["default", "released_cards", "", true, [], ["airflow"], "", null, null, 16, false, "added/released.py"], "fields": [{"name": "(run) paused", "label": "This DAG is paused", "json_schema": {"enum": ["wait", "unpause", "drain"]}, "types": ["string"], "usual_control": "radio", "choices": [["\"wait\"", "wait", "Keep it paused", "The run waits until someone unpauses the DAG."], ["\"unpause\"", "unpause", "Unpause it", "Also starts 3 waiting runs."], ["\"drain\"", "drain", "Run now, but keep it paused", "Also starts 3 waiting runs."]], "control": "radio", "start": "wait", "shown": "\"wait\"", "untouched": "start", "revision": 1}, {"name": "label", "label": "label", "types": ["string"], "blank": "null", "start": "draft", "shown": "draft", "untouched": "start", "revision": 2}, {"name": "db_pass", "label": "db_pass", "types": ["string"], "blank": "null", "start": "", "untouched": "start", "revision": 1}, {"name": "fernet_key", "label": "fernet_key", "types": ["string"], "blank": "null", "start": "", "untouched": "start", "revision": 1}, {"name": "dsn", "label": "dsn", "types": ["string"], "blank": "null", "start": "postgres://bob:pw@db/x", "shown": "postgres://bob:pw@db/x", "untouched": "start", "revision": 2}], "signature": "68b658a5aa62900b73ee", "page": [0, 5, 1, 1]}', '2027-01-04 05:40:00.749018');
INSERT INTO public.endings VALUES (1, 'default', 1, 1, 'failed', '2027-01-04 05:39:17.465764', NULL, NULL, '{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}', 'Someone marked the run as failed in Airflow.', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (3, 'default', 3, 1, 'failed', '2027-01-04 05:39:17.560014', NULL, NULL, '{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}', 'Someone marked the run as failed in Airflow.', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (14, 'default', 19, 1, 'failed', '2027-01-04 05:39:44.510714', NULL, NULL, '{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}', 'Someone marked the run as failed in Airflow.', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (2, 'default', 2, 1, 'failed', '2027-01-04 05:39:17.512366', NULL, NULL, '{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}', 'Someone marked the run as failed in Airflow.', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (5, 'default', 5, 1, 'success', '2027-01-04 05:39:24.631677', NULL, NULL, 'null', '', '', false, NULL, NULL, NULL, 0);
INSERT INTO public.endings VALUES (4, 'default', 4, 1, 'failed', '2027-01-04 05:39:24.540086', NULL, NULL, '{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}', 'Someone marked the run as failed in Airflow.', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (15, 'default', 21, 1, 'not_started', '2027-01-04 05:39:54.499417', NULL, NULL, NULL, '', '', false, NULL, NULL, NULL, 0);
INSERT INTO public.endings VALUES (10, 'default', 11, 1, 'failed', '2027-01-04 05:39:24.985375', 0, NULL, 'null', '', '', false, NULL, NULL, NULL, 0);
INSERT INTO public.endings VALUES (6, 'default', 7, 1, 'failed', '2027-01-04 05:39:24.985375', 0, NULL, '{"first": [], "counts": {}}', 'No task failed, so the run was probably marked as failed in Airflow.', '', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (7, 'default', 8, 1, 'failed', '2027-01-04 05:39:24.985375', 0, NULL, '{"first": [], "counts": {}}', 'No task failed, so the run was probably marked as failed in Airflow.', '', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (8, 'default', 9, 1, 'failed', '2027-01-04 05:39:24.985375', 0, NULL, '{"first": [], "counts": {}}', 'No task failed, so the run was probably marked as failed in Airflow.', '', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (13, 'default', 15, 1, 'failed', '2027-01-04 05:39:44.554785', NULL, NULL, '{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}', 'Someone marked the run as failed in Airflow.', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (9, 'default', 10, 1, 'failed', '2027-01-04 05:39:24.985375', 0, NULL, '{"first": [], "counts": {}}', 'No task failed, so the run was probably marked as failed in Airflow.', '', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (17, 'default', 17, 1, 'success', '2027-01-04 05:40:00.861696', NULL, NULL, '{"first": [], "counts": {}}', '', '', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (11, 'default', 16, 1, 'cancelled', '2027-01-04 05:39:44.529048', NULL, 'U0JANEDOE', '{"first": [], "counts": {}}', '', '', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (12, 'default', 18, 1, 'success', '2027-01-04 05:39:44.461602', NULL, NULL, '{"first": [], "counts": {}}', '', '', false, NULL, NULL, NULL, 1);
INSERT INTO public.endings VALUES (16, 'default', 22, 1, 'failed', '2027-01-04 05:39:54.746276', NULL, NULL, '{"first": [{"task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "started_at": null, "ended_at": null, "retry_at": null, "region": null}], "counts": {"only": 1}}', 'Someone marked the run as failed in Airflow.', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1);
INSERT INTO public.incidents VALUES (3, 'default', 'C000000001', 'failure', 'released_muted', 'released_muted', '', '', 'U0JANEDOE', '[]', 1, 3, 3, NULL, NULL, 14, '2027-01-04 05:39:20.941485', NULL, false);
INSERT INTO public.incidents VALUES (4, 'default', 'D0JANEDOE0SANDBOT', 'failure', 'released_muted', 'released_muted', '', '', 'U0JANEDOE', '[]', 1, 3, 3, NULL, NULL, NULL, '2027-01-04 05:39:20.947558', NULL, false);
INSERT INTO public.incidents VALUES (1, 'default', 'C000000001', 'failure', 'released_failing', 'released_failing', '', '', 'U0JANEDOE', '["U00SAMLEE"]', 2, 4, 4, NULL, NULL, 10, '2027-01-04 05:39:20.891217', NULL, false);
INSERT INTO public.incidents VALUES (2, 'default', 'C000000001', 'failure', 'released_recovered', 'released_recovered', '', '', 'U0JANEDOE', '["U00SAMLEE"]', 1, 2, 2, NULL, NULL, 12, '2027-01-04 05:39:20.917273', '2027-01-04 05:39:24.863383', false);
INSERT INTO public.incidents VALUES (5, 'default', 'C000000003', 'failure', 'released_storm_0', 'released_storm_0', '', '', 'U0JANEDOE', '[]', 1, 7, 6, NULL, NULL, 27, '2027-01-04 05:39:28.986129', NULL, false);
INSERT INTO public.incidents VALUES (6, 'default', 'C000000003', 'failure', 'released_storm_1', 'released_storm_1', '', '', 'U0JANEDOE', '[]', 1, 8, 7, NULL, NULL, 27, '2027-01-04 05:39:29.002084', NULL, false);
INSERT INTO public.incidents VALUES (7, 'default', 'C000000003', 'failure', 'released_storm_2', 'released_storm_2', '', '', 'U0JANEDOE', '[]', 1, 9, 8, NULL, NULL, 27, '2027-01-04 05:39:29.022304', NULL, false);
INSERT INTO public.incidents VALUES (8, 'default', 'C000000003', 'failure', 'released_storm_3', 'released_storm_3', '', '', 'U0JANEDOE', '[]', 1, 10, 9, NULL, NULL, 27, '2027-01-04 05:39:29.047643', NULL, false);
INSERT INTO public.incidents VALUES (9, 'default', 'C000000003', 'failure', 'released_storm_4', 'released_storm_4', '', '', 'U0JANEDOE', '[]', 1, 11, 10, NULL, NULL, 27, '2027-01-04 05:39:29.06439', NULL, false);
INSERT INTO public.incidents VALUES (10, 'default', 'C000000001', 'new_dag', 'released_file', 'released_file', 'It is paused.', '', 'U0JANEDOE', '["U00SAMLEE"]', 1, NULL, NULL, NULL, NULL, 28, '2027-01-04 05:39:31.39426', '2027-01-04 05:39:31.394265', false);
INSERT INTO public.incidents VALUES (11, 'default', 'C000000001', 'slow', 'released_slow/test__9f053f22c633403887149ea333dbef40', 'released_slow', 'It had run for 7 min 6 s when this was sent.', '', 'U0JANEDOE', '["U00SAMLEE"]', 1, 6, NULL, NULL, NULL, 29, '2027-01-04 05:39:31.411259', NULL, false);
INSERT INTO public.incidents VALUES (12, 'default', 'C000000001', 'import_error', 'added/released_file.py', '', '1 DAG cannot run until it is fixed.', '  File "/opt/airflow/dags/added/released_file.py", line 3, in <module>
    import no_such_module
ModuleNotFoundError: No module named ''no_such_module''', 'U0JANEDOE', '["U00SAMLEE"]', 1, NULL, NULL, NULL, NULL, 30, '2027-01-04 05:39:36.426174', NULL, false);
INSERT INTO public.messages VALUES (1, '', 'said:U0JANEDOE:1799041157.180445', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_f*`: failures and recoveries."}', NULL, '2027-01-04 05:39:17.209997', '1799041157.214332', '31f1d2d00e617b5b9fa390490f44794d33624a156ed924ddf2e49dc8b6762490', false, false, 0, '2027-01-04 05:39:17.180463', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (6, '', 'said:U0JANEDOE:1799041157.318228', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_slow`: runs over 5\u00a0min."}', NULL, '2027-01-04 05:39:20.396089', '1799041160.398374', '9dce97dfac7018494bf843d62f8aa24e7abe24b489a5044167df1882ea6d0ef9', false, false, 0, '2027-01-04 05:39:17.318247', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (2, '', 'said:U0JANEDOE:1799041157.217594', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_f*`: failures and recoveries, broken DAG files, new DAGs."}', NULL, '2027-01-04 05:39:17.248173', '1799041157.251655', '1f3f1dc971503587940f32fa4569078cef3f82bd0f1e3dcd22beea8b84122606', false, false, 0, '2027-01-04 05:39:17.217613', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (9, '', 'said:U0JANEDOE:1799041157.401425', 'note', 'D0JANEDOE0SANDBOT', 'U0JANEDOE', NULL, NULL, NULL, '{"markup": "\ud83d\udd07 <@U0JANEDOE> muted the alerts for `released_muted` here until <!date^1799645957^{date_short_pretty} at {time}|2027-01-11 05:39 UTC>."}', NULL, '2027-01-04 05:39:17.456924', '1799041157.460635', 'b0f32ea35603578f86247e3ee32b3795a60b08bd9b6dd78b19c315bbfcd020de', false, false, 0, '2027-01-04 05:39:17.401524', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (3, '', 'said:U0JANEDOE:1799041157.238472', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_recovered`: failures and recoveries."}', NULL, '2027-01-04 05:39:17.276519', '1799041157.281353', 'fa493acc2170f225e463d5453a98df7b5ac68c9a921cf96a9f65078725a00002', false, false, 0, '2027-01-04 05:39:17.238491', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (8, '', 'said:U0JANEDOE:1799041157.342945', 'note', 'C000000003', 'U0JANEDOE', NULL, NULL, NULL, '{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_storm_*`: failures and recoveries."}', NULL, '2027-01-04 05:39:17.359062', '1799041157.364273', '8982cc884636caea174cf88d62e1bc08012a380e3228cdb5164d7199e4e5f298', false, false, 0, '2027-01-04 05:39:17.342959', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (4, '', 'said:U0JANEDOE:1799041157.26907', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_recovered`: failures and recoveries, every success."}', NULL, '2027-01-04 05:39:18.302256', '1799041158.304515', '84c3372c0cd62483d6b6c838828af2ec8b350145cb01ed0323a79f8a508aa258', false, false, 0, '2027-01-04 05:39:17.269086', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (5, '', 'said:U0JANEDOE:1799041157.287523', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_slow`: failures and recoveries."}', NULL, '2027-01-04 05:39:19.34568', '1799041159.347917', '8122b01fee296aaddb1c66ea4c213621b34242cd90878bc7ac4557a40cbe41b8', false, false, 0, '2027-01-04 05:39:17.287541', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (7, '', 'said:U0JANEDOE:1799041157.331405', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"markup": "\ud83d\udd14 <@U0JANEDOE> turned on alerts here for `released_muted`: failures and recoveries."}', NULL, '2027-01-04 05:39:21.405709', '1799041161.407945', '34ca2b61dd996bc68439cbe85581bedd14f36962e824746acf35f1bf1abc14ba', false, false, 0, '2027-01-04 05:39:17.33142', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (11, 'default', 'picture:10:1', 'picture', 'C000000001', 'U0JANEDOE', 10, 1, NULL, '{}', NULL, '2027-01-04 05:39:22.3584', NULL, '', true, false, 0, '2027-01-04 05:39:20.90128', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (17, 'default', 'repeat:1:4', 'repeat', 'C000000001', 'U0JANEDOE', 10, 4, 4, '{"count": 2}', NULL, '2027-01-04 05:39:27.332203', '1799041167.334669', '9ecc205b031a3717b2f98a04ae56078b3085f004d59213606cfea8ee98b78469', false, false, 2, '2027-01-04 05:39:24.833164', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (15, 'default', 'picture:14:3', 'picture', 'C000000001', 'U0JANEDOE', 14, 3, NULL, '{}', NULL, '2027-01-04 05:39:23.473231', NULL, '', true, false, 0, '2027-01-04 05:39:20.946132', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (12, 'default', 'alert:2:0:1799041160.917273', 'alert', 'C000000001', 'U0JANEDOE', NULL, 2, 2, '{}', NULL, '2027-01-04 05:39:24.333468', '1799041164.336290', '55ff5a96c27de9027e13e26bbe710f0c15b72821265d8f1e42722610e68397de', false, false, 4, '2027-01-04 05:39:20.920359', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (14, 'default', 'alert:3:0:1799041160.941485', 'alert', 'C000000001', 'U0JANEDOE', NULL, 3, 3, '{}', NULL, '2027-01-04 05:39:23.407352', '1799041163.410048', '6dbcab813dd4b47ca29452717125a9651ad15550594fc428242c87cc391e3985', false, false, 3, '2027-01-04 05:39:20.944026', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (10, 'default', 'alert:1:0:1799041160.891217', 'alert', 'C000000001', 'U0JANEDOE', NULL, 4, 1, '{}', NULL, '2027-01-04 05:39:22.251971', '1799041162.254882', 'e2cb4867bc99e21798f3054f0ec77d45e258af0405727d7e3f2fc54cc6788dd6', false, false, 6, '2027-01-04 05:39:20.897385', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (13, 'default', 'picture:12:2', 'picture', 'C000000001', 'U0JANEDOE', 12, 2, NULL, '{}', NULL, '2027-01-04 05:39:24.59088', NULL, '', true, false, 0, '2027-01-04 05:39:20.923146', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (18, 'default', 'over:2', 'note', 'C000000001', 'U0JANEDOE', 12, 2, NULL, '{"markup": "<@U00SAMLEE> \u2705 `released_recovered` has recovered: `test__965533c3fd1c4cf7bec839536eca8076` succeeded.", "broadcast": false}', NULL, '2027-01-04 05:39:26.251158', '1799041166.257772', 'd761631bb2510cf39a5fcb8b4f701d6961aced03d45164d14c7f232252808331', false, false, 0, '2027-01-04 05:39:24.86899', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (16, 'default', 'muted:U0JANEDOE:1799041164.369779', 'note', 'C000000001', 'U0JANEDOE', 14, 3, NULL, '{"markup": "\ud83d\udd07 <@U0JANEDOE> muted `released_muted` here until <!date^1799127564^{date_short_pretty} at {time}|2027-01-05 05:39 UTC>.", "broadcast": false}', NULL, '2027-01-04 05:39:25.356304', '1799041165.358644', '7ff76cc5ae73fe733fc300b39a3464f584e388d567a540d65907c2fe0bee5ecb', false, false, 0, '2027-01-04 05:39:24.369803', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (28, 'default', 'alert:10:0:1799041171.39426', 'alert', 'C000000001', 'U0JANEDOE', NULL, NULL, 10, '{}', NULL, '2027-01-04 05:39:32.256306', '1799041172.259024', 'b9d092f35aa1084e78d8c91085638df082f67962204e087654b674b2cc279833', false, false, 0, '2027-01-04 05:39:31.397844', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (27, 'default', 'storm:9:0:1799041169.06439', 'storm', 'C000000003', 'U0JANEDOE', NULL, NULL, NULL, '{"earlier": []}', NULL, '2027-01-04 05:39:29.974778', '1799041169.977249', 'cf121d4c6a77b5c98f629e1587733d9206f959d3e03b9d04746aa12ddb1469e8', false, false, 0, '2027-01-04 05:39:29.066916', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (29, 'default', 'alert:11:0:1799041171.411259', 'alert', 'C000000001', 'U0JANEDOE', NULL, 6, 11, '{}', NULL, '2027-01-04 05:39:32.278294', '1799041172.287847', '0ed77e1e06dc106c0951be4c11949d545035bca729bcc6e7ced6b7097286d434', false, false, 0, '2027-01-04 05:39:31.422096', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (30, 'default', 'alert:12:0:1799041176.426174', 'alert', 'C000000001', 'U0JANEDOE', NULL, NULL, 12, '{}', NULL, '2027-01-04 05:39:37.261265', '1799041177.263654', '597f2d6a0186a539c17da72bfa06f80cb6ddb085002a1591943afe3bbcadc526', false, false, 0, '2027-01-04 05:39:36.429207', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (33, 'default', 'card:V000000015', 'card', 'C000000001', 'U0JANEDOE', NULL, 14, NULL, '{}', NULL, '2027-01-04 05:39:38.334675', '1799041178.338339', '00f10e0c2b99022477bb2b51f386e5277579a2ab4b19a9427a4082a28bcb2c19', false, false, 2, '2027-01-04 05:39:37.870998', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (32, 'default', 'card:V000000014', 'card', 'C000000001', 'U0JANEDOE', NULL, 13, NULL, '{"followers": ["U00SAMLEE"]}', NULL, '2027-01-04 05:39:37.640259', '1799041177.649632', 'ad4a63b07c058524ee5db7d604f6b9f957a4b3ef6cf97afe55736fba8fa99f53', false, false, 2, '2027-01-04 05:39:37.56376', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (43, 'default', 'notice:38:1', 'notice', 'C000000001', 'U0JANEDOE', 38, 18, 12, '{}', NULL, '2027-01-04 05:39:48.471178', '1799041188.475483', '1f05f12af741c09e083bb49ec10a911b6651bf697e1d0a731174f2e22670dcc0', false, false, 1, '2027-01-04 05:39:45.53413', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (49, 'default', 'card:V000000024', 'card', 'C000000001', 'U0JANEDOE', NULL, 21, NULL, '{}', NULL, '2027-01-04 05:39:52.388174', '1799041192.410893', 'ffbdb99b59b482a9ecd5bba5abc381eaa767139a4a8a37885d68efd0465b3222', false, false, 1, '2027-01-04 05:39:51.686745', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (35, 'default', 'question:1:31', 'question', 'C000000001', 'U0JANEDOE', 31, 12, 1, '{"ping": ["U0JANEDOE", "S0DATATEAM"]}', NULL, '2027-01-04 05:39:40.431269', '1799041180.433787', '520608a9ac4c7ec851e15fbbcf4e608169431fa5a00f85a3ed77dc3c42af4e53', false, false, 0, '2027-01-04 05:39:38.617355', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (48, 'default', 'card:V000000023', 'card', 'C000000001', 'U0JANEDOE', NULL, 20, NULL, '{}', NULL, '2027-01-04 05:39:51.465943', '1799041191.468562', '8dfdec4aeaf457cde10146b5a8a038535442a772d8290fa85b79b84fa83c72c0', false, false, 0, '2027-01-04 05:39:50.804177', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (52, 'default', 'notice:49:1', 'notice', 'C000000001', 'U0JANEDOE', 49, 21, 15, '{}', NULL, '2027-01-04 05:39:55.341595', '1799041195.346930', '23fda5d74a7117ffbe5a969fb7c69bc76b90b3b00f1c6de5887721ba3deec020', false, false, 0, '2027-01-04 05:39:54.50267', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (56, 'default', 'card:V000000028', 'card', 'C000000001', 'U0JANEDOE', NULL, 24, NULL, '{}', NULL, '2027-01-04 05:39:58.313422', '1799041198.323722', 'c9d746490e2f910922358b1692ba82d6e03853869ea6d9374eb3e98935dfff7f', false, false, 4, '2027-01-04 05:39:58.142041', '2027-01-04 05:40:02.387362', NULL, NULL, 0);
INSERT INTO public.messages VALUES (57, 'default', 'delayed:15', 'note', 'C000000001', 'U0JANEDOE', 33, 14, NULL, '{"markup": "\ud83d\udd52 <@U0JANEDOE> asked to cancel `released_cards`, but Airflow is not answering. I will keep trying until <!date^1799041797^{date_short_pretty} at {time}|2027-01-04 05:49 UTC>.", "detail": ""}', NULL, '2027-01-04 05:39:59.440164', '1799041199.446612', '35d914f9816d31f5412541d11035cf95bfbba73ec03f8eb4e4c01c79f0d6f1cc', false, false, 0, '2027-01-04 05:39:58.552708', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (37, 'default', 'card:V000000018', 'card', 'C000000001', 'U0JANEDOE', NULL, 17, NULL, '{}', NULL, '2027-01-04 05:39:42.352418', '1799041182.355148', '9a7bb9ed396db6d7225ce0832715e528589e07b3ba95986dfa34c9c10f9b90e1', false, true, 4, '2027-01-04 05:39:41.556386', '2027-01-04 05:40:02.478346', NULL, NULL, 0);
INSERT INTO public.messages VALUES (40, 'default', 'following:32:U00SAMLEE', 'note', 'C000000001', 'U0JANEDOE', 32, 13, NULL, '{"markup": "\ud83d\udd14 <@U00SAMLEE> will be told when this run ends.", "broadcast": false}', NULL, '2027-01-04 05:39:45.318532', '1799041185.321033', '578e6ac1bf6c7cef3953800754c577c975f944a555ed49bfa694db75436da904', false, false, 0, '2027-01-04 05:39:44.412153', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (38, 'default', 'card:V000000019', 'card', 'C000000001', 'U0JANEDOE', NULL, 18, NULL, '{}', NULL, '2027-01-04 05:39:43.358961', '1799041183.361773', '489da47ad8deb8dd8799334a03a6217a159763a07e4d7e3381f0caa83e482d5f', false, false, 4, '2027-01-04 05:39:42.508904', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (47, 'default', 'picture:39:14', 'picture', 'C000000001', 'U0JANEDOE', 39, 19, NULL, '{}', NULL, '2027-01-04 05:39:47.831488', NULL, '', true, false, 0, '2027-01-04 05:39:46.646148', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (46, 'default', 'notice:39:1', 'notice', 'C000000001', 'U0JANEDOE', 39, 19, 14, '{}', NULL, '2027-01-04 05:39:50.500997', '1799041190.504265', 'd2d0107c42b74e17586b4bd6ac01fc8349e70725f1e1c8aa5650fcbb9ac9b1ac', false, false, 2, '2027-01-04 05:39:46.640443', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (31, 'default', 'card:V000000013', 'card', 'C000000001', 'U0JANEDOE', NULL, 12, NULL, '{}', NULL, '2027-01-04 05:39:37.434756', '1799041177.437476', 'a724d369cb422ff379e9ccf8f3e468df2ca7b8dfc8f8923ce0579b7694c36483', false, false, 13, '2027-01-04 05:39:37.355041', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (53, 'default', 'notice:50:1', 'notice', 'C000000001', 'U0JANEDOE', 50, 22, 16, '{}', NULL, '2027-01-04 05:39:56.513035', '1799041196.517824', '1cb11d86523c6bf4273975dda1cb09d0e3d330f6c57f366a0d944095f303d33b', false, false, 2, '2027-01-04 05:39:55.023903', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (36, 'default', 'card:V000000017', 'card', 'C000000001', 'U0JANEDOE', NULL, 16, NULL, '{}', NULL, '2027-01-04 05:39:41.41718', '1799041181.420155', '40ba1729e37938d866b8d0f65d7d0278669f8c9c18f66ac2f726035b8b24f6e0', false, false, 4, '2027-01-04 05:39:39.525949', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (41, 'default', 'notice:36:1', 'notice', 'C000000001', 'U0JANEDOE', 36, 16, 11, '{}', NULL, '2027-01-04 05:39:46.43082', '1799041186.433982', 'de475e6451776a96d9ccdce7e85f5fe523f846a16edf10126efab38e339ef6cb', false, false, 1, '2027-01-04 05:39:44.600638', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (39, 'default', 'card:V000000020', 'card', 'C000000001', 'U0JANEDOE', NULL, 19, NULL, '{}', NULL, '2027-01-04 05:39:44.393444', '1799041184.396192', 'e07a1825e66b0c6d54c465235d90fcf6c5fde351d0631290ed00cd67c9d4ec70', false, false, 5, '2027-01-04 05:39:43.543039', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (42, 'default', 'done:9', 'note', 'C000000001', 'U0JANEDOE', 36, 16, NULL, '{"markup": "\ud83d\uded1 <@U0JANEDOE> cancelled `released_cards`.", "detail": ""}', NULL, '2027-01-04 05:39:47.280498', '1799041187.282831', 'f7cc6b222d581582c0ac6c856d12be64b3f59df4dd6a6aff359368e71e8a017b', false, false, 0, '2027-01-04 05:39:44.612121', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (58, 'default', 'delayed:16', 'note', 'C000000001', 'U0JANEDOE', 34, 15, NULL, '{"markup": "\ud83d\udd52 <@U0JANEDOE> asked to retry `released_cards`, but Airflow is not answering. I will keep trying until <!date^1799041797^{date_short_pretty} at {time}|2027-01-04 05:49 UTC>.", "detail": ""}', NULL, '2027-01-04 05:40:00.311028', '1799041200.321189', 'ea42dddacaf15ecdb437bb35908d9667eee5fc9632a988aca556cce669b0c87e', false, false, 0, '2027-01-04 05:39:58.839539', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (45, 'default', 'picture:34:13', 'picture', 'C000000001', 'U0JANEDOE', 34, 15, NULL, '{}', NULL, '2027-01-04 05:39:47.952152', NULL, '', true, false, 0, '2027-01-04 05:39:46.552091', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (44, 'default', 'notice:34:1', 'notice', 'C000000001', 'U0JANEDOE', 34, 15, 13, '{}', NULL, '2027-01-04 05:39:49.37001', '1799041189.372608', 'e2ae1cbda8f99bba3bbd94addf7dd4181dd0c53e3c206cc647e24131d5010e26', false, false, 2, '2027-01-04 05:39:46.551005', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (60, 'default', 'notice:37:1', 'notice', 'C000000001', 'U0JANEDOE', 37, 17, 17, '{}', NULL, '2027-01-04 05:40:02.428851', NULL, '', false, true, 1, '2027-01-04 05:40:02.18196', '2027-01-04 05:40:02.959352', NULL, NULL, 1);
INSERT INTO public.messages VALUES (51, 'default', 'card:V000000026', 'card', 'C000000001', 'U0JANEDOE', NULL, 23, NULL, '{}', NULL, '2027-01-04 05:39:54.45169', '1799041194.457714', '362734b1f903e31a5082d507be8136130eac60de8d4503fb57c0f011e0a0a565', false, false, 0, '2027-01-04 05:39:53.57523', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (54, 'default', 'picture:50:16', 'picture', 'C000000001', 'U0JANEDOE', 50, 22, NULL, '{}', NULL, '2027-01-04 05:39:56.206293', NULL, '', true, false, 0, '2027-01-04 05:39:55.025043', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (34, 'default', 'card:V000000016', 'card', 'C000000001', 'U0JANEDOE', NULL, 15, NULL, '{}', NULL, '2027-01-04 05:39:39.36816', '1799041179.370832', '2ff523d36a4efa473fb144cb01c6bb50a27a3641bad9c58501633828d2db810c', false, false, 5, '2027-01-04 05:39:38.53459', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (55, 'default', 'approval:14', 'approval', 'C000000001', 'U0JANEDOE', 50, 22, 14, '{}', NULL, '2027-01-04 05:39:57.454158', '1799041197.460004', '1ecb53f19f6d22acc5eb740033d033ea4b78a323f7ce2c6ce3f973b37e4c6f6a', false, false, 0, '2027-01-04 05:39:55.290203', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (50, 'default', 'card:V000000025', 'card', 'C000000001', 'U0JANEDOE', NULL, 22, NULL, '{}', NULL, '2027-01-04 05:39:53.360028', '1799041193.362528', '0ec4b1c27832077c905ca5a91faa5b71f2247f3b335284207033c64c2c9c0042', false, false, 5, '2027-01-04 05:39:52.646701', NULL, NULL, NULL, 0);
INSERT INTO public.messages VALUES (59, 'default', 'card:V000000030', 'card', 'C000000001', 'U0JANEDOE', NULL, 25, NULL, '{}', NULL, '2027-01-04 05:40:01.701849', NULL, '', false, true, 2, '2027-01-04 05:40:01.481454', '2027-01-04 05:40:02.22763', NULL, NULL, 1);
INSERT INTO public.mutes VALUES (1, 'default', 'D0JANEDOE0SANDBOT', '', 6, 'U0JANEDOE', '2027-01-11 05:39:17.396376');
INSERT INTO public.mutes VALUES (2, 'default', 'C000000001', 'released_muted', NULL, 'U0JANEDOE', '2027-01-05 05:39:24.358744');
INSERT INTO public.questions VALUES (1, 'default', 12, 'default|released_question|manual__jane.doe_2027-01-03T21:39:37.349805-0800|ask|None|2027-01-04 05:39:37.958239+00:00', '{"run": ["default", "released_question", "manual__jane.doe_2027-01-03T21:39:37.349805-0800"], "task": {"task_id": "ask", "map_index": -1, "state": "awaiting_input", "try_number": 1, "max_tries": 0, "operator": "ApprovalOperator", "pool": "default_pool", "started_at": "2027-01-04T05:39:37.715727Z", "ended_at": null, "retry_at": null, "region": null}, "asked_at": "2027-01-04T05:39:37.958239Z", "subject": "Publish the prices?", "body": "", "options": ["Approve", "Reject"], "defaults": [], "multiple": false, "params": [], "assigned_users": [], "chosen": null, "answered_by": ""}', true, NULL, false);
INSERT INTO public.requests VALUES (1, 'default', 'view:V000000013', 'trigger', 'done', 'released_question', 12, 'U0JANEDOE', 'jane.doe', 'C000000001', 31, '{}', '[]', NULL, '2027-01-04 05:49:37.356989', '2027-01-04 05:39:37.357372', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (9, 'default', 'cancel:16:0', 'cancel', 'done', 'released_cards', 16, 'U0JANEDOE', 'jane.doe', 'C000000001', 36, '{}', '[]', NULL, '2027-01-04 05:49:44.435471', '2027-01-04 05:39:44.436022', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (2, 'default', 'view:V000000014', 'trigger', 'done', 'released_cards', 13, 'U0JANEDOE', 'jane.doe', 'C000000001', 32, '{}', '[]', NULL, '2027-01-04 05:49:37.564969', '2027-01-04 05:39:37.565378', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (10, 'default', 'view:V000000023', 'trigger', 'awaiting approval', 'released_guarded', 20, 'U0JANEDOE', 'jane.doe', 'C000000001', 48, '{"conf": {"label": "to reject", "db_pass": "", "fernet_key": "", "dsn": ""}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait"}', '[]', NULL, '2027-01-05 05:39:50.805508', '2027-01-04 05:39:50.805916', '2027-01-05 05:39:50.805508', NULL, NULL, 0);
INSERT INTO public.requests VALUES (3, 'default', 'view:V000000015', 'trigger', 'done', 'released_cards', 14, 'U0JANEDOE', 'jane.doe', 'C000000001', 33, '{}', '[]', NULL, '2027-01-04 05:49:37.872189', '2027-01-04 05:39:37.872549', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (4, 'default', 'view:V000000016', 'trigger', 'done', 'released_cards', 15, 'U0JANEDOE', 'jane.doe', 'C000000001', 34, '{}', '[]', NULL, '2027-01-04 05:49:38.536077', '2027-01-04 05:39:38.536505', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (5, 'default', 'view:V000000017', 'trigger', 'done', 'released_cards', 16, 'U0JANEDOE', 'jane.doe', 'C000000001', 36, '{}', '[]', NULL, '2027-01-04 05:49:39.527146', '2027-01-04 05:39:39.527756', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (13, 'default', 'view:V000000026', 'trigger', 'awaiting approval', 'released_guarded', 23, 'U0JANEDOE', 'jane.doe', 'C000000001', 51, '{"conf": {"label": "to approve", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait"}', '[]', NULL, '2027-01-05 05:39:53.577089', '2027-01-04 05:39:53.577783', '2027-01-05 05:39:53.577089', NULL, NULL, 0);
INSERT INTO public.requests VALUES (6, 'default', 'view:V000000018', 'trigger', 'done', 'released_cards', 17, 'U0JANEDOE', 'jane.doe', 'C000000001', 37, '{}', '[]', NULL, '2027-01-04 05:49:41.557711', '2027-01-04 05:39:41.558068', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (11, 'default', 'view:V000000024', 'trigger', 'rejected', 'released_guarded', 21, 'U0JANEDOE', 'jane.doe', 'C000000001', 49, '{}', '[]', 'U00ADAOPS', '2027-01-05 05:39:51.687928', '2027-01-04 05:39:51.688285', NULL, NULL, NULL, 0);
INSERT INTO public.requests VALUES (7, 'default', 'view:V000000019', 'trigger', 'done', 'released_cards', 18, 'U0JANEDOE', 'jane.doe', 'C000000001', 38, '{}', '[]', NULL, '2027-01-04 05:49:42.509956', '2027-01-04 05:39:42.510267', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (8, 'default', 'view:V000000020', 'trigger', 'done', 'released_cards', 19, 'U0JANEDOE', 'jane.doe', 'C000000001', 39, '{}', '[]', NULL, '2027-01-04 05:49:43.546445', '2027-01-04 05:39:43.547491', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (12, 'default', 'view:V000000025', 'trigger', 'done', 'released_guarded', 22, 'U0JANEDOE', 'jane.doe', 'C000000001', 50, '{}', '[]', 'U00ADAOPS', '2027-01-04 05:49:54.540566', '2027-01-04 05:39:52.648365', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (14, 'default', 'retry:22:1', 'retry', 'awaiting approval', 'released_guarded', 22, 'U0JANEDOE', 'jane.doe', 'C000000001', 50, '{"mark": "failed|1799041194.746276"}', '[]', NULL, '2027-01-05 05:39:55.286641', '2027-01-04 05:39:55.287924', '2027-01-05 05:39:55.286641', NULL, NULL, 0);
INSERT INTO public.requests VALUES (15, 'default', 'cancel:14:0', 'cancel', 'pending', 'released_cards', 14, 'U0JANEDOE', 'jane.doe', 'C000000001', 33, '{}', '[]', NULL, '2027-01-04 05:49:57.560733', '2027-01-04 05:39:57.564172', '2027-01-04 05:40:06.278363', NULL, NULL, 4);
INSERT INTO public.requests VALUES (18, 'default', 'view:V000000030', 'trigger', 'pending', 'released_cards', 25, 'U0JANEDOE', 'jane.doe', 'C000000001', 59, '{"conf": {"label": "no card yet", "db_pass": "", "fernet_key": "", "dsn": ""}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait"}', '[]', NULL, '2027-01-04 05:50:01.487447', '2027-01-04 05:40:01.493453', '2027-01-04 05:40:03.409223', NULL, NULL, 2);
INSERT INTO public.requests VALUES (16, 'default', 'retry:15:1', 'retry', 'pending', 'released_cards', 15, 'U0JANEDOE', 'jane.doe', 'C000000001', 34, '{"mark": "failed|1799041184.554785"}', '[]', NULL, '2027-01-04 05:49:57.598003', '2027-01-04 05:39:57.608096', '2027-01-04 05:40:02.673061', NULL, NULL, 3);
INSERT INTO public.requests VALUES (17, 'default', 'view:V000000028', 'trigger', 'pending', 'released_cards', 24, 'U0JANEDOE', 'jane.doe', 'C000000001', 56, '{"conf": {"label": "waiting", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait"}', '[]', NULL, '2027-01-04 05:49:58.149841', '2027-01-04 05:39:58.151427', '2027-01-04 05:40:06.427299', NULL, NULL, 4);
INSERT INTO public.runs VALUES (10, 'default', 'released_storm_3', 'test__322ee1f700ac4d80bb0fea493ed52de1', 'failed', 'manual', '2027-01-04 05:39:24.844918', '2027-01-04 05:39:24.87219', '2027-01-04 05:39:24.985375', '2027-01-04 05:39:24.985375', 'admin', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"none": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041164.985375', NULL, '2027-01-04 05:39:28.930465', '2027-01-04 05:39:28.929308');
INSERT INTO public.runs VALUES (1, 'default', 'released_failing', 'test__e2ed7a2948d64028a78e35a1e86add0b', 'failed', 'manual', '2027-01-04 05:39:17.392835', '2027-01-04 05:39:17.400915', NULL, '2027-01-04 05:39:17.465764', 'admin', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041157.465764', NULL, '2027-01-04 05:39:20.670842', '2027-01-04 05:39:20.667518');
INSERT INTO public.runs VALUES (3, 'default', 'released_muted', 'test__a8341d76297c489a9c59217df55ee938', 'failed', 'manual', '2027-01-04 05:39:17.518079', '2027-01-04 05:39:17.524886', NULL, '2027-01-04 05:39:17.560014', 'admin', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041157.560014', NULL, '2027-01-04 05:39:20.68169', '2027-01-04 05:39:20.680574');
INSERT INTO public.runs VALUES (2, 'default', 'released_recovered', 'test__881304fb3a094b518e7b8f161b0d7c03', 'failed', 'manual', '2027-01-04 05:39:17.472352', '2027-01-04 05:39:17.479073', NULL, '2027-01-04 05:39:17.512366', 'admin', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041157.512366', NULL, '2027-01-04 05:39:20.677653', '2027-01-04 05:39:20.676401');
INSERT INTO public.runs VALUES (5, 'default', 'released_recovered', 'test__965533c3fd1c4cf7bec839536eca8076', 'success', 'manual', '2027-01-04 05:39:24.564032', '2027-01-04 05:39:24.575356', NULL, '2027-01-04 05:39:24.631677', 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'success|1799041164.631677', NULL, '2027-01-04 05:39:24.772168', '2027-01-04 05:39:24.768617');
INSERT INTO public.runs VALUES (4, 'default', 'released_failing', 'test__e37671e0b8804a8eb1b18c05cb620789', 'failed', 'manual', '2027-01-04 05:39:24.355889', '2027-01-04 05:39:24.36946', NULL, '2027-01-04 05:39:24.540086', 'admin', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041164.540086', NULL, '2027-01-04 05:39:24.76095', '2027-01-04 05:39:24.758181');
INSERT INTO public.runs VALUES (6, 'default', 'released_slow', 'test__9f053f22c633403887149ea333dbef40', 'running', 'manual', '2027-01-04 05:39:24.990767', '2027-01-04 05:39:25.030528', '2027-01-04 05:32:25.073534', NULL, 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{}', '[]', '[]', '', 0, '', NULL, '2027-01-04 05:39:27.415731', '2027-01-04 05:39:27.41574');
INSERT INTO public.runs VALUES (11, 'default', 'released_storm_4', 'test__6279b0fc929e4a97aa19e8ecca09cdc3', 'failed', 'manual', '2027-01-04 05:39:24.921381', '2027-01-04 05:39:24.943846', '2027-01-04 05:39:24.985375', '2027-01-04 05:39:24.985375', 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041164.985375', NULL, '2027-01-04 05:39:28.934491', '2027-01-04 05:39:28.933363');
INSERT INTO public.runs VALUES (7, 'default', 'released_storm_0', 'test__6ec2bd27bc284cc389a491013d580878', 'failed', 'manual', '2027-01-04 05:39:24.641375', '2027-01-04 05:39:24.6535', '2027-01-04 05:39:24.985375', '2027-01-04 05:39:24.985375', 'admin', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"none": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041164.985375', NULL, '2027-01-04 05:39:28.91722', '2027-01-04 05:39:28.915889');
INSERT INTO public.runs VALUES (8, 'default', 'released_storm_1', 'test__04b189d66bea46f9a0bc88da402257ad', 'failed', 'manual', '2027-01-04 05:39:24.716462', '2027-01-04 05:39:24.738645', '2027-01-04 05:39:24.985375', '2027-01-04 05:39:24.985375', 'admin', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"none": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041164.985375', NULL, '2027-01-04 05:39:28.921472', '2027-01-04 05:39:28.920209');
INSERT INTO public.runs VALUES (9, 'default', 'released_storm_2', 'test__4c7e9cece2e748c29e47e067521d0ae0', 'failed', 'manual', '2027-01-04 05:39:24.778309', '2027-01-04 05:39:24.808972', '2027-01-04 05:39:24.985375', '2027-01-04 05:39:24.985375', 'admin', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"none": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041164.985375', NULL, '2027-01-04 05:39:28.926367', '2027-01-04 05:39:28.925187');
INSERT INTO public.runs VALUES (15, 'default', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:38.531344-0800', 'failed', 'manual', '2027-01-04 05:39:38.118302', '2027-01-04 05:39:38.565245', NULL, '2027-01-04 05:39:44.554785', 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "retrying", "db_pass": "", "fernet_key": "", "dsn": ""}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041184.554785', '2027-01-04 05:39:48.405967', '2027-01-04 05:39:46.547637', '2027-01-04 05:39:38.533709');
INSERT INTO public.runs VALUES (20, 'default', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:50.797106-0800', 'awaiting_approval', 'manual', NULL, NULL, NULL, NULL, 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "to reject", "db_pass": "", "fernet_key": "", "dsn": ""}', '[]', false, '{}', '[]', '[]', '', 0, '', NULL, '2027-01-04 05:39:50.803264', '2027-01-04 05:39:50.803266');
INSERT INTO public.runs VALUES (19, 'default', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:43.534072-0800', 'failed', 'manual', '2027-01-04 05:39:43.148904', '2027-01-04 05:39:43.595296', NULL, '2027-01-04 05:39:44.510714', 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "failed", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041184.510714', '2027-01-04 05:39:48.407375', '2027-01-04 05:39:46.630921', '2027-01-04 05:39:43.541179');
INSERT INTO public.runs VALUES (22, 'default', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:52.642461-0800', 'failed', 'manual', '2027-01-04 05:39:54.130437', '2027-01-04 05:39:54.575549', NULL, '2027-01-04 05:39:54.746276', 'jane.doe', 'U0JANEDOE', 'U00ADAOPS', NULL, true, '{"label": "to retry", "db_pass": "", "fernet_key": "", "dsn": ""}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041194.746276', '2027-01-04 05:39:56.886957', '2027-01-04 05:39:55.016326', '2027-01-04 05:39:52.645826');
INSERT INTO public.runs VALUES (12, 'default', 'released_question', 'manual__jane.doe_2027-01-03T21:39:37.349805-0800', 'running', 'manual', '2027-01-04 05:39:36.937759', '2027-01-04 05:39:37.378262', '2027-01-04 05:39:37.668293', NULL, 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{}', '[]', false, '{"counts": {"awaiting_input": 1}, "at_work": ["ask"], "waiting": "ask is waiting for a person''s answer.", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 0, '', '2027-01-04 05:40:02.678668', '2027-01-04 05:39:37.931846', '2027-01-04 05:39:37.352981');
INSERT INTO public.runs VALUES (24, 'default', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:58.131694-0800', 'requested', 'manual', NULL, NULL, NULL, NULL, 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "waiting", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}', '[]', false, '{}', '[]', '[]', 'Airflow answered with an error (HTTP 503). Try again in a minute. I will keep trying for 10 min.', 0, '', NULL, '2027-01-04 05:39:58.139447', '2027-01-04 05:39:58.13945');
INSERT INTO public.runs VALUES (13, 'default', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:37.555866-0800', 'queued', 'manual', '2027-01-04 05:39:37.147987', '2027-01-04 05:39:37.58813', NULL, NULL, 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "live", "db_pass": "", "fernet_key": "", "dsn": ""}', '[]', false, '{"counts": {}, "at_work": [], "waiting": "The DAG is paused, so this run waits until someone unpauses it.", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 0, '', '2027-01-04 05:40:02.720121', '2027-01-04 05:39:37.612502', '2027-01-04 05:39:37.562828');
INSERT INTO public.runs VALUES (16, 'default', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:39.522787-0800', 'cancelled', 'manual', '2027-01-04 05:39:39.104656', '2027-01-04 05:39:39.544403', NULL, '2027-01-04 05:39:44.529048', 'jane.doe', 'U0JANEDOE', NULL, 'U0JANEDOE', true, '{"label": "cancelled", "db_pass": "", "fernet_key": "", "dsn": ""}', '[]', false, '{"counts": {"skipped": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799041184.529048', '2027-01-04 05:39:44.390671', '2027-01-04 05:39:44.597406', '2027-01-04 05:39:39.525048');
INSERT INTO public.runs VALUES (18, 'default', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:42.506048-0800', 'success', 'manual', '2027-01-04 05:39:42.086627', '2027-01-04 05:39:42.527752', NULL, '2027-01-04 05:39:44.461602', 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "succeeded", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}', '[]', false, '{"counts": {"skipped": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'success|1799041184.461602', '2027-01-04 05:39:47.394878', '2027-01-04 05:39:45.52999', '2027-01-04 05:39:42.50819');
INSERT INTO public.runs VALUES (23, 'default', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:53.571996-0800', 'awaiting_approval', 'manual', NULL, NULL, NULL, NULL, 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "to approve", "db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}', '[]', false, '{}', '[]', '[]', '', 0, '', NULL, '2027-01-04 05:39:53.5743', '2027-01-04 05:39:53.574301');
INSERT INTO public.runs VALUES (21, 'default', 'released_guarded', 'manual__jane.doe_2027-01-03T21:39:51.683477-0800', 'not_started', 'manual', NULL, NULL, NULL, NULL, 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "rejected", "db_pass": "", "fernet_key": "", "dsn": ""}', '[]', false, '{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', 'Ada Ops rejected it.', 1, '', NULL, '2027-01-04 05:39:54.499443', '2027-01-04 05:39:51.685851');
INSERT INTO public.runs VALUES (14, 'default', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:37.867825-0800', 'queued', 'manual', '2027-01-04 05:39:37.458462', '2027-01-04 05:39:37.909292', NULL, NULL, 'jane.doe', 'U0JANEDOE', NULL, 'U0JANEDOE', true, '{"label": "cancelling", "db_pass": "", "fernet_key": "", "dsn": ""}', '[]', false, '{"counts": {}, "at_work": [], "waiting": "The DAG is paused, so this run waits until someone unpauses it.", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 0, '', '2027-01-04 05:40:02.682352', '2027-01-04 05:39:37.982637', '2027-01-04 05:39:37.870186');
INSERT INTO public.runs VALUES (25, 'default', 'released_cards', 'manual__jane.doe_2027-01-03T21:40:01.433562-0800', 'requested', 'manual', NULL, NULL, NULL, NULL, 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "no card yet", "db_pass": "", "fernet_key": "", "dsn": ""}', '[]', false, '{}', '[]', '[]', 'Airflow answered with an error (HTTP 503). Try again in a minute. I will keep trying for 10 min.', 0, '', NULL, '2027-01-04 05:40:01.465316', '2027-01-04 05:40:01.465321');
INSERT INTO public.runs VALUES (17, 'default', 'released_cards', 'manual__jane.doe_2027-01-03T21:39:41.553195-0800', 'success', 'manual', '2027-01-04 05:39:41.137376', '2027-01-04 05:39:41.577446', NULL, '2027-01-04 05:40:00.861696', 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "unsent", "db_pass": "", "fernet_key": "", "dsn": ""}', '[]', false, '{"counts": {"skipped": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'success|1799041200.861696', '2027-01-04 05:40:03.913102', '2027-01-04 05:40:02.136983', '2027-01-04 05:39:41.555444');
INSERT INTO public.sites VALUES ('default', NULL, NULL, 3, '2027-01-04 05:39:59.76602', '2027-01-04 05:40:00.199034', '2027-01-04 05:40:00.424934', '2027-01-04 05:39:38.839419', 0.15053845999989335, NULL);
INSERT INTO public.subscriptions VALUES (1, '', 'C000000001', 'U0JANEDOE', '["pattern", "released_f*", ""]', '{"events": ["failure", "import_error", "new_dag"], "mentions": ["U00SAMLEE"], "slow_minutes": null, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}', '2027-01-04 05:39:17.215394');
INSERT INTO public.subscriptions VALUES (2, 'default', 'C000000001', 'U0JANEDOE', '["dag", "released_recovered", "default"]', '{"events": ["failure", "success"], "mentions": ["U00SAMLEE"], "slow_minutes": null, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}', '2027-01-04 05:39:17.26656');
INSERT INTO public.subscriptions VALUES (3, 'default', 'C000000001', 'U0JANEDOE', '["dag", "released_slow", "default"]', '{"events": ["slow"], "mentions": ["U00SAMLEE"], "slow_minutes": 5, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}', '2027-01-04 05:39:17.316641');
INSERT INTO public.subscriptions VALUES (4, 'default', 'C000000001', 'U0JANEDOE', '["dag", "released_muted", "default"]', '{"events": ["failure"], "mentions": [], "slow_minutes": null, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}', '2027-01-04 05:39:17.330556');
INSERT INTO public.subscriptions VALUES (5, '', 'C000000003', 'U0JANEDOE', '["pattern", "released_storm_*", ""]', '{"events": ["failure"], "mentions": [], "slow_minutes": null, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}', '2027-01-04 05:39:17.342206');
INSERT INTO public.subscriptions VALUES (6, 'default', 'D0JANEDOE0SANDBOT', 'U0JANEDOE', '["dag", "released_muted", "default"]', '{"events": ["failure"], "mentions": [], "slow_minutes": null, "late_minutes": 10, "deadline": null, "zone": "America/Los_Angeles"}', '2027-01-04 05:39:17.356041');
SELECT pg_catalog.setval('public.audit_id_seq', 44, true);
SELECT pg_catalog.setval('public.dags_id_seq', 110, true);
SELECT pg_catalog.setval('public.drafts_id_seq', 15, true);
SELECT pg_catalog.setval('public.endings_id_seq', 17, true);
SELECT pg_catalog.setval('public.incidents_id_seq', 12, true);
SELECT pg_catalog.setval('public.messages_id_seq', 60, true);
SELECT pg_catalog.setval('public.mutes_id_seq', 2, true);
SELECT pg_catalog.setval('public.questions_id_seq', 1, true);
SELECT pg_catalog.setval('public.requests_id_seq', 18, true);
SELECT pg_catalog.setval('public.runs_id_seq', 25, true);
SELECT pg_catalog.setval('public.subscriptions_id_seq', 6, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dags
    ADD CONSTRAINT dags_airflow_dag_id_key UNIQUE (airflow, dag_id);
ALTER TABLE ONLY public.dags
    ADD CONSTRAINT dags_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.drafts
    ADD CONSTRAINT drafts_key_key UNIQUE (key);
ALTER TABLE ONLY public.drafts
    ADD CONSTRAINT drafts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.endings
    ADD CONSTRAINT endings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.endings
    ADD CONSTRAINT endings_run_pk_number_key UNIQUE (run_pk, number);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_key_key UNIQUE (key);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mutes
    ADD CONSTRAINT mutes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_key_key UNIQUE (key);
ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_airflow_dag_id_run_id_key UNIQUE (airflow, dag_id, run_id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sites
    ADD CONSTRAINT sites_pkey PRIMARY KEY (airflow);
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (id);
CREATE INDEX ix_audit_at ON public.audit USING btree (at);
CREATE INDEX ix_dags_unannounced_since ON public.dags USING btree (unannounced_since);
CREATE INDEX ix_endings_due_at ON public.endings USING btree (due_at);
CREATE INDEX ix_endings_needs_alerts ON public.endings USING btree (needs_alerts);
CREATE INDEX ix_incidents_closed_at ON public.incidents USING btree (closed_at);
CREATE INDEX ix_incidents_message_pk ON public.incidents USING btree (message_pk);
CREATE INDEX ix_incidents_opened_at ON public.incidents USING btree (opened_at);
CREATE INDEX ix_incidents_run_pk ON public.incidents USING btree (run_pk);
CREATE INDEX ix_incidents_subject ON public.incidents USING btree (subject);
CREATE INDEX ix_messages_due_at ON public.messages USING btree (due_at);
CREATE INDEX ix_messages_parent_pk ON public.messages USING btree (parent_pk);
CREATE INDEX ix_messages_run_pk ON public.messages USING btree (run_pk);
CREATE INDEX ix_messages_subject_pk ON public.messages USING btree (subject_pk);
CREATE INDEX ix_messages_ts ON public.messages USING btree (ts);
CREATE INDEX ix_questions_is_open ON public.questions USING btree (is_open);
CREATE INDEX ix_requests_created_at ON public.requests USING btree (created_at);
CREATE INDEX ix_requests_due_at ON public.requests USING btree (due_at);
CREATE INDEX ix_requests_key ON public.requests USING btree (key);
CREATE INDEX ix_requests_run_pk ON public.requests USING btree (run_pk);
CREATE INDEX ix_runs_followed ON public.runs USING btree (followed, changed_at);
CREATE INDEX ix_runs_owner_id ON public.runs USING btree (owner_id);
CREATE INDEX ix_runs_state ON public.runs USING btree (state, ended_at);
CREATE TRIGGER audit_no_change BEFORE DELETE OR UPDATE OR TRUNCATE ON public.audit FOR EACH STATEMENT EXECUTE FUNCTION public.audit_refuse();
