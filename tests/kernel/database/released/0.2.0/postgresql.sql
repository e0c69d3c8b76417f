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
CREATE TABLE public.bookings (
    id integer NOT NULL,
    airflow text NOT NULL,
    dag_id text NOT NULL,
    user_id text NOT NULL,
    user_name text NOT NULL,
    channel text NOT NULL,
    status text NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    approver_name text NOT NULL,
    cancelled_by_name text NOT NULL,
    terms json NOT NULL,
    latest json NOT NULL,
    request_pk integer NOT NULL,
    revision integer NOT NULL,
    attempts integer NOT NULL,
    approver_id text,
    leased_by text,
    next_at timestamp without time zone,
    skipped_at timestamp without time zone,
    missed_at timestamp without time zone,
    finished_at timestamp without time zone,
    due_at timestamp without time zone,
    lease_until timestamp without time zone
);
CREATE SEQUENCE public.bookings_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.bookings_id_seq OWNED BY public.bookings.id;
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
    failed json,
    explanation text NOT NULL,
    cause text NOT NULL,
    needs_alerts boolean NOT NULL,
    due_at timestamp without time zone,
    leased_by text,
    lease_until timestamp without time zone,
    attempts integer NOT NULL,
    cancelled_by_name text DEFAULT ''::text NOT NULL,
    result text DEFAULT ''::text NOT NULL,
    causes json DEFAULT '{}'::json NOT NULL
);
CREATE SEQUENCE public.endings_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.endings_id_seq OWNED BY public.endings.id;
CREATE TABLE public.environments (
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
CREATE TABLE public.holds (
    id integer NOT NULL,
    airflow text NOT NULL,
    dag_id text NOT NULL,
    state text NOT NULL,
    detail text NOT NULL,
    maintenance_pk integer NOT NULL,
    paused_at timestamp without time zone,
    logged_at timestamp without time zone,
    ended_at timestamp without time zone,
    catch_up json
);
CREATE SEQUENCE public.holds_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.holds_id_seq OWNED BY public.holds.id;
CREATE TABLE public.incidents (
    id integer NOT NULL,
    airflow text NOT NULL,
    channel text NOT NULL,
    event text NOT NULL,
    subject text NOT NULL,
    dag_id text NOT NULL,
    subscriber_id text NOT NULL,
    mentions json NOT NULL,
    count integer NOT NULL,
    run_pk integer,
    ending_pk integer,
    message_pk integer,
    opened_at timestamp without time zone NOT NULL,
    closed_at timestamp without time zone,
    phase text DEFAULT 'open'::text NOT NULL,
    finding json DEFAULT '{}'::json NOT NULL,
    runs json DEFAULT '[]'::json NOT NULL,
    others_failed integer DEFAULT 0 NOT NULL,
    is_held boolean DEFAULT false NOT NULL,
    needs_review boolean DEFAULT false NOT NULL,
    began_at timestamp without time zone DEFAULT '2000-01-01 00:00:00'::timestamp without time zone NOT NULL,
    failed_at timestamp without time zone,
    storm_pk integer,
    ownership json DEFAULT '{}'::json NOT NULL,
    still_stands boolean DEFAULT false NOT NULL,
    runbook text
);
CREATE SEQUENCE public.incidents_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.incidents_id_seq OWNED BY public.incidents.id;
CREATE TABLE public.lineages (
    id integer NOT NULL,
    airflow text NOT NULL,
    dag_id text NOT NULL,
    run_id text NOT NULL,
    stage text NOT NULL,
    task_states text NOT NULL,
    root_key text NOT NULL,
    root_dag_id text NOT NULL,
    run_pk integer,
    last_run_pk integer,
    lineage json NOT NULL,
    is_complete boolean NOT NULL,
    is_urgent boolean NOT NULL,
    due_at timestamp without time zone,
    read_at timestamp without time zone,
    changed_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.lineages_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.lineages_id_seq OWNED BY public.lineages.id;
CREATE TABLE public.maintenances (
    id integer NOT NULL,
    airflow text NOT NULL,
    key text NOT NULL,
    selector text NOT NULL,
    user_id text NOT NULL,
    user_name text NOT NULL,
    channel text NOT NULL,
    reason text NOT NULL,
    timer_user_id text NOT NULL,
    resumed_by text NOT NULL,
    resumer_id text NOT NULL,
    until timestamp without time zone,
    resuming_since timestamp without time zone,
    log_read_at timestamp without time zone,
    finished_at timestamp without time zone,
    due_at timestamp without time zone,
    lease_until timestamp without time zone,
    is_unchecked boolean NOT NULL,
    is_delayed boolean NOT NULL,
    created_at timestamp without time zone NOT NULL,
    leased_by text,
    attempts integer NOT NULL
);
CREATE SEQUENCE public.maintenances_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.maintenances_id_seq OWNED BY public.maintenances.id;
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
    attempts integer NOT NULL,
    awaits_root boolean DEFAULT false NOT NULL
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
CREATE TABLE public.next_run_followers (
    id integer NOT NULL,
    airflow text NOT NULL,
    dag_id text NOT NULL,
    user_id text NOT NULL,
    channel text,
    since timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.next_run_followers_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.next_run_followers_id_seq OWNED BY public.next_run_followers.id;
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
CREATE TABLE public.range_runs (
    id integer NOT NULL,
    airflow text NOT NULL,
    range_pk integer NOT NULL,
    logical_date timestamp without time zone NOT NULL,
    slot json NOT NULL,
    run_id text NOT NULL,
    step text NOT NULL,
    phase text NOT NULL,
    standing text NOT NULL,
    is_new boolean NOT NULL,
    failed_task text NOT NULL,
    reason text NOT NULL,
    cause text NOT NULL,
    mark_before timestamp without time zone,
    seconds double precision
);
CREATE SEQUENCE public.range_runs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.range_runs_id_seq OWNED BY public.range_runs.id;
CREATE TABLE public.ranges (
    id integer NOT NULL,
    airflow text NOT NULL,
    dag_id text NOT NULL,
    span json NOT NULL,
    choice json NOT NULL,
    created_at timestamp without time zone NOT NULL,
    conf json NOT NULL,
    sealed text NOT NULL,
    secret_names json NOT NULL,
    note text NOT NULL,
    problem text NOT NULL,
    needs_backfill boolean NOT NULL,
    wants_run_id boolean NOT NULL,
    depends_on_past boolean NOT NULL,
    run_id_stem text NOT NULL,
    is_paused boolean NOT NULL,
    is_cancelled boolean NOT NULL,
    cancelled_by_name text NOT NULL,
    round integer NOT NULL,
    attempts integer NOT NULL,
    request_pk integer,
    user_id text,
    round_user_id text,
    backfill_id integer,
    backfill_before integer,
    usual_seconds double precision,
    cancelled_by text,
    checked_at timestamp without time zone,
    finished_at timestamp without time zone,
    due_at timestamp without time zone,
    leased_by text,
    lease_until timestamp without time zone
);
CREATE SEQUENCE public.ranges_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.ranges_id_seq OWNED BY public.ranges.id;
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
    created_at timestamp without time zone NOT NULL,
    result text,
    cancel text DEFAULT ''::text NOT NULL,
    cancelled_by_name text DEFAULT ''::text NOT NULL,
    is_judged boolean DEFAULT false NOT NULL,
    is_resumed boolean DEFAULT false NOT NULL,
    task_marks json DEFAULT '[]'::json NOT NULL,
    failing json DEFAULT '{}'::json NOT NULL,
    causes json DEFAULT '{}'::json NOT NULL
);
CREATE SEQUENCE public.runs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.runs_id_seq OWNED BY public.runs.id;
CREATE TABLE public.subscriptions (
    id integer NOT NULL,
    airflow text NOT NULL,
    channel text NOT NULL,
    user_id text NOT NULL,
    selector json NOT NULL,
    options json NOT NULL,
    since timestamp without time zone NOT NULL,
    maker_id text DEFAULT ''::text NOT NULL,
    rights json,
    digest_due_at timestamp without time zone,
    digest_sent_at timestamp without time zone
);
CREATE SEQUENCE public.subscriptions_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.subscriptions_id_seq OWNED BY public.subscriptions.id;
CREATE TABLE public.task_failures (
    id integer NOT NULL,
    airflow text NOT NULL,
    run_pk integer NOT NULL,
    key text NOT NULL,
    ending_number integer NOT NULL,
    task json NOT NULL,
    standing text NOT NULL,
    map_label text NOT NULL,
    cause text NOT NULL,
    has_log boolean NOT NULL,
    is_told boolean NOT NULL,
    needs_alerts boolean NOT NULL,
    due_at timestamp without time zone,
    leased_by text,
    lease_until timestamp without time zone,
    attempts integer NOT NULL
);
CREATE SEQUENCE public.task_failures_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.task_failures_id_seq OWNED BY public.task_failures.id;
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.bookings ALTER COLUMN id SET DEFAULT nextval('public.bookings_id_seq'::regclass);
ALTER TABLE ONLY public.dags ALTER COLUMN id SET DEFAULT nextval('public.dags_id_seq'::regclass);
ALTER TABLE ONLY public.drafts ALTER COLUMN id SET DEFAULT nextval('public.drafts_id_seq'::regclass);
ALTER TABLE ONLY public.endings ALTER COLUMN id SET DEFAULT nextval('public.endings_id_seq'::regclass);
ALTER TABLE ONLY public.holds ALTER COLUMN id SET DEFAULT nextval('public.holds_id_seq'::regclass);
ALTER TABLE ONLY public.incidents ALTER COLUMN id SET DEFAULT nextval('public.incidents_id_seq'::regclass);
ALTER TABLE ONLY public.lineages ALTER COLUMN id SET DEFAULT nextval('public.lineages_id_seq'::regclass);
ALTER TABLE ONLY public.maintenances ALTER COLUMN id SET DEFAULT nextval('public.maintenances_id_seq'::regclass);
ALTER TABLE ONLY public.messages ALTER COLUMN id SET DEFAULT nextval('public.messages_id_seq'::regclass);
ALTER TABLE ONLY public.mutes ALTER COLUMN id SET DEFAULT nextval('public.mutes_id_seq'::regclass);
ALTER TABLE ONLY public.next_run_followers ALTER COLUMN id SET DEFAULT nextval('public.next_run_followers_id_seq'::regclass);
ALTER TABLE ONLY public.questions ALTER COLUMN id SET DEFAULT nextval('public.questions_id_seq'::regclass);
ALTER TABLE ONLY public.range_runs ALTER COLUMN id SET DEFAULT nextval('public.range_runs_id_seq'::regclass);
ALTER TABLE ONLY public.ranges ALTER COLUMN id SET DEFAULT nextval('public.ranges_id_seq'::regclass);
ALTER TABLE ONLY public.requests ALTER COLUMN id SET DEFAULT nextval('public.requests_id_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN id SET DEFAULT nextval('public.runs_id_seq'::regclass);
ALTER TABLE ONLY public.subscriptions ALTER COLUMN id SET DEFAULT nextval('public.subscriptions_id_seq'::regclass);
ALTER TABLE ONLY public.task_failures ALTER COLUMN id SET DEFAULT nextval('public.task_failures_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('2');
INSERT INTO public.audit VALUES (1, 'default', '2027-01-04 21:49:41.979555', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:41.970076-0800', 'requested', '');
INSERT INTO public.audit VALUES (2, 'default', '2027-01-04 21:49:42.126333', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:41.970076-0800', 'done', '');
INSERT INTO public.audit VALUES (3, 'default', '2027-01-04 21:49:42.571079', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:42.558771-0800', 'requested', '');
INSERT INTO public.audit VALUES (4, 'default', '2027-01-04 21:49:42.669569', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:42.558771-0800', 'done', '');
INSERT INTO public.audit VALUES (5, 'default', '2027-01-04 21:49:43.009187', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:43.002490-0800', 'requested', '');
INSERT INTO public.audit VALUES (6, 'default', '2027-01-04 21:49:43.081435', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:43.002490-0800', 'done', '');
INSERT INTO public.audit VALUES (7, 'default', '2027-01-04 21:49:43.493396', 'U0JANEDOE', 'jane.doe', 'C000000001', 'subscribe', 'recorded_owned', '', 'done', 'failure');
INSERT INTO public.audit VALUES (8, 'default', '2027-01-04 21:49:43.581731', 'U0JANEDOE', 'jane.doe', 'C000000001', 'change subscription', 'recorded_owned', '', 'done', 'failure');
INSERT INTO public.audit VALUES (9, 'default', '2027-01-04 21:49:46.372148', 'U00SAMLEE', 'sam.lee', 'C000000001', 'take alert', 'recorded_owned', '', 'done', 'sam.lee');
INSERT INTO public.audit VALUES (10, 'default', '2027-01-04 21:49:46.578182', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:46.571739-0800', 'requested', '');
INSERT INTO public.audit VALUES (11, 'default', '2027-01-04 21:49:46.657071', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:46.571739-0800', 'done', '');
INSERT INTO public.audit VALUES (12, 'default', '2027-01-04 21:49:48.625345', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:48.619044-0800', 'requested', '');
INSERT INTO public.audit VALUES (13, 'default', '2027-01-04 21:49:48.69761', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:48.619044-0800', 'done', '');
INSERT INTO public.audit VALUES (14, 'default', '2027-01-04 21:49:51.750756', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:51.743949-0800', 'requested', '');
INSERT INTO public.audit VALUES (15, 'default', '2027-01-04 21:49:51.958581', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:51.743949-0800', 'done', '');
INSERT INTO public.audit VALUES (16, 'default', '2027-01-04 21:49:53.512431', 'U0JANEDOE', 'jane.doe', 'C000000001', 'subscribe', 'recorded_failing', '', 'done', 'failure');
INSERT INTO public.audit VALUES (17, 'default', '2027-01-04 21:49:59.530418', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:49:59.525531-0800', 'awaiting approval', '');
INSERT INTO public.audit VALUES (18, 'default', '2027-01-04 21:49:59.639928', 'U00ADAOPS', 'ada.ops', 'C000000001', 'approve', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:49:59.525531-0800', 'done', 'trigger');
INSERT INTO public.audit VALUES (19, 'default', '2027-01-04 21:49:59.808519', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:49:59.525531-0800', 'done', '');
INSERT INTO public.audit VALUES (20, 'default', '2027-01-04 21:50:00.855168', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:50:00.845042-0800', 'awaiting approval', '');
INSERT INTO public.audit VALUES (21, 'default', '2027-01-04 21:50:00.942452', 'U00ADAOPS', 'ada.ops', 'C000000001', 'approve', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:50:00.845042-0800', 'done', 'trigger');
INSERT INTO public.audit VALUES (22, 'default', '2027-01-04 21:50:01.018649', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:50:00.845042-0800', 'done', '');
INSERT INTO public.audit VALUES (23, 'default', '2027-01-04 21:50:01.724072', 'U0JANEDOE', 'jane.doe', 'C000000001', 'subscribe', 'recorded_failing_guarded', '', 'done', 'failure');
INSERT INTO public.audit VALUES (24, 'default', '2027-01-04 21:50:11.115668', 'U0JANEDOE', 'jane.doe', 'C000000001', 'fill days', 'recorded_backfilled', '', 'requested', '');
INSERT INTO public.audit VALUES (25, 'default', '2027-01-04 21:50:11.53246', 'U0JANEDOE', 'jane.doe', 'C000000001', 'fill days', 'recorded_backfilled', '', 'done', '2025-06-01..2025-06-04: 4 to create, 0 to clear');
INSERT INTO public.audit VALUES (26, 'default', '2027-01-04 21:50:12.971639', 'U0JANEDOE', 'jane.doe', 'C000000001', 'fill days', 'recorded_days', '', 'requested', '');
INSERT INTO public.audit VALUES (27, 'default', '2027-01-04 21:50:13.014568', 'U0JANEDOE', 'jane.doe', 'C000000001', 'fill days', 'recorded_days', '', 'done', '2025-06-01..2025-06-04: 4 to create, 0 to clear');
INSERT INTO public.audit VALUES (28, 'default', '2027-01-04 21:50:17.500205', 'U0JANEDOE', 'jane.doe', 'C000000001', 'book', 'recorded_booked', '', 'requested', '');
INSERT INTO public.audit VALUES (29, 'default', '2027-01-04 21:50:17.584707', 'U0JANEDOE', 'jane.doe', 'C000000001', 'book', 'recorded_booked', '', 'done', 'Every day at 01:00 (America/Los_Angeles), with no end date');
INSERT INTO public.audit VALUES (30, 'default', '2027-01-04 21:50:18.958907', 'U0JANEDOE', 'jane.doe', 'C000000001', 'book', 'recorded_booked_guarded', '', 'awaiting approval', '');
INSERT INTO public.audit VALUES (31, 'default', '2027-01-04 21:50:19.300097', 'U0JANEDOE', 'jane.doe', 'C000000001', 'pause', 'recorded_held', '', 'requested', 'new warehouse; until 2027-01-04 22:50 UTC');
INSERT INTO public.audit VALUES (32, 'default', '2027-01-04 21:50:20.177993', 'U0JANEDOE', 'jane.doe', 'C000000001', 'pause', 'recorded_held', '', 'done', '');
INSERT INTO public.audit VALUES (33, 'default', '2027-01-04 21:50:20.322391', 'U0JANEDOE', 'jane.doe', 'C000000001', 'change subscription', 'recorded_failing', '', 'done', 'failure, digest');
INSERT INTO public.audit VALUES (34, 'default', '2027-01-04 21:50:23.973651', 'U0JANEDOE', 'jane.doe', 'C000000001', 'rerun days', 'recorded_reruns_guarded', '', 'awaiting approval', '');
INSERT INTO public.audit VALUES (35, 'default', '2027-01-04 21:50:24.35142', 'U0JANEDOE', 'jane.doe', 'C000000001', 'rerun', 'recorded_reruns_guarded', 'day_3', 'awaiting approval', '');
INSERT INTO public.audit VALUES (36, 'default', '2027-01-04 21:50:24.447887', 'U0JANEDOE', 'jane.doe', 'C000000001', 'retry', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:49:59.525531-0800', 'awaiting approval', '');
INSERT INTO public.audit VALUES (37, 'default', '2027-01-04 21:50:24.485255', 'U0JANEDOE', 'jane.doe', 'C000000001', 'retry all', 'recorded_failing_guarded', '', 'awaiting approval', '');
INSERT INTO public.audit VALUES (38, 'default', '2027-01-04 21:50:24.529094', 'U0JANEDOE', 'jane.doe', 'C000000001', 'change task', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:50:00.845042-0800', 'awaiting approval', '');
INSERT INTO public.audit VALUES (39, 'default', '2027-01-04 21:50:24.967951', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:50:24.939827-0800', 'awaiting approval', '');
INSERT INTO public.audit VALUES (40, 'default', '2027-01-04 21:50:31.480321', 'U0JANEDOE', 'jane.doe', 'C000000001', 'rerun days', 'recorded_reruns', '', 'requested', '');
INSERT INTO public.audit VALUES (41, 'default', '2027-01-04 21:50:31.564597', 'U0JANEDOE', 'jane.doe', 'C000000001', 'rerun days', 'recorded_reruns', '', 'done', '2025-06-01..2025-06-02: 0 to create, 2 to clear');
INSERT INTO public.audit VALUES (42, 'default', '2027-01-04 21:50:31.820092', 'U0JANEDOE', 'jane.doe', 'C000000001', 'rerun', 'recorded_reruns', 'day_3', 'requested', '');
INSERT INTO public.audit VALUES (43, 'default', '2027-01-04 21:50:31.876554', 'U0JANEDOE', 'jane.doe', 'C000000001', 'retry', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:48.619044-0800', 'requested', '');
INSERT INTO public.audit VALUES (44, 'default', '2027-01-04 21:50:31.898059', 'U0JANEDOE', 'jane.doe', 'C000000001', 'change task', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:51.743949-0800', 'requested', '');
INSERT INTO public.audit VALUES (45, 'default', '2027-01-04 21:50:31.920504', 'U0JANEDOE', 'jane.doe', 'C000000001', 'retry all', 'recorded_failing', '', 'requested', '');
INSERT INTO public.audit VALUES (46, 'default', '2027-01-04 21:50:33.251968', 'U0JANEDOE', 'jane.doe', 'C000000001', 'trigger', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:50:33.238886-0800', 'requested', '');
INSERT INTO public.audit VALUES (47, 'default', '2027-01-04 21:50:33.52279', 'U0JANEDOE', 'jane.doe', 'C000000001', 'cancel', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:43.002490-0800', 'requested', '');
INSERT INTO public.bookings VALUES (1, 'default', 'recorded_booked', 'U0JANEDOE', 'jane.doe', 'C000000001', 'active', '', '', '', '', '{"schedule": {"repeat": "daily", "zone": "America/Los_Angeles", "at": "01:00:00", "last_day": null, "weekdays": [], "day_of_month": null}, "values": {"label": "booked"}, "left_out": [], "extra_conf": {}, "note": "", "logical_date": null, "days": "", "scope": "missing_and_failed"}', '[]', 11, 1, 0, NULL, NULL, '2027-01-05 09:00:00', NULL, NULL, NULL, '2027-01-04 22:50:17.558529', NULL);
INSERT INTO public.dags VALUES (109, 'default', 'recorded_backfilled', '{"airflow": "default", "dag_id": "recorded_backfilled", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "At 00:00", "next_run_at": "2027-01-04T00:00:00Z", "next_logical_date": "2027-01-04T00:00:00Z", "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "0 0 * * *", "is_draining": false}', NULL, NULL);
INSERT INTO public.dags VALUES (110, 'default', 'recorded_booked', '{"airflow": "default", "dag_id": "recorded_booked", "description": "", "is_paused": false, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}', NULL, NULL);
INSERT INTO public.dags VALUES (111, 'default', 'recorded_booked_guarded', '{"airflow": "default", "dag_id": "recorded_booked_guarded", "description": "", "is_paused": false, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}', NULL, NULL);
INSERT INTO public.dags VALUES (112, 'default', 'recorded_cards', '{"airflow": "default", "dag_id": "recorded_cards", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}', NULL, NULL);
INSERT INTO public.dags VALUES (113, 'default', 'recorded_cards_guarded', '{"airflow": "default", "dag_id": "recorded_cards_guarded", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}', NULL, NULL);
INSERT INTO public.dags VALUES (114, 'default', 'recorded_days', '{"airflow": "default", "dag_id": "recorded_days", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}', NULL, NULL);
INSERT INTO public.dags VALUES (115, 'default', 'recorded_failing', '{"airflow": "default", "dag_id": "recorded_failing", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}', NULL, NULL);
INSERT INTO public.dags VALUES (116, 'default', 'recorded_failing_guarded', '{"airflow": "default", "dag_id": "recorded_failing_guarded", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}', NULL, NULL);
INSERT INTO public.dags VALUES (117, 'default', 'recorded_held', '{"airflow": "default", "dag_id": "recorded_held", "description": "", "is_paused": false, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}', NULL, NULL);
INSERT INTO public.dags VALUES (118, 'default', 'recorded_owned', '{"airflow": "default", "dag_id": "recorded_owned", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}', NULL, NULL);
INSERT INTO public.dags VALUES (119, 'default', 'recorded_reruns', '{"airflow": "default", "dag_id": "recorded_reruns", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}', NULL, NULL);
INSERT INTO public.dags VALUES (120, 'default', 'recorded_reruns_guarded', '{"airflow": "default", "dag_id": "recorded_reruns_guarded", "description": "", "is_paused": true, "tags": [], "owners": ["airflow"], "schedule": "", "next_run_at": null, "next_logical_date": null, "max_active_runs": 16, "has_import_errors": false, "file": "added/recorded.py", "timetable": "", "is_draining": false}', NULL, NULL);
INSERT INTO public.drafts VALUES (22, 'default', '9bc1e94d42e31fa1:d50f19a8', 'U0JANEDOE', '"gAAAAABrPBQknejTZDBQ--OTO_PlluaCkTFzM5sIpJXpqg9AJ6r06TfOE_FuM3QRUSNbjdJ8kMKWPkLHlXx5pJnjwK65YcOVi3tgHfuIMKSTI647dwg1UC23unX7tDc8JqwqmGrwVLl0lkAxXqJ_9thUfGtn3i7yYUnJLwK6sacMBc4fiiO_WtNw5FBucWrmhrVVVhtnWswBMt1KFSlkVAgiaPf4dMFzfuopjYmxlMGBlc_pOxjTsSvMQ0dAaFXgX1wDFOdkQUN8dy82h5gKu75waljxhjcFegkgAKWCKLzLoqLh4JWE8bRTmRqchgqeNX_pWIeEuYax7pC61dsaBuss1ZMTapXeqe5SpqtnV2rvf86gqvwUNMhe-A0NPRWjc4fMaBhm45Q7Z4GHjQOX0ix6Ws0JaCDM4gkKQfGk63J75wJpmdIv_Y1u4qEwFwu2F40nJP1rNo77p2FGZcu6FJMAI1dCj_6WDdS6uj6q8btBWF4EI4FlOk8BDsIFIcU_PiTQdwfhGD5Onubtknq_VehdcZovPjMC_NPxcYFYS33dfOjaeJtmgcMkSNwcksXlOgenDkDldfCyJaQdbovbOSFqSh5-HTt6pDHbprw1-4qXi2pf47FyKWLs9HVKR_BNrG8098vhMp_RdGCZtSEKOppe64kbAnwfMZoZFgZ0yEkF33A4FTkYDmwY1BmNvV43HcabPiepI10CDEEOA-cxnkhNinX3VhZngv_Wa8wZ-nlOj0xknZW6Yo1dUPoHpNeP-TdRzXa2f51tGxE283g5io4BhR112OmTf0HhfbR6xezuZGvprwFG7oZnvOY356vwNm6_yT0gp2-d6yR5IazkCZaszX4Ak2YUemE-Dgd65PvGi_xOc3H_CqXLoCeYktfP9Vx1gJZBP_gYPiPY3YBpSm_7RZMFxYTMmJVIAFuX961X2rs3qnV_4R0KlnOBL-zjbpzgtAtzLwlR3EQFOoubobeNK4m7L-TqVi4UiDJI7FFjsMY9dyebaJL3Y0_VS3v-nyCtZ0FBRj7srcxdnBQQRSJ2BFY346eG2XzBKeChkvV5lOPeCBXs1hXwSOpxKX53W6L1f5Hd9sN9JQ6teOb4G22ouU4ltK5_WMaWRrn0vL9je8Zx5ZcTzIKfd8yVTUev5XmW8jQ2ySLS2vPTgOs4EK3CGqJbchQFIOq5sXAD77KAKyGRIDNMkpRNlvBDJXgVJHjaOT4UcWaoETOMPImxgJDxYzWTkPMj8VMTP0LLFqezufiaG-pmUjgVOOtGrkyJJYjsmWT6xqJGQ04XqZDXD-8o1qaA6MUjDzswwuAsXfJuA6ApBYVO4--owRncCW6zcbum3scGTL0BJBDzdYow06BhsSM7JGN76W7J3bPEjQkMP6ZFgE5zqVglnsgW7KxobUHs87M6daE6kg_V0ZbSnnMwPp27YKNionw8IK0TkflagaUvv9JGOYYcLB3zdNReq4gPdfmmjIffJookfJs6jsk4f-lSRkNj9kMUE4n_BcZZdwYEnE9aNkBEq-lSI672cyVtPUfJh0ABPh2aP37WRFAUhlEkt5F302EMuO0Q6BNX9bsNqc_OE3C8jn0-X33KlwvauzE7Qbwr1TUPDxV80H0JAv46Uk_cn-Y_Ig3iOJg2fGZflte5G9G0wSdRcuRMoFIOiiXCihMDeG4TR6Nf_FvL5oyB2PQHUs3oGao6GlwaMOiHqR-YT9zS-2NkLl4-GGE_Vtn1GeTYaOlJvESkQgnTXEZnakQx6p76h52Xnc2pU9VNT8qxnhzws57OsYNuWSNZh19kxJFhj-RQ6kcCNGCqB8fHuD_dMCWuSQUHjywW2b1XAU6oCV5zO6GDrXrTlZJO5L3VLUTDUDAhDxgO0OF2va9MyrdpQtYEIHbyBeLwvC-Z1tI2qbqcNFJU56g8bWQ0oz5efWcmB0EunXxG3mgx8OaduBR1W6CuYaG4BIgiOp1T2KEeGKUJ0w3AOyKVk6yXtHYHXkmSzS_Ybrhv6zIq0wW6g_GMT5KboOCcj2z0ZzEr-FsGd7brvzxe-uFjv6BQTKIyFsopDl1IDhvoGISlQHALgF5HbB1QuU4iMbHoSA5PecouqXBrBm5AgSKjI1uZ1PkOMtczTuiKiXn7rm_TP3UkNxDqv0EVtDa-PJVZ5B6EKw1mOZ7js8S4BkKXJse6XHFmriOClVl_SiT4kckiwJ-kyQYWRIoxaY9xnxmdHAz0eXMa70mQCr2ClzWQEb71Yxs-_4XPy6in6iDtqjd7homV3iecW_7kTbCPPLacE8PaYaKk8sck7ZpGMjlQTJYzP3VYkvhLiDIWGp3C-BCy1f8OcrHVLGd6cEXIP7xOWDrM7unML5V_ukzWIn6bU3-37Re8_538_d_QkZkEkkqmyuqIThkL3BNhiVX0SMajxM8ZrPw4Bkr9wZIrNefnqhTPyI5ZfsyD"', '2027-01-04 21:50:28.739156');
INSERT INTO public.endings VALUES (13, 'default', 18, 1, 'success', '2027-01-04 21:49:43.11315', 0.03, '{"first": [], "counts": {}}', '', '', false, NULL, NULL, NULL, 1, '', 'succeeded', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (14, 'default', 20, 1, 'failed', '2027-01-04 21:49:43.779846', NULL, '{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}', '', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1, '', 'failed', '{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (16, 'default', 22, 1, 'failed', '2027-01-04 21:49:48.439663', NULL, '{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}', '', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1, '', 'failed', '{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (18, 'default', 24, 1, 'failed', '2027-01-04 21:49:52.385142', NULL, '{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}', '', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1, '', 'failed', '{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (17, 'default', 23, 1, 'failed', '2027-01-04 21:49:49.386156', NULL, '{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}', '', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1, '', 'failed', '{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (19, 'default', 25, 1, 'failed', '2027-01-04 21:49:53.79858', NULL, 'null', '', '', false, NULL, NULL, NULL, 0, '', 'failed', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (20, 'default', 26, 1, 'failed', '2027-01-04 21:49:53.940039', NULL, 'null', '', '', false, NULL, NULL, NULL, 0, '', 'failed', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (21, 'default', 30, 1, 'failed', '2027-01-04 21:49:54.209225', NULL, 'null', '', '', false, NULL, NULL, NULL, 0, '', 'failed', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (22, 'default', 31, 1, 'failed', '2027-01-04 21:49:54.46525', NULL, 'null', '', '', false, NULL, NULL, NULL, 0, '', 'failed', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (27, 'default', 35, 1, 'failed', '2027-01-04 21:50:02.050346', NULL, 'null', '', '', false, NULL, NULL, NULL, 0, '', 'failed', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (28, 'default', 36, 1, 'failed', '2027-01-04 21:50:02.306721', NULL, 'null', '', '', false, NULL, NULL, NULL, 0, '', 'failed', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (29, 'default', 37, 1, 'failed', '2027-01-04 21:50:02.4557', NULL, 'null', '', '', false, NULL, NULL, NULL, 0, '', 'failed', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (23, 'default', 32, 1, 'failed', '2027-01-04 21:49:54.767045', NULL, '{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}', '', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1, '', 'failed', '{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (25, 'default', 34, 1, 'failed', '2027-01-04 21:50:01.09343', NULL, '{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}', '', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1, '', 'failed', '{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (24, 'default', 33, 1, 'failed', '2027-01-04 21:50:00.037581', NULL, '{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}', '', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1, '', 'failed', '{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (31, 'default', 39, 1, 'failed', '2027-01-04 21:50:02.877297', NULL, '{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}', '', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1, '', 'failed', '{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (30, 'default', 38, 1, 'failed', '2027-01-04 21:50:02.718145', NULL, 'null', '', '', false, NULL, NULL, NULL, 0, '', 'failed', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.endings VALUES (38, 'default', 45, 1, 'failed', '2027-01-04 21:50:13.587144', NULL, '{"first": [{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}], "counts": {"only": 1}}', '', 'The task left no log, so it may never have started.', false, NULL, NULL, NULL, 1, '', 'failed', '{"groups": [{"cause": "The task left no log, so it may never have started.", "example": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "counts": {"only": 1}, "varies": false}], "logs_read": 1, "map_labels": {}, "history": null}');
INSERT INTO public.environments VALUES ('default', NULL, NULL, 3, '2027-01-04 21:50:36.090522', '2027-01-04 21:50:36.187936', '2027-01-04 21:50:35.259648', '2027-01-04 21:49:57.347502', 0.8492049000001316, NULL);
INSERT INTO public.holds VALUES (1, 'default', 'recorded_held', 'held', '', 1, '2027-01-04 21:50:19.63526', '2027-01-04 21:50:20.03193', NULL, 'null');
INSERT INTO public.incidents VALUES (1, 'default', 'C000000001', 'failure', 'recorded_owned', 'recorded_owned', 'U0JANEDOE', '["U00SAMLEE"]', 1, 20, 14, 8, '2027-01-04 21:49:45.748563', NULL, 'open', '{"seconds": null, "usual_seconds": null, "due_at": null, "deadline": null, "since": null, "expected_at": null, "step": null, "zone": "UTC", "is_paused": false, "pause": null, "dags": 0, "text": "", "error": ""}', '[{"run_pk": 20, "run_id": "test__d6ca613444014c9ebe0699da9732f009", "origin": "manual", "date": "2027-01-04T21:49:43.594623Z", "status": "failed", "at": "2027-01-04T21:49:43.779846Z", "endings": 1, "ending_pk": 14}]', 0, false, false, '2027-01-04 21:49:43.779846', '2027-01-04 21:49:43.779846', NULL, '{"owner_id": "U00SAMLEE", "owner_name": "sam.lee", "pinged_at": null, "escalated_to": [], "resolved_by": "", "note": ""}', false, '');
INSERT INTO public.incidents VALUES (2, 'default', 'C000000001', 'failure', 'recorded_failing', 'recorded_failing', 'U0JANEDOE', '[]', 2, 32, 23, 25, '2027-01-04 21:49:58.778917', NULL, 'open', '{"seconds": null, "usual_seconds": null, "due_at": null, "deadline": null, "since": null, "expected_at": null, "step": null, "zone": "UTC", "is_paused": false, "pause": null, "dags": 0, "text": "", "error": ""}', '[{"run_pk": 31, "run_id": "test__525d50a31e1f443089eede449a8158e9", "origin": "manual", "date": "2027-01-04T21:49:54.236124Z", "status": "failed", "at": "2027-01-04T21:49:54.465250Z", "endings": 1, "ending_pk": 22}, {"run_pk": 32, "run_id": "test__c3242ae03d85494ba2c43dd89d6287f4", "origin": "manual", "date": "2027-01-04T21:49:54.483131Z", "status": "failed", "at": "2027-01-04T21:49:54.767045Z", "endings": 1, "ending_pk": 23}]', 0, false, false, '2027-01-04 21:49:54.46525', '2027-01-04 21:49:54.767045', NULL, '{"owner_id": "", "owner_name": "", "pinged_at": null, "escalated_to": [], "resolved_by": "", "note": ""}', false, '');
INSERT INTO public.incidents VALUES (3, 'default', 'C000000001', 'failure', 'recorded_failing_guarded', 'recorded_failing_guarded', 'U0JANEDOE', '[]', 2, 39, 31, 38, '2027-01-04 21:50:08.417584', NULL, 'open', '{"seconds": null, "usual_seconds": null, "due_at": null, "deadline": null, "since": null, "expected_at": null, "step": null, "zone": "UTC", "is_paused": false, "pause": null, "dags": 0, "text": "", "error": ""}', '[{"run_pk": 38, "run_id": "test__2b07b6e808cb4bb29b4ec601c7257fbe", "origin": "manual", "date": "2027-01-04T21:50:02.474387Z", "status": "failed", "at": "2027-01-04T21:50:02.718145Z", "endings": 1, "ending_pk": 30}, {"run_pk": 39, "run_id": "test__67974bac666643a2a8a71a6b02f762cd", "origin": "manual", "date": "2027-01-04T21:50:02.747857Z", "status": "failed", "at": "2027-01-04T21:50:02.877297Z", "endings": 1, "ending_pk": 31}]', 0, false, false, '2027-01-04 21:50:02.718145', '2027-01-04 21:50:02.877297', NULL, '{"owner_id": "", "owner_name": "", "pinged_at": null, "escalated_to": [], "resolved_by": "", "note": ""}', false, '');
INSERT INTO public.lineages VALUES (4, 'default', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:51.743949-0800', 'failed:1', '80b74779af3c288b9d178c523c84a5b598c50a5f4391c28efd0b69518caa20a8', 'recorded_cards/manual__jane.doe_2027-01-04T13:49:51.743949-0800', 'recorded_cards', 24, NULL, '{"chain": {"steps": [{"dag_id": "recorded_cards", "run_id": "manual__jane.doe_2027-01-04T13:49:51.743949-0800", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:49:52.385142Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}', true, false, NULL, '2027-01-04 21:49:54.648077', '2027-01-04 21:49:55.500397');
INSERT INTO public.lineages VALUES (2, 'default', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:46.571739-0800', 'failed:1', '80b74779af3c288b9d178c523c84a5b598c50a5f4391c28efd0b69518caa20a8', 'recorded_cards/manual__jane.doe_2027-01-04T13:49:46.571739-0800', 'recorded_cards', 22, NULL, '{"chain": {"steps": [{"dag_id": "recorded_cards", "run_id": "manual__jane.doe_2027-01-04T13:49:46.571739-0800", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:49:48.439663Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}', true, false, NULL, '2027-01-04 21:49:50.217914', '2027-01-04 21:49:52.20426');
INSERT INTO public.lineages VALUES (6, 'default', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:49:59.525531-0800', 'failed:1', '80b74779af3c288b9d178c523c84a5b598c50a5f4391c28efd0b69518caa20a8', 'recorded_cards_guarded/manual__jane.doe_2027-01-04T13:49:59.525531-0800', 'recorded_cards_guarded', 33, NULL, '{"chain": {"steps": [{"dag_id": "recorded_cards_guarded", "run_id": "manual__jane.doe_2027-01-04T13:49:59.525531-0800", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:50:00.037581Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}', true, false, NULL, '2027-01-04 21:50:03.649431', '2027-01-04 21:50:04.395348');
INSERT INTO public.lineages VALUES (3, 'default', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:48.619044-0800', 'failed:1', '80b74779af3c288b9d178c523c84a5b598c50a5f4391c28efd0b69518caa20a8', 'recorded_cards/manual__jane.doe_2027-01-04T13:49:48.619044-0800', 'recorded_cards', 23, NULL, '{"chain": {"steps": [{"dag_id": "recorded_cards", "run_id": "manual__jane.doe_2027-01-04T13:49:48.619044-0800", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:49:49.386156Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}', true, false, NULL, '2027-01-04 21:49:50.217914', '2027-01-04 21:49:54.579681');
INSERT INTO public.lineages VALUES (7, 'default', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:50:00.845042-0800', 'failed:1', '80b74779af3c288b9d178c523c84a5b598c50a5f4391c28efd0b69518caa20a8', 'recorded_cards_guarded/manual__jane.doe_2027-01-04T13:50:00.845042-0800', 'recorded_cards_guarded', 34, NULL, '{"chain": {"steps": [{"dag_id": "recorded_cards_guarded", "run_id": "manual__jane.doe_2027-01-04T13:50:00.845042-0800", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:50:01.093430Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}', true, false, NULL, '2027-01-04 21:50:03.649431', '2027-01-04 21:50:04.619897');
INSERT INTO public.lineages VALUES (1, 'default', 'recorded_owned', 'test__d6ca613444014c9ebe0699da9732f009', 'failed:1', '', 'recorded_owned/test__d6ca613444014c9ebe0699da9732f009', 'recorded_owned', 20, NULL, '{"chain": {"steps": [{"dag_id": "recorded_owned", "run_id": "test__d6ca613444014c9ebe0699da9732f009", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:49:43.779846Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}', true, false, '2027-01-04 21:50:37.642035', '2027-01-04 21:50:27.643347', '2027-01-04 21:49:46.280828');
INSERT INTO public.lineages VALUES (8, 'default', 'recorded_failing_guarded', 'test__67974bac666643a2a8a71a6b02f762cd', 'failed:1', '', 'recorded_failing_guarded/test__67974bac666643a2a8a71a6b02f762cd', 'recorded_failing_guarded', 39, NULL, '{"chain": {"steps": [{"dag_id": "recorded_failing_guarded", "run_id": "test__67974bac666643a2a8a71a6b02f762cd", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:50:02.877297Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}', true, false, '2027-01-04 21:50:39.621952', '2027-01-04 21:50:29.625209', '2027-01-04 21:50:12.573823');
INSERT INTO public.lineages VALUES (5, 'default', 'recorded_failing', 'test__c3242ae03d85494ba2c43dd89d6287f4', 'failed:1', '', 'recorded_failing/test__c3242ae03d85494ba2c43dd89d6287f4', 'recorded_failing', 32, NULL, '{"chain": {"steps": [{"dag_id": "recorded_failing", "run_id": "test__c3242ae03d85494ba2c43dd89d6287f4", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:49:54.767045Z", "reason": "", "reason_until": null, "cause": "", "has": [], "lacks": null, "run_pk": null, "endings": 0, "can_retry": false}], "is_cut": false}, "held_up": [], "holds_up_more": false, "parent": null, "children": []}', true, false, '2027-01-04 21:50:43.638051', '2027-01-04 21:50:33.645035', '2027-01-04 21:50:03.206464');
INSERT INTO public.maintenances VALUES (1, 'default', 'V000000030', '', 'U0JANEDOE', 'jane.doe', 'C000000001', 'new warehouse', 'U0JANEDOE', '', '', '2027-01-04 22:50:19.25847', NULL, '2027-01-04 21:50:20.074604', NULL, '2027-01-04 21:51:20.462735', NULL, false, false, '2027-01-04 21:50:19.27854', NULL, 0);
INSERT INTO public.messages VALUES (8, 'default', 'alert:1:1799099385.75683', 'alert', 'C000000001', 'U0JANEDOE', NULL, 20, 1, '{"followers": [], "ping": ["U00SAMLEE"], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:46.265094', '1799099386.275316', '15cb4733d795d0539ec95146f0ff14fd1ec403688fa01bcec915493f1593bc64', false, false, 10, '2027-01-04 21:49:45.757654', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (1, 'default', 'card:V000000006', 'card', 'C000000001', 'U0JANEDOE', NULL, 17, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:42.198327', '1799099382.222387', '01021821b28c9939729de94a290e1bfa7acf1e2b3498172633b67acdef636ea3', false, false, 3, '2027-01-04 21:49:41.977502', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (4, 'default', 'notice:2:1', 'notice', 'C000000001', 'U0JANEDOE', 2, 18, 13, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:43.390239', '1799099383.392978', '0c140439b9444a97f93c8dffcfb2b48699f85a46108674a1e2b72ecbf2c24a8c', false, false, 0, '2027-01-04 21:49:43.33417', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (7, '', 'said:U0JANEDOE:1799099383.582493', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\u270f\ufe0f `jane.doe` changed the alerts here for `recorded_owned`. They are now for `recorded_owned`: failures and recoveries.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:45.222088', '1799099385.224503', '45a7cc1e0f693594cc5bf59a1f907195f977409ce939e7d88b2ad5c9db5a9fb1', false, false, 0, '2027-01-04 21:49:43.583703', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (2, 'default', 'card:V000000007', 'card', 'C000000001', 'U0JANEDOE', NULL, 18, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:42.706466', '1799099382.710940', 'a49aed244586bcc1d12ce4fcb6f309ea8006531476a39312467082fccbfc76c5', false, false, 7, '2027-01-04 21:49:42.570081', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (6, '', 'said:U0JANEDOE:1799099383.493957', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd14 `jane.doe` turned on alerts here for `recorded_owned`: failures and recoveries.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:44.340041', '1799099384.344522', '03e4e6470022e5864b48a2647a700b856677ddf88e2fe6120110ddbdd5ad033c', false, false, 0, '2027-01-04 21:49:43.494794', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (11, 'default', 'said:1:1799099386.377916', 'note', 'C000000001', 'U0JANEDOE', 8, 20, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\ude4b `sam.lee` is on the alert about `recorded_owned`.", "detail": "", "alert_pk": 8, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:47.299629', '1799099387.302665', '1ac720f14440cbdccda812d1d468fc7432e89713036c730d221bb438eb767d10', false, false, 0, '2027-01-04 21:49:46.382882', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (9, 'default', 'picture:8:14', 'picture', 'C000000001', 'U0JANEDOE', 8, 20, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:47.051547', NULL, '', true, false, 0, '2027-01-04 21:49:45.765303', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (14, 'default', 'notice:12:1', 'notice', 'C000000001', 'U0JANEDOE', 12, 22, 16, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:50.403814', '1799099390.411821', 'e7b860675766ed08084e13376b8d198deb4c88c7a687ba692b5ec99266830cad', false, false, 5, '2027-01-04 21:49:49.905485', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (12, 'default', 'card:V000000010', 'card', 'C000000001', 'U0JANEDOE', NULL, 22, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:48.411308', '1799099388.414275', '0b713949a0123b62039d0c35f44f9ba99a355ae73ed639e0581b33b08faae6ee', false, false, 11, '2027-01-04 21:49:46.577419', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (24, '', 'said:U0JANEDOE:1799099393.51427', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd14 `jane.doe` turned on alerts here for `recorded_failing`: failures and recoveries.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:54.409468', '1799099394.412596', '1304e38ad522855290c6f2c116cac460beb57b11d288c3bec8d5667e2eaa5409', false, false, 0, '2027-01-04 21:49:53.527492', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (37, '', 'said:U0JANEDOE:1799099401.729051', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd14 `jane.doe` turned on alerts here for `recorded_failing_guarded`: failures and recoveries.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:02.292061', '1799099402.297298', 'c0e270d6aaffc8a5d5b804ff5fb0cc6bd25d40e9e8f45adcf6cba8b26dfd023f', false, false, 0, '2027-01-04 21:50:01.729928', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (39, 'default', 'picture:38:31', 'picture', 'C000000001', 'U0JANEDOE', 38, 39, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:11.815841', NULL, '', true, false, 0, '2027-01-04 21:50:08.456977', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (21, 'default', 'notice:20:1', 'notice', 'C000000001', 'U0JANEDOE', 20, 24, 18, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:53.408657', '1799099393.417446', '22890848efd823b918d0b9ef8b42492cef4104c71a23db6f5b8d7495a926b986', false, false, 3, '2027-01-04 21:49:52.876268', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (15, 'default', 'picture:12:16', 'picture', 'C000000001', 'U0JANEDOE', 12, 22, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:52.886207', NULL, '', true, false, 0, '2027-01-04 21:49:49.906705', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (22, 'default', 'picture:20:18', 'picture', 'C000000001', 'U0JANEDOE', 20, 24, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:54.816179', NULL, '', true, false, 0, '2027-01-04 21:49:52.877515', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (13, 'default', 'card:V000000012', 'card', 'C000000001', 'U0JANEDOE', NULL, 23, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:49.3163', '1799099389.321705', '0df52c29f3d2bf48c3d723a1250423e0439df3f2e5a3e1f4ee24e6e122fc03d5', false, false, 11, '2027-01-04 21:49:48.624199', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (17, 'default', 'picture:13:17', 'picture', 'C000000001', 'U0JANEDOE', 13, 23, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:53.570328', NULL, '', true, false, 0, '2027-01-04 21:49:50.008782', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (16, 'default', 'notice:13:1', 'notice', 'C000000001', 'U0JANEDOE', 13, 23, 17, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:51.359898', '1799099391.368602', 'db76c1bbf0775ee82fabc36af818c2454d186d9a1725632717c9c9afa53f7795', false, false, 3, '2027-01-04 21:49:50.001895', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (20, 'default', 'card:V000000013', 'card', 'C000000001', 'U0JANEDOE', NULL, 24, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:52.2929', '1799099392.303331', '6bdb8766835ca1c1b0372f33e872614cc150d9e5cebfbe253735aa9fbaec3b60', false, false, 10, '2027-01-04 21:49:51.748871', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (26, 'default', 'picture:25:23', 'picture', 'C000000001', 'U0JANEDOE', 25, 32, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:01.785111', NULL, '', true, false, 0, '2027-01-04 21:49:58.815837', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (30, 'default', 'picture:27:24', 'picture', 'C000000001', 'U0JANEDOE', 27, 33, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:03.415732', NULL, '', true, false, 0, '2027-01-04 21:50:00.232208', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (25, 'default', 'alert:2:1799099398.793318', 'alert', 'C000000001', 'U0JANEDOE', NULL, 32, 2, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:59.092912', '1799099399.098222', '2496201f54a2fb2a84bb2a69c7807974640faf3400edd699270412744efab8d2', false, false, 8, '2027-01-04 21:49:58.794215', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (29, 'default', 'notice:27:1', 'notice', 'C000000001', 'U0JANEDOE', 27, 33, 24, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:00.448327', '1799099400.451919', 'd706764c8eb5dbf9676f3f26d8503817c7dc8fd090bab7b1b203ddc7946cf6fa', false, false, 3, '2027-01-04 21:50:00.230904', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (34, 'default', 'notice:32:1', 'notice', 'C000000001', 'U0JANEDOE', 32, 34, 25, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:01.630145', '1799099401.638364', '37e72134c237f16351e71cb068d5a0cd73e90bcf0a1280238f9a46c4f71064ed', false, false, 5, '2027-01-04 21:50:01.472306', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (32, 'default', 'card:V000000018', 'card', 'C000000001', 'U0JANEDOE', NULL, 34, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:00.888685', '1799099400.893824', '90d60f1b62652e266f5b0293ce8127ac8afc0f693d6ad80de75311e02d75d2de', false, false, 11, '2027-01-04 21:50:00.85395', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (38, 'default', 'alert:3:1799099408.431008', 'alert', 'C000000001', 'U0JANEDOE', NULL, 39, 3, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:09.24765', '1799099409.261076', '8b15f1cc335651f7581e457b2dc9c196e9f815619d6d26d6252e9133d9a51ca0', false, false, 8, '2027-01-04 21:50:08.43565', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (41, 'default', 'range:e54268caaffee80c', 'range', 'C000000001', 'U0JANEDOE', NULL, NULL, 2, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:13.04826', '1799099413.057332', 'd34863169c10dfbfc475597d606fcf80eaad0e7d96216a121a7d5e0df5d82ac0', false, false, 8, '2027-01-04 21:50:13.009816', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (27, 'default', 'card:V000000017', 'card', 'C000000001', 'U0JANEDOE', NULL, 33, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:59.549424', '1799099399.551820', '9fbc8984fa8637b3fd476a07d35aaf968d5c8472ebc585a001e9d6bde1d6f9c0', false, false, 11, '2027-01-04 21:49:59.529728', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (44, 'default', 'booking:11', 'booking', 'C000000001', 'U0JANEDOE', NULL, NULL, 1, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": 11, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:17.658394', '1799099417.679276', 'aa3f058ad1e3b6979a33cd7d36020481d704b011ca48d3e435c7aece5c20a144', false, false, 0, '2027-01-04 21:50:17.567835', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (35, 'default', 'picture:32:25', 'picture', 'C000000001', 'U0JANEDOE', 32, 34, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:03.525859', NULL, '', true, false, 0, '2027-01-04 21:50:01.475638', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (45, 'default', 'approval:12', 'approval', 'C000000001', 'U0JANEDOE', NULL, NULL, 12, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:19.000577', '1799099419.004421', 'f1cbcfd4b9dfad95c750fef83e7a0702aae1595a82af661e409216712335015e', false, false, 0, '2027-01-04 21:50:18.96232', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (42, 'default', 'range:2:1799099413.007066:0:failure', 'note', 'C000000001', 'U0JANEDOE', 41, NULL, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "<@U0JANEDOE> \u274c `recorded_days` failed for Sun 1 Jun 2025. The other days go on, and I will ping you at the end. Task `only` failed.", "detail": "The task left no log, so it may never have started.", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:16.984275', '1799099416.986590', 'dbeefb07e0680ab6f444689d5ee68a65fa77f04ae6593150d2ae0f450b175caf', false, false, 0, '2027-01-04 21:50:16.957873', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (48, '', 'said:U0JANEDOE:1799099420.323152', 'note', 'C000000001', 'U0JANEDOE', NULL, NULL, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\u270f\ufe0f `jane.doe` changed the alerts here for `recorded_failing`. They are now for `recorded_failing`: failures and recoveries, a digest at 19:50 (America/Los_Angeles) every day.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:20.393999', '1799099420.400298', 'c85a5678d11b59df03b660e5389454697ed6ea49a664f318292a4b07b8c6065b', false, false, 0, '2027-01-04 21:50:20.323793', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (40, 'default', 'range:3939309cf19e289d', 'range', 'C000000001', 'U0JANEDOE', NULL, NULL, 1, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:11.600491', '1799099411.604667', '192171219ca503a55fa300c61a8fad1957729f70dc634585e8513d27a2677a67', false, false, 7, '2027-01-04 21:50:11.399907', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (49, '', 'digest:2:2027-01-04 21:50:19.368663+00:00', 'digest', 'C000000001', 'U0JANEDOE', NULL, NULL, 2, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": {"about": "recorded_failing", "zone": "America/Los_Angeles", "since": "2027-01-03T21:50:21.167132Z", "at": "2027-01-04T21:50:21.167132Z", "dags": 1, "entries": [{"dag": ["default", "recorded_failing"], "concern": "failed", "since": "2027-01-04T21:49:54.465250Z", "run_id": "test__c3242ae03d85494ba2c43dd89d6287f4", "count": 2, "out_of": 0, "may_be_more": false, "seconds": null, "usual_seconds": null, "task_id": "", "is_marked": false, "taken_by": "", "owners": [], "pause": {"by": "", "is_in_airflow": false, "at": null, "reason": "", "until": null}, "chain": {"steps": [{"dag_id": "recorded_failing", "run_id": "test__c3242ae03d85494ba2c43dd89d6287f4", "standing": "failed", "edge": null, "date": null, "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "at": "2027-01-04T21:49:54.767045Z", "reason": "", "reason_until": null, "cause": "The task left no log, so it may never have started.", "has": [], "lacks": null, "run_pk": 32, "endings": 1, "can_retry": true}], "is_cut": false}}], "left_out": {}, "unanswered": 0, "past_limit": 0, "lacks_list": false}, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:21.95431', '1799099421.957589', 'de5cf2a3ed6cb82add49ed3950090f0723cdda921e7033ddd4c48a02c63c48c1', false, false, 0, '2027-01-04 21:50:21.886615', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (47, 'default', 'maintenance:1', 'maintenance', 'C000000001', 'U0JANEDOE', NULL, NULL, 1, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:20.275246', '1799099420.284195', '9b77e7e8135c03f5d73c5525fa8b31091b9bc01ba589977542e52df3f6a9ea62', false, false, 3, '2027-01-04 21:50:19.308822', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (50, 'default', 'approval:13', 'approval', 'C000000001', 'U0JANEDOE', NULL, NULL, 13, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:24.03752', '1799099424.053740', '72112183050db281db0c58dcfa881a9fd3b1fa6747f1807e935e80ef4a9d9271', false, false, 0, '2027-01-04 21:50:23.979653', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (52, 'default', 'card:37:U0JANEDOE:1799099402.84176', 'card', 'C000000001', 'U0JANEDOE', NULL, 37, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:24.498068', '1799099424.520491', 'a60baf63a82b60214906aeab02ba4fc86f0700878de73706211c4882ef47ff27', false, false, 0, '2027-01-04 21:50:24.350412', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (53, 'default', 'approval:14', 'approval', 'C000000001', 'U0JANEDOE', 52, 37, 14, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:24.695938', '1799099424.702727', 'aaf5ac7daa5083a4ba1482cd3ad38822246b7c1452434e6ffcad964ebe3745ff', false, false, 0, '2027-01-04 21:50:24.356405', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (55, 'default', 'approval:16', 'approval', 'C000000001', 'U0JANEDOE', 38, NULL, 16, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:26.300229', '1799099426.310844', '34907ab57f9f1d1cd5f61a0696e217a0b6a1ddbd62b0cb4ffaac0b16de6961c3', false, false, 0, '2027-01-04 21:50:24.494979', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (58, 'default', 'card:V000000037', 'card', 'C000000001', 'U0JANEDOE', NULL, 50, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:28.271411', '1799099428.277425', '046f726c7f9d124e32c32508054c4f515fbc10335f3684d3394646b72be1e74d', false, false, 0, '2027-01-04 21:50:24.963741', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (54, 'default', 'approval:15', 'approval', 'C000000001', 'U0JANEDOE', 27, 33, 15, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:25.210337', '1799099425.221380', '4dfb004d210525359655b6dde80aac0668d226b243adf78dd9247225b84c9e4e', false, false, 0, '2027-01-04 21:50:24.455736', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (69, 'default', 'delayed:22', 'note', 'C000000001', 'U0JANEDOE', 20, 24, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd52 `jane.doe` asked to change a task of `recorded_cards`, but Airflow is not answering. I will keep trying until <!date^1799100031^{date_short_pretty} at {time}|2027-01-04 22:00 UTC>.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:35.936896', '1799099435.947339', 'b0490410b07d534a6a425f6aa904e831331e159fe52152dc5b201d7692c4afb6', false, false, 0, '2027-01-04 21:50:35.052637', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (64, 'default', 'card:30:U0JANEDOE:1799099398.178176', 'card', 'C000000001', 'U0JANEDOE', NULL, 30, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:31.937288', '1799099431.966033', 'a1cb54aeb2157e50c5194582038521ebb7f041a447651b012be80bf05454ad64', false, false, 0, '2027-01-04 21:50:31.816166', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (63, 'default', 'range:3537846c0b5b3681', 'range', 'C000000001', 'U0JANEDOE', NULL, NULL, 3, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:31.647757', '1799099431.656312', 'b6b3c90abd0db79d54a2ce5786c0336d64aa56bb472f0999f2361beda408b765', false, false, 8, '2027-01-04 21:50:31.553276', '2027-01-04 21:50:38.828989', NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (70, 'default', 'delayed:23', 'note', 'C000000001', 'U0JANEDOE', 25, 32, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd52 `jane.doe` asked to retry the failed runs of `recorded_failing`, but Airflow is not answering. I will keep trying until <!date^1799100031^{date_short_pretty} at {time}|2027-01-04 22:00 UTC>.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:36.849004', '1799099436.862716', '805deb8b6348d5a7802dd7bf1c92e54c861d5b39545556db66a11f65fa26e248', false, false, 0, '2027-01-04 21:50:35.317557', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (56, 'default', 'approval:17', 'approval', 'C000000001', 'U0JANEDOE', 32, 34, 17, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:27.287743', '1799099427.298350', '48fd90c69cd4207b903361ebc3c76b4ac646a1cfc62f676e4a628b2a9a89ffa6', false, false, 0, '2027-01-04 21:50:24.536675', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (65, 'default', 'delayed:20', 'note', 'C000000001', 'U0JANEDOE', 64, 30, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd52 `jane.doe` asked to rerun every task of `recorded_reruns`, but Airflow is not answering. I will keep trying until <!date^1799100031^{date_short_pretty} at {time}|2027-01-04 22:00 UTC>.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:32.999275', '1799099433.004271', '71989723668f3644c1e841299ac2f8d82c105b65f6e25f93c3f65057e4428288', false, false, 0, '2027-01-04 21:50:32.962255', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (66, 'default', 'card:V000000045', 'card', 'C000000001', 'U0JANEDOE', NULL, 53, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:33.453507', '1799099433.465920', 'f70af26e3c8790668a2ba9baa01fceea24b7e2b3325c1f7376071fede92e888a', false, false, 3, '2027-01-04 21:50:33.247812', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (68, 'default', 'delayed:21', 'note', 'C000000001', 'U0JANEDOE', 13, 23, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd52 `jane.doe` asked to retry the failed tasks of `recorded_cards`, but Airflow is not answering. I will keep trying until <!date^1799100031^{date_short_pretty} at {time}|2027-01-04 22:00 UTC>.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:35.300506', '1799099435.309063', 'b668884050dff28151e9cf3fc855b4595b839fdfd5e0233f46e0ab962ae4ab4f', false, false, 0, '2027-01-04 21:50:34.854668', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (67, 'default', 'delayed:25', 'note', 'C000000001', 'U0JANEDOE', 3, 19, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "\ud83d\udd52 `jane.doe` asked to cancel `recorded_cards`, but Airflow is not answering. I will keep trying until <!date^1799100033^{date_short_pretty} at {time}|2027-01-04 22:00 UTC>.", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:50:34.981852', '1799099434.987286', 'cda33bd47cd633c243733aa2194ff4c86341a1b4c119f2fb56557270ddc5aa92', false, false, 0, '2027-01-04 21:50:34.828194', NULL, NULL, NULL, 0, false);
INSERT INTO public.messages VALUES (3, 'default', 'card:V000000008', 'card', 'C000000001', 'U0JANEDOE', NULL, 19, NULL, '{"followers": [], "ping": [], "earlier": [], "count": 0, "markup": "", "detail": "", "alert_pk": null, "broadcast": false, "asked": false, "source": null, "file_channel": "", "request_pk": null, "digest": null, "moment": null, "spare": null}', NULL, '2027-01-04 21:49:43.102904', '1799099383.105623', 'fb0d349603f6c004338214e59a38e52b3093d1b852eb5c731820a4023d09a4e2', false, true, 9, '2027-01-04 21:49:43.008453', '2027-01-04 21:50:38.231598', NULL, NULL, 0, false);
INSERT INTO public.range_runs VALUES (1, 'default', 1, '2025-06-01 00:00:00', '{"logical_date": "2025-06-01T00:00:00Z", "start": "2025-06-01T00:00:00Z", "end": "2025-06-01T00:00:00Z", "fires_at_end": true}', 'backfill__2025-06-01T00:00:00+00:00', 'backfill', 'started', 'waiting', true, '', '', '', NULL, NULL);
INSERT INTO public.range_runs VALUES (2, 'default', 1, '2025-06-02 00:00:00', '{"logical_date": "2025-06-02T00:00:00Z", "start": "2025-06-02T00:00:00Z", "end": "2025-06-02T00:00:00Z", "fires_at_end": true}', 'backfill__2025-06-02T00:00:00+00:00', 'backfill', 'started', 'waiting', true, '', '', '', NULL, NULL);
INSERT INTO public.range_runs VALUES (3, 'default', 1, '2025-06-03 00:00:00', '{"logical_date": "2025-06-03T00:00:00Z", "start": "2025-06-03T00:00:00Z", "end": "2025-06-03T00:00:00Z", "fires_at_end": true}', 'backfill__2025-06-03T00:00:00+00:00', 'backfill', 'started', 'waiting', true, '', '', '', NULL, NULL);
INSERT INTO public.range_runs VALUES (4, 'default', 1, '2025-06-04 00:00:00', '{"logical_date": "2025-06-04T00:00:00Z", "start": "2025-06-04T00:00:00Z", "end": "2025-06-04T00:00:00Z", "fires_at_end": true}', 'backfill__2025-06-04T00:00:00+00:00', 'backfill', 'started', 'waiting', true, '', '', '', NULL, NULL);
INSERT INTO public.range_runs VALUES (8, 'default', 2, '2025-06-04 00:00:00', '{"logical_date": "2025-06-04T00:00:00Z", "start": null, "end": null, "fires_at_end": false}', 'manual__jane.doe_2027-01-04T13:50:12.964819-0800__for_2025-06-04T00:00:00', 'create', 'planned', 'waiting', true, '', '', '', NULL, NULL);
INSERT INTO public.range_runs VALUES (6, 'default', 2, '2025-06-02 00:00:00', '{"logical_date": "2025-06-02T00:00:00Z", "start": null, "end": null, "fires_at_end": false}', 'manual__jane.doe_2027-01-04T13:50:12.964819-0800__for_2025-06-02T00:00:00', 'create', 'started', 'waiting', true, '', '', '', NULL, NULL);
INSERT INTO public.range_runs VALUES (5, 'default', 2, '2025-06-01 00:00:00', '{"logical_date": "2025-06-01T00:00:00Z", "start": null, "end": null, "fires_at_end": false}', 'manual__jane.doe_2027-01-04T13:50:12.964819-0800__for_2025-06-01T00:00:00', 'create', 'started', 'failed', true, 'only', '', 'The task left no log, so it may never have started.', '2027-01-04 21:50:13.587144', NULL);
INSERT INTO public.range_runs VALUES (7, 'default', 2, '2025-06-03 00:00:00', '{"logical_date": "2025-06-03T00:00:00Z", "start": null, "end": null, "fires_at_end": false}', 'manual__jane.doe_2027-01-04T13:50:12.964819-0800__for_2025-06-03T00:00:00', 'create', 'started', 'waiting', true, '', '', '', NULL, NULL);
INSERT INTO public.range_runs VALUES (10, 'default', 3, '2025-06-02 00:00:00', '{"logical_date": "2025-06-02T00:00:00Z", "start": null, "end": null, "fires_at_end": false}', 'day_2', 'clear', 'planned', 'waiting', false, '', '', '', '2027-01-04 21:49:53.940039', NULL);
INSERT INTO public.range_runs VALUES (9, 'default', 3, '2025-06-01 00:00:00', '{"logical_date": "2025-06-01T00:00:00Z", "start": null, "end": null, "fires_at_end": false}', 'day_1', 'clear', 'starting', 'waiting', false, '', '', '', '2027-01-04 21:49:53.79858', NULL);
INSERT INTO public.ranges VALUES (2, 'default', 'recorded_days', '["2025-06-01", "2025-06-04"]', '{"scope": "missing_and_failed", "at_once": 2, "newest_first": false}', '2027-01-04 21:50:13.007066', '{}', '', '[]', 'Started from Slack by Jane Doe (U0JANEDOE).', '', false, false, false, 'manual__jane.doe_2027-01-04T13:50:12.964819-0800', false, false, '', 0, 0, 10, 'U0JANEDOE', NULL, NULL, NULL, NULL, NULL, '2027-01-04 21:50:29.209318', NULL, '2027-01-04 21:50:37.579221', NULL, NULL);
INSERT INTO public.ranges VALUES (3, 'default', 'recorded_reruns', '["2025-06-01", "2025-06-02"]', '{"scope": "missing_and_failed", "at_once": 2, "newest_first": false}', '2027-01-04 21:50:31.55033', '{}', '', '[]', 'Started from Slack by Jane Doe (U0JANEDOE).', 'Airflow answered with an error (HTTP 503). Try again in a minute. I will keep trying.', false, false, false, 'manual__jane.doe_2027-01-04T13:50:31.459869-0800', false, false, '', 0, 4, 19, 'U0JANEDOE', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-04 21:50:40.900783', NULL, NULL);
INSERT INTO public.ranges VALUES (1, 'default', 'recorded_backfilled', '["2025-06-01", "2025-06-04"]', '{"scope": "missing_and_failed", "at_once": 2, "newest_first": false}', '2027-01-04 21:50:11.358131', '{}', '', '[]', 'Started from Slack by Jane Doe (U0JANEDOE).', '', false, false, false, 'manual__jane.doe_2027-01-04T13:50:11.107563-0800', false, false, '', 0, 0, 9, 'U0JANEDOE', NULL, 4, 0, NULL, NULL, '2027-01-04 21:50:28.808854', NULL, '2027-01-04 21:50:36.972717', NULL, NULL);
INSERT INTO public.requests VALUES (1, 'default', 'view:V000000006', 'trigger', 'done', 'recorded_cards', 17, 'U0JANEDOE', 'jane.doe', 'C000000001', 1, '{}', '[]', NULL, '2027-01-04 21:59:41.983868', '2027-01-04 21:49:41.983863', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (2, 'default', 'view:V000000007', 'trigger', 'done', 'recorded_cards', 18, 'U0JANEDOE', 'jane.doe', 'C000000001', 2, '{}', '[]', NULL, '2027-01-04 21:59:42.571956', '2027-01-04 21:49:42.571953', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (7, 'default', 'view:V000000017', 'trigger', 'done', 'recorded_cards_guarded', 33, 'U0JANEDOE', 'jane.doe', 'C000000001', 27, '{}', '[]', 'U00ADAOPS', '2027-01-04 21:59:59.629033', '2027-01-04 21:49:59.531167', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (3, 'default', 'view:V000000008', 'trigger', 'done', 'recorded_cards', 19, 'U0JANEDOE', 'jane.doe', 'C000000001', 3, '{}', '[]', NULL, '2027-01-04 21:59:43.009838', '2027-01-04 21:49:43.009836', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (4, 'default', 'view:V000000010', 'trigger', 'done', 'recorded_cards', 22, 'U0JANEDOE', 'jane.doe', 'C000000001', 12, '{}', '[]', NULL, '2027-01-04 21:59:46.578676', '2027-01-04 21:49:46.578672', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (5, 'default', 'view:V000000012', 'trigger', 'done', 'recorded_cards', 23, 'U0JANEDOE', 'jane.doe', 'C000000001', 13, '{}', '[]', NULL, '2027-01-04 21:59:48.626428', '2027-01-04 21:49:48.626424', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (19, 'default', 'view:3537846c0b5b3681', 'rerun days', 'done', 'recorded_reruns', NULL, 'U0JANEDOE', 'jane.doe', 'C000000001', NULL, '{}', '["For Sun 1 Jun 2025 to Mon 2 Jun 2025", "2 days failed (Sun 1 Jun 2025 to Mon 2 Jun 2025): will run again, every task.", "The DAG is paused, so nothing will run until someone unpauses it.", "2 at once, oldest first. No recent run has succeeded, so there is no telling how long it takes."]', NULL, '2027-01-04 22:00:31.486311', '2027-01-04 21:50:31.486306', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (6, 'default', 'view:V000000013', 'trigger', 'done', 'recorded_cards', 24, 'U0JANEDOE', 'jane.doe', 'C000000001', 20, '{}', '[]', NULL, '2027-01-04 21:59:51.755944', '2027-01-04 21:49:51.755938', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (8, 'default', 'view:V000000018', 'trigger', 'done', 'recorded_cards_guarded', 34, 'U0JANEDOE', 'jane.doe', 'C000000001', 32, '{}', '[]', 'U00ADAOPS', '2027-01-04 22:00:00.938167', '2027-01-04 21:50:00.856564', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (25, 'default', 'cancel:19:0', 'cancel', 'pending', 'recorded_cards', 19, 'U0JANEDOE', 'jane.doe', 'C000000001', 3, '{}', '[]', NULL, '2027-01-04 22:00:33.52331', '2027-01-04 21:50:33.523308', '2027-01-04 21:50:38.491662', NULL, NULL, 3);
INSERT INTO public.requests VALUES (23, 'default', 'retry all:2:2:2', 'retry all', 'pending', 'recorded_failing', NULL, 'U0JANEDOE', 'jane.doe', 'C000000001', 25, '{"incident_pk": 2, "failed": [{"pk": 31, "run_id": "test__525d50a31e1f443089eede449a8158e9", "mark": "failed|1799099394.46525"}, {"pk": 32, "run_id": "test__c3242ae03d85494ba2c43dd89d6287f4", "mark": "failed|1799099394.767045"}]}', '["test__525d50a31e1f443089eede449a8158e9", "test__c3242ae03d85494ba2c43dd89d6287f4"]', NULL, '2027-01-04 22:00:31.921843', '2027-01-04 21:50:31.921839', '2027-01-04 21:50:39.657594', NULL, NULL, 3);
INSERT INTO public.requests VALUES (20, 'default', 'rerun:30:1', 'rerun', 'pending', 'recorded_reruns', 30, 'U0JANEDOE', 'jane.doe', 'C000000001', 64, '{"mark": "2027-01-04T21:49:54.209225Z", "previewed": ["For Tue 3 Jun 2025", "Its run: failed. Every task will run again.", "The DAG is paused, so nothing will run until someone unpauses it.", "ds = 2025-06-03 \u00b7 logical date Tue 3 Jun 2025 00:00 UTC", "No recent run has succeeded, so there is no telling how long it takes."], "unpauses": false, "is_theirs": false}', '["For Tue 3 Jun 2025", "Its run: failed. Every task will run again.", "The DAG is paused, so nothing will run until someone unpauses it.", "ds = 2025-06-03 \u00b7 logical date Tue 3 Jun 2025 00:00 UTC", "No recent run has succeeded, so there is no telling how long it takes."]', NULL, '2027-01-04 22:00:31.821873', '2027-01-04 21:50:31.821869', '2027-01-04 21:50:40.933195', NULL, NULL, 4);
INSERT INTO public.requests VALUES (21, 'default', 'retry:23:1', 'retry', 'pending', 'recorded_cards', 23, 'U0JANEDOE', 'jane.doe', 'C000000001', 13, '{"mark": "failed|1799099389.386156"}', '[]', NULL, '2027-01-04 22:00:31.881127', '2027-01-04 21:50:31.881124', '2027-01-04 21:50:39.371584', NULL, NULL, 3);
INSERT INTO public.requests VALUES (22, 'default', 'change task:24:1mark_success:"only[-1]":failed:0', 'change task', 'pending', 'recorded_cards', 24, 'U0JANEDOE', 'jane.doe', 'C000000001', 20, '{"plan": {"verb": "mark_success", "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "cleared": [], "will_run": [], "will_skip": [], "stay_blocked": []}, "reason": "Checked in the warehouse", "signature": "Marked as a success from Slack by Jane Doe (U0JANEDOE)."}', '["Mark only as a success.", "No other task is rerun or skipped.", "Reason: Checked in the warehouse"]', NULL, '2027-01-04 22:00:31.898937', '2027-01-04 21:50:31.898934', '2027-01-04 21:50:39.508865', NULL, NULL, 3);
INSERT INTO public.requests VALUES (9, 'default', 'view:3939309cf19e289d', 'fill days', 'done', 'recorded_backfilled', NULL, 'U0JANEDOE', 'jane.doe', 'C000000001', NULL, '{}', '["For Sun 1 Jun 2025 to Wed 4 Jun 2025", "4 days missing (Sun 1 Jun 2025 to Wed 4 Jun 2025): will start.", "The DAG is paused, so nothing will run until someone unpauses it.", "2 at once, oldest first. No recent run has succeeded, so there is no telling how long it takes."]', NULL, '2027-01-04 22:00:11.120879', '2027-01-04 21:50:11.120875', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (11, 'default', 'view:V000000027', 'book', 'done', 'recorded_booked', NULL, 'U0JANEDOE', 'jane.doe', 'C000000001', NULL, '{}', '["label = \"booked\"", "When: Every day at 01:00 (America/Los_Angeles), with no end date", "First start: Tue 5 Jan at 01:00", "One approval covers all of its starts."]', NULL, '2027-01-04 22:00:17.501224', '2027-01-04 21:50:17.501222', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (10, 'default', 'view:e54268caaffee80c', 'fill days', 'done', 'recorded_days', NULL, 'U0JANEDOE', 'jane.doe', 'C000000001', NULL, '{}', '["For Sun 1 Jun 2025 to Wed 4 Jun 2025", "4 days missing (Sun 1 Jun 2025 to Wed 4 Jun 2025): will start.", "The DAG is paused, so nothing will run until someone unpauses it.", "2 at once, oldest first. No recent run has succeeded, so there is no telling how long it takes."]', NULL, '2027-01-04 22:00:12.972602', '2027-01-04 21:50:12.972599', NULL, NULL, NULL, 1);
INSERT INTO public.requests VALUES (12, 'default', 'view:V000000029', 'book', 'awaiting approval', 'recorded_booked_guarded', NULL, 'U0JANEDOE', 'jane.doe', 'C000000001', NULL, '{"view_id": "V000000029", "booked": {"schedule": {"repeat": "daily", "zone": "America/Los_Angeles", "at": "01:00:00", "last_day": null, "weekdays": [], "day_of_month": null}, "values": {"label": "none"}, "left_out": [], "extra_conf": {}, "note": "", "logical_date": null, "days": "", "scope": "missing_and_failed"}, "first_start": "2027-01-05T09:00:00Z", "replaces": null, "approver_name": ""}', '["label = \"none\"", "When: Every day at 01:00 (America/Los_Angeles), with no end date", "First start: Tue 5 Jan at 01:00", "One approval covers all of its starts."]', NULL, '2027-01-05 21:50:18.959964', '2027-01-04 21:50:18.959973', '2027-01-05 21:50:18.959964', NULL, NULL, 0);
INSERT INTO public.requests VALUES (13, 'default', 'view:d5e27ccd8fe8e1aa', 'rerun days', 'awaiting approval', 'recorded_reruns_guarded', NULL, 'U0JANEDOE', 'jane.doe', 'C000000001', NULL, '{"preview_id": "d5e27ccd8fe8e1aa", "span": ["2025-06-01", "2025-06-02"], "conf": {}, "secret_names": [], "note": "", "wants_run_id": false, "unpauses": false, "work": [{"slot": {"logical_date": "2025-06-01T00:00:00Z", "start": null, "end": null, "fires_at_end": false}, "standing": "failed", "run": {"started_at": null, "ended_at": "2027-01-04T21:50:02.050346Z", "run_id": "day_1", "slot": {"logical_date": "2025-06-01T00:00:00Z", "start": "2025-06-01T00:00:00Z", "end": "2025-06-01T00:00:00Z", "fires_at_end": false}, "state": "failed", "run_type": "manual", "result": "failed"}}, {"slot": {"logical_date": "2025-06-02T00:00:00Z", "start": null, "end": null, "fires_at_end": false}, "standing": "failed", "run": {"started_at": null, "ended_at": "2027-01-04T21:50:02.306721Z", "run_id": "day_2", "slot": {"logical_date": "2025-06-02T00:00:00Z", "start": "2025-06-02T00:00:00Z", "end": "2025-06-02T00:00:00Z", "fires_at_end": false}, "state": "failed", "run_type": "manual", "result": "failed"}}], "choice": {"scope": "missing_and_failed", "at_once": 2, "newest_first": false}, "by_backfill": false, "needs_backfill": false, "depends_on_past": false, "usual_seconds": null, "run_id_stem": "manual__jane.doe_2027-01-04T13:50:23.961748-0800", "signature": "Started from Slack by Jane Doe (U0JANEDOE).", "previewed": ["For Sun 1 Jun 2025 to Mon 2 Jun 2025", "2 days failed (Sun 1 Jun 2025 to Mon 2 Jun 2025): will run again, every task.", "The DAG is paused, so nothing will run until someone unpauses it.", "2 at once, oldest first. No recent run has succeeded, so there is no telling how long it takes."], "clears_own_runs": false}', '["For Sun 1 Jun 2025 to Mon 2 Jun 2025", "2 days failed (Sun 1 Jun 2025 to Mon 2 Jun 2025): will run again, every task.", "The DAG is paused, so nothing will run until someone unpauses it.", "2 at once, oldest first. No recent run has succeeded, so there is no telling how long it takes."]', NULL, '2027-01-05 21:50:23.975822', '2027-01-04 21:50:23.975833', '2027-01-05 21:50:23.975822', NULL, NULL, 0);
INSERT INTO public.requests VALUES (14, 'default', 'rerun:37:1', 'rerun', 'awaiting approval', 'recorded_reruns_guarded', 37, 'U0JANEDOE', 'jane.doe', 'C000000001', 52, '{"mark": "2027-01-04T21:50:02.455700Z", "previewed": ["For Tue 3 Jun 2025", "Its run: failed. Every task will run again.", "The DAG is paused, so nothing will run until someone unpauses it.", "ds = 2025-06-03 \u00b7 logical date Tue 3 Jun 2025 00:00 UTC", "No recent run has succeeded, so there is no telling how long it takes."], "unpauses": false, "is_theirs": false}', '["For Tue 3 Jun 2025", "Its run: failed. Every task will run again.", "The DAG is paused, so nothing will run until someone unpauses it.", "ds = 2025-06-03 \u00b7 logical date Tue 3 Jun 2025 00:00 UTC", "No recent run has succeeded, so there is no telling how long it takes."]', NULL, '2027-01-05 21:50:24.354399', '2027-01-04 21:50:24.35441', '2027-01-05 21:50:24.354399', NULL, NULL, 0);
INSERT INTO public.requests VALUES (15, 'default', 'retry:33:1', 'retry', 'awaiting approval', 'recorded_cards_guarded', 33, 'U0JANEDOE', 'jane.doe', 'C000000001', 27, '{"mark": "failed|1799099400.037581"}', '[]', NULL, '2027-01-05 21:50:24.448821', '2027-01-04 21:50:24.448832', '2027-01-05 21:50:24.448821', NULL, NULL, 0);
INSERT INTO public.requests VALUES (16, 'default', 'retry all:3:2:2', 'retry all', 'awaiting approval', 'recorded_failing_guarded', NULL, 'U0JANEDOE', 'jane.doe', 'C000000001', 38, '{"incident_pk": 3, "failed": [{"pk": 38, "run_id": "test__2b07b6e808cb4bb29b4ec601c7257fbe", "mark": "failed|1799099402.718145"}, {"pk": 39, "run_id": "test__67974bac666643a2a8a71a6b02f762cd", "mark": "failed|1799099402.877297"}]}', '["test__2b07b6e808cb4bb29b4ec601c7257fbe", "test__67974bac666643a2a8a71a6b02f762cd"]', NULL, '2027-01-05 21:50:24.487511', '2027-01-04 21:50:24.487523', '2027-01-05 21:50:24.487511', NULL, NULL, 0);
INSERT INTO public.requests VALUES (17, 'default', 'change task:34:1mark_success:"only[-1]":failed:0', 'change task', 'awaiting approval', 'recorded_cards_guarded', 34, 'U0JANEDOE', 'jane.doe', 'C000000001', 32, '{"plan": {"verb": "mark_success", "task": {"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}, "cleared": [], "will_run": [], "will_skip": [], "stay_blocked": []}, "reason": "Checked in the warehouse", "signature": "Marked as a success from Slack by Jane Doe (U0JANEDOE)."}', '["Mark only as a success.", "No other task is rerun or skipped.", "Reason: Checked in the warehouse"]', NULL, '2027-01-05 21:50:24.530989', '2027-01-04 21:50:24.531001', '2027-01-05 21:50:24.530989', NULL, NULL, 0);
INSERT INTO public.requests VALUES (18, 'default', 'view:V000000037', 'trigger', 'awaiting approval', 'recorded_cards_guarded', 50, 'U0JANEDOE', 'jane.doe', 'C000000001', 58, '{"conf": {"label": "trigger"}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait", "view_id": "V000000037", "run_id": "manual__jane.doe_2027-01-04T13:50:24.939827-0800", "logical_date": null, "interval": null, "secret_names": [], "may_have_twin": false}', '[]', NULL, '2027-01-05 21:50:24.971877', '2027-01-04 21:50:24.971889', '2027-01-05 21:50:24.971877', NULL, NULL, 0);
INSERT INTO public.requests VALUES (24, 'default', 'view:V000000045', 'trigger', 'pending', 'recorded_cards', 53, 'U0JANEDOE', 'jane.doe', 'C000000001', 66, '{"conf": {"label": "trigger"}, "signature": "Triggered from Slack by Jane Doe (U0JANEDOE).", "note": "", "if_paused": "wait", "view_id": "V000000045", "run_id": "manual__jane.doe_2027-01-04T13:50:33.238886-0800", "logical_date": null, "interval": null, "secret_names": [], "may_have_twin": false}', '[]', NULL, '2027-01-04 22:00:33.25298', '2027-01-04 21:50:33.252977', '2027-01-04 21:50:37.555376', NULL, NULL, 3);
INSERT INTO public.runs VALUES (17, 'default', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:41.970076-0800', 'queued', 'manual', '2027-01-04 21:49:41.492686', '2027-01-04 21:49:42.046802', NULL, NULL, 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "live"}', '[]', false, '{"counts": {}, "at_work": [], "waiting": "The DAG is paused, so this run waits until someone unpauses it.", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 0, '', '2027-01-04 21:50:37.70104', '2027-01-04 21:49:42.094357', '2027-01-04 21:49:41.973388', NULL, '', '', false, false, '[]', '{}', '{}');
INSERT INTO public.runs VALUES (18, 'default', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:42.558771-0800', 'success', 'manual', '2027-01-04 21:49:42.062001', '2027-01-04 21:49:42.601755', '2027-01-04 21:49:43.08315', '2027-01-04 21:49:43.11315', 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "succeeded"}', '[]', false, '{"counts": {"success": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'success|1799099383.08315', '2027-01-04 21:49:45.162085', '2027-01-04 21:49:43.31466', '2027-01-04 21:49:42.563501', 'succeeded', '', '', true, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (22, 'default', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:46.571739-0800', 'failed', 'manual', '2027-01-04 21:49:46.063105', '2027-01-04 21:49:46.600287', NULL, '2027-01-04 21:49:48.439663', 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "failed"}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099388.439663', '2027-01-04 21:49:51.627083', '2027-01-04 21:49:49.867114', '2027-01-04 21:49:46.574957', 'failed', '', '', true, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (20, 'default', 'recorded_owned', 'test__d6ca613444014c9ebe0699da9732f009', 'failed', 'manual', '2027-01-04 21:49:43.594623', '2027-01-04 21:49:43.679754', NULL, '2027-01-04 21:49:43.779846', 'admin', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099383.779846', NULL, '2027-01-04 21:49:45.487943', '2027-01-04 21:49:45.472534', 'failed', '', '', true, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (23, 'default', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:48.619044-0800', 'failed', 'manual', '2027-01-04 21:49:48.107285', '2027-01-04 21:49:48.648577', NULL, '2027-01-04 21:49:49.386156', 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "retry"}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099389.386156', '2027-01-04 21:49:51.151994', '2027-01-04 21:49:49.963752', '2027-01-04 21:49:48.621941', 'failed', '', '', true, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (24, 'default', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:51.743949-0800', 'failed', 'manual', '2027-01-04 21:49:51.261539', '2027-01-04 21:49:51.816337', NULL, '2027-01-04 21:49:52.385142', 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "change task"}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099392.385142', '2027-01-04 21:49:51.897914', '2027-01-04 21:49:52.864662', '2027-01-04 21:49:51.746633', 'failed', '', '', true, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (25, 'default', 'recorded_reruns', 'day_1', 'failed', 'manual', '2025-06-01 00:00:00', '2027-01-04 21:49:53.657119', NULL, '2027-01-04 21:49:53.79858', 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099393.79858', NULL, '2027-01-04 21:49:54.167404', '2027-01-04 21:49:54.14867', 'failed', '', '', false, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (26, 'default', 'recorded_reruns', 'day_2', 'failed', 'manual', '2025-06-02 00:00:00', '2027-01-04 21:49:53.826558', NULL, '2027-01-04 21:49:53.940039', 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099393.940039', NULL, '2027-01-04 21:49:54.187948', '2027-01-04 21:49:54.181425', 'failed', '', '', false, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (19, 'default', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:49:43.002490-0800', 'queued', 'manual', '2027-01-04 21:49:42.49012', '2027-01-04 21:49:43.032129', NULL, NULL, 'jane.doe', 'U0JANEDOE', NULL, 'U0JANEDOE', true, '{"label": "cancel"}', '[]', false, '{"counts": {}, "at_work": [], "waiting": "The DAG is paused, so this run waits until someone unpauses it.", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 0, '', '2027-01-04 21:50:41.465667', '2027-01-04 21:49:43.063237', '2027-01-04 21:49:43.006438', NULL, 'sent', 'jane.doe', false, false, '[]', '{}', '{}');
INSERT INTO public.runs VALUES (31, 'default', 'recorded_failing', 'test__525d50a31e1f443089eede449a8158e9', 'failed', 'manual', '2027-01-04 21:49:54.236124', '2027-01-04 21:49:54.261893', NULL, '2027-01-04 21:49:54.46525', 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099394.46525', NULL, '2027-01-04 21:49:58.208358', '2027-01-04 21:49:58.199209', 'failed', '', '', false, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (32, 'default', 'recorded_failing', 'test__c3242ae03d85494ba2c43dd89d6287f4', 'failed', 'manual', '2027-01-04 21:49:54.483131', '2027-01-04 21:49:54.52521', NULL, '2027-01-04 21:49:54.767045', 'admin', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099394.767045', NULL, '2027-01-04 21:49:58.239947', '2027-01-04 21:49:58.224905', 'failed', '', '', true, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (33, 'default', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:49:59.525531-0800', 'failed', 'manual', '2027-01-04 21:49:59.161693', '2027-01-04 21:49:59.725233', NULL, '2027-01-04 21:50:00.037581', 'jane.doe', 'U0JANEDOE', 'U00ADAOPS', NULL, true, '{"label": "retry"}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099400.037581', '2027-01-04 21:49:59.778498', '2027-01-04 21:50:00.216778', '2027-01-04 21:49:59.527945', 'failed', '', '', true, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (38, 'default', 'recorded_failing_guarded', 'test__2b07b6e808cb4bb29b4ec601c7257fbe', 'failed', 'manual', '2027-01-04 21:50:02.474387', '2027-01-04 21:50:02.52897', NULL, '2027-01-04 21:50:02.718145', 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099402.718145', NULL, '2027-01-04 21:50:07.513652', '2027-01-04 21:50:07.4983', 'failed', '', '', false, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (34, 'default', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:50:00.845042-0800', 'failed', 'manual', '2027-01-04 21:50:00.434441', '2027-01-04 21:50:00.976549', NULL, '2027-01-04 21:50:01.09343', 'jane.doe', 'U0JANEDOE', 'U00ADAOPS', NULL, true, '{"label": "change task"}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099401.09343', '2027-01-04 21:50:03.184447', '2027-01-04 21:50:01.462175', '2027-01-04 21:50:00.848722', 'failed', '', '', true, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (35, 'default', 'recorded_reruns_guarded', 'day_1', 'failed', 'manual', '2025-06-01 00:00:00', '2027-01-04 21:50:01.857253', NULL, '2027-01-04 21:50:02.050346', 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099402.050346', NULL, '2027-01-04 21:50:02.804951', '2027-01-04 21:50:02.794129', 'failed', '', '', false, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (36, 'default', 'recorded_reruns_guarded', 'day_2', 'failed', 'manual', '2025-06-02 00:00:00', '2027-01-04 21:50:02.092278', NULL, '2027-01-04 21:50:02.306721', 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099402.306721', NULL, '2027-01-04 21:50:02.827592', '2027-01-04 21:50:02.816708', 'failed', '', '', false, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (37, 'default', 'recorded_reruns_guarded', 'day_3', 'failed', 'manual', '2025-06-03 00:00:00', '2027-01-04 21:50:02.347206', NULL, '2027-01-04 21:50:02.4557', 'admin', NULL, NULL, NULL, true, '{}', '[]', false, '{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099402.4557', '2027-01-04 21:50:24.345263', '2027-01-04 21:50:02.851307', '2027-01-04 21:50:02.84176', 'failed', '', '', false, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (39, 'default', 'recorded_failing_guarded', 'test__67974bac666643a2a8a71a6b02f762cd', 'failed', 'manual', '2027-01-04 21:50:02.747857', '2027-01-04 21:50:02.767994', NULL, '2027-01-04 21:50:02.877297', 'admin', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099402.877297', NULL, '2027-01-04 21:50:07.562318', '2027-01-04 21:50:07.539889', 'failed', '', '', true, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (30, 'default', 'recorded_reruns', 'day_3', 'failed', 'manual', '2025-06-03 00:00:00', '2027-01-04 21:49:53.997842', NULL, '2027-01-04 21:49:54.209225', 'admin', NULL, NULL, NULL, true, '{}', '[]', false, '{"counts": {}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099394.209225', '2027-01-04 21:50:31.810464', '2027-01-04 21:49:58.185346', '2027-01-04 21:49:58.178176', 'failed', '', '', false, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (41, 'default', 'recorded_backfilled', 'backfill__2025-06-01T00:00:00+00:00', 'queued', 'backfill', '2025-06-01 00:00:00', '2025-06-01 00:00:00', NULL, NULL, 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{}', '[]', '[]', '', 0, '', NULL, '2027-01-04 21:50:12.478146', '2027-01-04 21:50:12.47816', NULL, '', '', false, false, '[]', '{}', '{}');
INSERT INTO public.runs VALUES (42, 'default', 'recorded_backfilled', 'backfill__2025-06-02T00:00:00+00:00', 'queued', 'backfill', '2025-06-02 00:00:00', '2025-06-02 00:00:00', NULL, NULL, 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{}', '[]', '[]', '', 0, '', NULL, '2027-01-04 21:50:12.488724', '2027-01-04 21:50:12.488736', NULL, '', '', false, false, '[]', '{}', '{}');
INSERT INTO public.runs VALUES (43, 'default', 'recorded_backfilled', 'backfill__2025-06-03T00:00:00+00:00', 'queued', 'backfill', '2025-06-03 00:00:00', '2025-06-03 00:00:00', NULL, NULL, 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{}', '[]', '[]', '', 0, '', NULL, '2027-01-04 21:50:12.499913', '2027-01-04 21:50:12.499925', NULL, '', '', false, false, '[]', '{}', '{}');
INSERT INTO public.runs VALUES (44, 'default', 'recorded_backfilled', 'backfill__2025-06-04T00:00:00+00:00', 'queued', 'backfill', '2025-06-04 00:00:00', '2025-06-04 00:00:00', NULL, NULL, 'admin', NULL, NULL, NULL, false, NULL, '[]', false, '{}', '[]', '[]', '', 0, '', NULL, '2027-01-04 21:50:12.509282', '2027-01-04 21:50:12.509293', NULL, '', '', false, false, '[]', '{}', '{}');
INSERT INTO public.runs VALUES (46, 'default', 'recorded_days', 'manual__jane.doe_2027-01-04T13:50:12.964819-0800__for_2025-06-02T00:00:00', 'queued', 'manual', '2025-06-02 00:00:00', '2027-01-04 21:50:13.346599', NULL, NULL, 'jane.doe', NULL, NULL, NULL, false, NULL, '[]', false, '{}', '[]', '[]', '', 0, '', NULL, '2027-01-04 21:50:13.422625', '2027-01-04 21:50:13.422634', NULL, '', '', false, false, '[]', '{}', '{}');
INSERT INTO public.runs VALUES (47, 'default', 'recorded_days', 'manual__jane.doe_2027-01-04T13:50:12.964819-0800__for_2025-06-03T00:00:00', 'queued', 'manual', '2025-06-03 00:00:00', '2027-01-04 21:50:16.850597', NULL, NULL, 'jane.doe', NULL, NULL, NULL, false, NULL, '[]', false, '{}', '[]', '[]', '', 0, '', NULL, '2027-01-04 21:50:16.917956', '2027-01-04 21:50:16.917968', NULL, '', '', false, false, '[]', '{}', '{}');
INSERT INTO public.runs VALUES (53, 'default', 'recorded_cards', 'manual__jane.doe_2027-01-04T13:50:33.238886-0800', 'requested', 'manual', NULL, NULL, NULL, NULL, 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "trigger"}', '[]', false, '{}', '[]', '[]', 'Airflow answered with an error (HTTP 503). Try again in a minute. I will keep trying for 10 min.', 0, '', NULL, '2027-01-04 21:50:33.242762', '2027-01-04 21:50:33.242765', NULL, '', '', false, false, '[]', '{}', '{}');
INSERT INTO public.runs VALUES (45, 'default', 'recorded_days', 'manual__jane.doe_2027-01-04T13:50:12.964819-0800__for_2025-06-01T00:00:00', 'failed', 'manual', '2025-06-01 00:00:00', '2027-01-04 21:50:13.117732', NULL, '2027-01-04 21:50:13.587144', 'jane.doe', NULL, NULL, NULL, false, '{}', '[]', false, '{"counts": {"failed": 1}, "at_work": [], "waiting": "", "waiting_until": null, "usual_seconds": null}', '[]', '[]', '', 1, 'failed|1799099413.587144', NULL, '2027-01-04 21:50:15.41296', '2027-01-04 21:50:13.282965', 'failed', '', '', true, false, '[]', '{"failed": {"first": [], "counts": {}}, "retrying": {"first": [], "counts": {}}}', '{"groups": [], "logs_read": 0, "map_labels": {}, "history": null}');
INSERT INTO public.runs VALUES (50, 'default', 'recorded_cards_guarded', 'manual__jane.doe_2027-01-04T13:50:24.939827-0800', 'awaiting_approval', 'manual', NULL, NULL, NULL, NULL, 'jane.doe', 'U0JANEDOE', NULL, NULL, true, '{"label": "trigger"}', '[]', false, '{}', '[]', '[]', '', 0, '', NULL, '2027-01-04 21:50:24.94867', '2027-01-04 21:50:24.948674', NULL, '', '', false, false, '[]', '{}', '{}');
INSERT INTO public.subscriptions VALUES (1, 'default', 'C000000001', 'U0JANEDOE', '["dag", "recorded_owned", "default"]', '{"events": ["failure"], "mentions": ["U00SAMLEE"], "slow_minutes": null, "late_minutes": 10, "deadline": null, "stale_hours": null, "escalate_to": [], "escalate_minutes": 15, "digest": null, "digest_days": [0, 1, 2, 3, 4, 5, 6], "zone": "America/Los_Angeles"}', '2027-01-04 21:49:43.459559', 'U0JANEDOE', '{"scopes": [{"dags": [], "tags": [], "airflows": []}, {"dags": [], "tags": [], "airflows": []}], "groups": ["S0DATATEAM"], "is_member": true, "is_active": true, "is_cut": false}', NULL, NULL);
INSERT INTO public.subscriptions VALUES (3, 'default', 'C000000001', 'U0JANEDOE', '["dag", "recorded_failing_guarded", "default"]', '{"events": ["failure"], "mentions": [], "slow_minutes": null, "late_minutes": 10, "deadline": null, "stale_hours": null, "escalate_to": [], "escalate_minutes": 15, "digest": null, "digest_days": [0, 1, 2, 3, 4, 5, 6], "zone": "America/Los_Angeles"}', '2027-01-04 21:50:01.71024', 'U0JANEDOE', '{"scopes": [{"dags": [], "tags": [], "airflows": []}, {"dags": [], "tags": [], "airflows": []}], "groups": ["S0DATATEAM"], "is_member": true, "is_active": true, "is_cut": false}', NULL, NULL);
INSERT INTO public.subscriptions VALUES (2, 'default', 'C000000001', 'U0JANEDOE', '["dag", "recorded_failing", "default"]', '{"events": ["failure"], "mentions": [], "slow_minutes": null, "late_minutes": 10, "deadline": null, "stale_hours": null, "escalate_to": [], "escalate_minutes": 15, "digest": "19:50:00", "digest_days": [0, 1, 2, 3, 4, 5, 6], "zone": "America/Los_Angeles"}', '2027-01-04 21:49:53.491827', 'U0JANEDOE', '{"scopes": [{"dags": [], "tags": [], "airflows": []}, {"dags": [], "tags": [], "airflows": []}], "groups": ["S0DATATEAM"], "is_member": true, "is_active": true, "is_cut": false}', '2027-01-05 03:50:00', '2027-01-04 21:50:21.167132');
INSERT INTO public.task_failures VALUES (9, 'default', 45, 'only||0', 1, '{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}', 'failed', '', 'The task left no log, so it may never have started.', false, false, false, NULL, NULL, NULL, 1);
INSERT INTO public.task_failures VALUES (4, 'default', 24, 'only||0', 1, '{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}', 'failed', '', 'The task left no log, so it may never have started.', false, false, false, NULL, NULL, NULL, 1);
INSERT INTO public.task_failures VALUES (1, 'default', 20, 'only||0', 1, '{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}', 'failed', '', 'The task left no log, so it may never have started.', false, false, false, NULL, NULL, NULL, 1);
INSERT INTO public.task_failures VALUES (7, 'default', 34, 'only||0', 1, '{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}', 'failed', '', 'The task left no log, so it may never have started.', false, false, false, NULL, NULL, NULL, 1);
INSERT INTO public.task_failures VALUES (5, 'default', 32, 'only||0', 1, '{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}', 'failed', '', 'The task left no log, so it may never have started.', false, false, false, NULL, NULL, NULL, 1);
INSERT INTO public.task_failures VALUES (2, 'default', 22, 'only||0', 1, '{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}', 'failed', '', 'The task left no log, so it may never have started.', false, false, false, NULL, NULL, NULL, 1);
INSERT INTO public.task_failures VALUES (3, 'default', 23, 'only||0', 1, '{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}', 'failed', '', 'The task left no log, so it may never have started.', false, false, false, NULL, NULL, NULL, 1);
INSERT INTO public.task_failures VALUES (8, 'default', 39, 'only||0', 1, '{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}', 'failed', '', 'The task left no log, so it may never have started.', false, false, false, NULL, NULL, NULL, 1);
INSERT INTO public.task_failures VALUES (6, 'default', 33, 'only||0', 1, '{"started_at": null, "ended_at": null, "task_id": "only", "map_index": -1, "state": "failed", "try_number": 0, "max_tries": 0, "operator": "EmptyOperator", "pool": "default_pool", "retry_at": null, "region": null, "dependency": null}', 'failed', '', 'The task left no log, so it may never have started.', false, false, false, NULL, NULL, NULL, 1);
SELECT pg_catalog.setval('public.audit_id_seq', 47, true);
SELECT pg_catalog.setval('public.bookings_id_seq', 1, true);
SELECT pg_catalog.setval('public.dags_id_seq', 129, true);
SELECT pg_catalog.setval('public.drafts_id_seq', 27, true);
SELECT pg_catalog.setval('public.endings_id_seq', 43, true);
SELECT pg_catalog.setval('public.holds_id_seq', 1, true);
SELECT pg_catalog.setval('public.incidents_id_seq', 3, true);
SELECT pg_catalog.setval('public.lineages_id_seq', 8, true);
SELECT pg_catalog.setval('public.maintenances_id_seq', 1, true);
SELECT pg_catalog.setval('public.messages_id_seq', 70, true);
SELECT pg_catalog.setval('public.mutes_id_seq', 1, false);
SELECT pg_catalog.setval('public.next_run_followers_id_seq', 1, false);
SELECT pg_catalog.setval('public.questions_id_seq', 1, false);
SELECT pg_catalog.setval('public.range_runs_id_seq', 10, true);
SELECT pg_catalog.setval('public.ranges_id_seq', 3, true);
SELECT pg_catalog.setval('public.requests_id_seq', 25, true);
SELECT pg_catalog.setval('public.runs_id_seq', 54, true);
SELECT pg_catalog.setval('public.subscriptions_id_seq', 3, true);
SELECT pg_catalog.setval('public.task_failures_id_seq', 9, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.bookings
    ADD CONSTRAINT bookings_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY public.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.lineages
    ADD CONSTRAINT lineages_airflow_dag_id_run_id_key UNIQUE (airflow, dag_id, run_id);
ALTER TABLE ONLY public.lineages
    ADD CONSTRAINT lineages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.maintenances
    ADD CONSTRAINT maintenances_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_key_key UNIQUE (key);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mutes
    ADD CONSTRAINT mutes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.next_run_followers
    ADD CONSTRAINT next_run_followers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_key_key UNIQUE (key);
ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.range_runs
    ADD CONSTRAINT range_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ranges
    ADD CONSTRAINT ranges_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_airflow_dag_id_run_id_key UNIQUE (airflow, dag_id, run_id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.environments
    ADD CONSTRAINT sites_pkey PRIMARY KEY (airflow);
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.task_failures
    ADD CONSTRAINT task_failures_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.task_failures
    ADD CONSTRAINT task_failures_run_pk_key_key UNIQUE (run_pk, key);
CREATE INDEX ix_audit_at ON public.audit USING btree (at);
CREATE INDEX ix_audit_dag ON public.audit USING btree (dag_id, action);
CREATE INDEX ix_bookings_dag_id ON public.bookings USING btree (dag_id);
CREATE INDEX ix_bookings_due_at ON public.bookings USING btree (due_at);
CREATE INDEX ix_bookings_user_id ON public.bookings USING btree (user_id);
CREATE INDEX ix_dags_unannounced_since ON public.dags USING btree (unannounced_since);
CREATE INDEX ix_endings_due_at ON public.endings USING btree (due_at);
CREATE INDEX ix_endings_needs_alerts ON public.endings USING btree (needs_alerts);
CREATE INDEX ix_holds_ended_at ON public.holds USING btree (ended_at);
CREATE INDEX ix_holds_maintenance_pk ON public.holds USING btree (maintenance_pk);
CREATE INDEX ix_incidents_closed_at ON public.incidents USING btree (closed_at);
CREATE INDEX ix_incidents_message_pk ON public.incidents USING btree (message_pk);
CREATE INDEX ix_incidents_needs_review ON public.incidents USING btree (needs_review);
CREATE INDEX ix_incidents_opened_at ON public.incidents USING btree (opened_at);
CREATE INDEX ix_incidents_run_pk ON public.incidents USING btree (run_pk);
CREATE INDEX ix_incidents_still_stands ON public.incidents USING btree (still_stands);
CREATE INDEX ix_incidents_storm_pk ON public.incidents USING btree (storm_pk);
CREATE INDEX ix_incidents_subject ON public.incidents USING btree (subject, closed_at);
CREATE INDEX ix_lineages_due ON public.lineages USING btree (airflow, due_at);
CREATE INDEX ix_lineages_last_run_pk ON public.lineages USING btree (last_run_pk);
CREATE INDEX ix_lineages_run_pk ON public.lineages USING btree (run_pk);
CREATE INDEX ix_maintenances_due_at ON public.maintenances USING btree (due_at);
CREATE INDEX ix_messages_awaits_root ON public.messages USING btree (airflow) WHERE (awaits_root = true);
CREATE INDEX ix_messages_due_at ON public.messages USING btree (due_at);
CREATE INDEX ix_messages_parent_pk ON public.messages USING btree (parent_pk);
CREATE INDEX ix_messages_run_pk ON public.messages USING btree (run_pk);
CREATE INDEX ix_messages_storms ON public.messages USING btree (channel) WHERE (kind = 'storm'::text);
CREATE INDEX ix_messages_subject_pk ON public.messages USING btree (subject_pk);
CREATE INDEX ix_messages_ts ON public.messages USING btree (ts);
CREATE INDEX ix_questions_is_open ON public.questions USING btree (is_open);
CREATE INDEX ix_range_runs_run ON public.range_runs USING btree (range_pk, run_id);
CREATE INDEX ix_ranges_due_at ON public.ranges USING btree (due_at);
CREATE INDEX ix_ranges_finished_at ON public.ranges USING btree (finished_at);
CREATE INDEX ix_requests_created_at ON public.requests USING btree (created_at);
CREATE INDEX ix_requests_due_at ON public.requests USING btree (due_at);
CREATE INDEX ix_requests_key ON public.requests USING btree (key);
CREATE INDEX ix_requests_outcome ON public.requests USING btree (outcome);
CREATE INDEX ix_requests_run_pk ON public.requests USING btree (run_pk);
CREATE INDEX ix_runs_dag_date ON public.runs USING btree (dag_id, airflow, logical_date);
CREATE INDEX ix_runs_dag_end ON public.runs USING btree (state, dag_id, airflow, ended_at);
CREATE INDEX ix_runs_dag_start ON public.runs USING btree (dag_id, airflow, COALESCE(started_at, due_at, created_at));
CREATE INDEX ix_runs_dag_state ON public.runs USING btree (dag_id, airflow, state, changed_at);
CREATE INDEX ix_runs_followed ON public.runs USING btree (airflow, changed_at) WHERE (followed = true);
CREATE INDEX ix_runs_owner_id ON public.runs USING btree (owner_id);
CREATE INDEX ix_runs_run_id ON public.runs USING btree (run_id, airflow, dag_id);
CREATE INDEX ix_runs_state ON public.runs USING btree (state, airflow, ended_at);
CREATE INDEX ix_runs_type ON public.runs USING btree (run_type, dag_id, airflow, due_at);
CREATE INDEX ix_subscriptions_digest_due_at ON public.subscriptions USING btree (digest_due_at);
CREATE INDEX ix_task_failures_due_at ON public.task_failures USING btree (due_at);
CREATE INDEX ix_task_failures_needs_alerts ON public.task_failures USING btree (needs_alerts);
CREATE TRIGGER audit_no_change BEFORE DELETE OR UPDATE OR TRUNCATE ON public.audit FOR EACH STATEMENT EXECUTE FUNCTION public.audit_refuse();
