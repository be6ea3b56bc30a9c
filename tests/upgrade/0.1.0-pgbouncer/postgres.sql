SELECT pg_catalog.set_config('search_path', '', false);
CREATE SCHEMA deputize_archivist;
CREATE SCHEMA deputize_auth;
CREATE SCHEMA deputize_orchestrator;
CREATE FUNCTION deputize_archivist.enqueue_workflow(workflow_name text, queue_name text, positional_args json[] DEFAULT ARRAY[]::json[], named_args json DEFAULT '{}'::json, class_name text DEFAULT NULL::text, config_name text DEFAULT NULL::text, workflow_id text DEFAULT NULL::text, app_version text DEFAULT NULL::text, timeout_ms bigint DEFAULT NULL::bigint, deadline_epoch_ms bigint DEFAULT NULL::bigint, deduplication_id text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, queue_partition_key text DEFAULT NULL::text, authenticated_user text DEFAULT NULL::text, authenticated_roles text DEFAULT NULL::text, delay_until_epoch_ms bigint DEFAULT NULL::bigint, application_name text DEFAULT NULL::text, object_name text DEFAULT NULL::text, object_id text DEFAULT NULL::text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_workflow_id TEXT;
    v_serialized_inputs TEXT;
    v_owner_xid TEXT;
    v_recovery_attempts INT4 := 0;
    v_priority INT4;
    v_status TEXT;
BEGIN
    -- Validate required parameters
    IF workflow_name IS NULL OR workflow_name = '' THEN
        RAISE EXCEPTION 'Workflow name cannot be null or empty';
    END IF;
    IF queue_name IS NULL OR queue_name = '' THEN
        RAISE EXCEPTION 'Queue name cannot be null or empty';
    END IF;
    IF named_args IS NOT NULL AND jsonb_typeof(named_args::jsonb) != 'object' THEN
        RAISE EXCEPTION 'Named args must be a JSON object';
    END IF;
    IF workflow_id IS NOT NULL AND workflow_id = '' THEN
        RAISE EXCEPTION 'Workflow ID cannot be an empty string if provided.';
    END IF;
    IF delay_until_epoch_ms IS NOT NULL AND delay_until_epoch_ms < 0 THEN
        RAISE EXCEPTION 'delay_until_epoch_ms must be >= 0';
    END IF;
    IF (object_name IS NULL) != (object_id IS NULL) THEN
        RAISE EXCEPTION 'object_name and object_id must be given together';
    END IF;
    IF object_name = '' OR object_id = '' THEN
        RAISE EXCEPTION 'object_name and object_id cannot be empty strings';
    END IF;
    IF object_name IS NOT NULL AND (class_name IS NOT NULL OR config_name IS NOT NULL) THEN
        RAISE EXCEPTION 'object_name and object_id cannot be combined with class_name or config_name';
    END IF;
    v_workflow_id := COALESCE(workflow_id, gen_random_uuid()::TEXT);
    v_owner_xid := gen_random_uuid()::TEXT;
    v_priority := COALESCE(priority, 0);
    v_serialized_inputs := json_build_object(
        'positionalArgs', positional_args,
        'namedArgs', named_args
    )::TEXT;
    v_status := CASE WHEN delay_until_epoch_ms IS NULL THEN 'ENQUEUED' ELSE 'DELAYED' END;
    INSERT INTO "deputize_archivist".workflow_status (
        workflow_uuid, status,
        name, class_name, config_name,
        queue_name, deduplication_id, priority, queue_partition_key,
        application_version,
        recovery_attempts,
        workflow_timeout_ms, workflow_deadline_epoch_ms,
        parent_workflow_id, owner_xid, serialization,
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    ) VALUES (
        v_workflow_id, v_status,
        workflow_name, class_name, config_name,
        queue_name, deduplication_id, v_priority, queue_partition_key,
        app_version,
        v_recovery_attempts,
        timeout_ms, deadline_epoch_ms,
        NULL, v_owner_xid, 'portable_json',
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    )
    ON CONFLICT (workflow_uuid)
    DO UPDATE SET
        updated_at = EXCLUDED.updated_at;
    INSERT INTO "deputize_archivist".workflow_input (
        workflow_uuid, inputs
    ) VALUES (
        v_workflow_id, v_serialized_inputs
    )
    ON CONFLICT (workflow_uuid) DO NOTHING;
    RETURN v_workflow_id;
EXCEPTION
    WHEN unique_violation THEN
        RAISE EXCEPTION 'DBOS queue duplicated'
            USING DETAIL = format('Workflow %s with queue %s and deduplication ID %s already exists', v_workflow_id, queue_name, deduplication_id),
                ERRCODE = 'unique_violation';
END;
$$;
CREATE FUNCTION deputize_archivist.send_message(destination_id text, message json, topic text DEFAULT NULL::text, message_id text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_topic TEXT := COALESCE(topic, '__null__topic__');
    v_message_id TEXT := COALESCE(message_id, gen_random_uuid()::TEXT);
BEGIN
    INSERT INTO "deputize_archivist".notifications (
        destination_uuid, topic, message, message_uuid, serialization
    ) VALUES (
        destination_id, v_topic, message, v_message_id, 'portable_json'
    )
    ON CONFLICT (message_uuid) DO NOTHING;
    UPDATE "deputize_archivist".workflow_status
    -- Status is tested in SET, not WHERE, so the planner cannot scan idx_workflow_status_suspended.
    SET delay_until_epoch_ms = CASE WHEN status = 'SUSPENDED' THEN 0 ELSE delay_until_epoch_ms END
    WHERE workflow_uuid = destination_id
        AND suspend_key = v_topic;
EXCEPTION
    WHEN foreign_key_violation THEN
        RAISE EXCEPTION 'DBOS non-existent workflow'
            USING DETAIL = format('Destination workflow %s does not exist', destination_id),
                ERRCODE = 'foreign_key_violation';
END;
$$;
CREATE FUNCTION deputize_orchestrator.enqueue_workflow(workflow_name text, queue_name text, positional_args json[] DEFAULT ARRAY[]::json[], named_args json DEFAULT '{}'::json, class_name text DEFAULT NULL::text, config_name text DEFAULT NULL::text, workflow_id text DEFAULT NULL::text, app_version text DEFAULT NULL::text, timeout_ms bigint DEFAULT NULL::bigint, deadline_epoch_ms bigint DEFAULT NULL::bigint, deduplication_id text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, queue_partition_key text DEFAULT NULL::text, authenticated_user text DEFAULT NULL::text, authenticated_roles text DEFAULT NULL::text, delay_until_epoch_ms bigint DEFAULT NULL::bigint, application_name text DEFAULT NULL::text, object_name text DEFAULT NULL::text, object_id text DEFAULT NULL::text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_workflow_id TEXT;
    v_serialized_inputs TEXT;
    v_owner_xid TEXT;
    v_recovery_attempts INT4 := 0;
    v_priority INT4;
    v_status TEXT;
BEGIN
    -- Validate required parameters
    IF workflow_name IS NULL OR workflow_name = '' THEN
        RAISE EXCEPTION 'Workflow name cannot be null or empty';
    END IF;
    IF queue_name IS NULL OR queue_name = '' THEN
        RAISE EXCEPTION 'Queue name cannot be null or empty';
    END IF;
    IF named_args IS NOT NULL AND jsonb_typeof(named_args::jsonb) != 'object' THEN
        RAISE EXCEPTION 'Named args must be a JSON object';
    END IF;
    IF workflow_id IS NOT NULL AND workflow_id = '' THEN
        RAISE EXCEPTION 'Workflow ID cannot be an empty string if provided.';
    END IF;
    IF delay_until_epoch_ms IS NOT NULL AND delay_until_epoch_ms < 0 THEN
        RAISE EXCEPTION 'delay_until_epoch_ms must be >= 0';
    END IF;
    IF (object_name IS NULL) != (object_id IS NULL) THEN
        RAISE EXCEPTION 'object_name and object_id must be given together';
    END IF;
    IF object_name = '' OR object_id = '' THEN
        RAISE EXCEPTION 'object_name and object_id cannot be empty strings';
    END IF;
    IF object_name IS NOT NULL AND (class_name IS NOT NULL OR config_name IS NOT NULL) THEN
        RAISE EXCEPTION 'object_name and object_id cannot be combined with class_name or config_name';
    END IF;
    v_workflow_id := COALESCE(workflow_id, gen_random_uuid()::TEXT);
    v_owner_xid := gen_random_uuid()::TEXT;
    v_priority := COALESCE(priority, 0);
    v_serialized_inputs := json_build_object(
        'positionalArgs', positional_args,
        'namedArgs', named_args
    )::TEXT;
    v_status := CASE WHEN delay_until_epoch_ms IS NULL THEN 'ENQUEUED' ELSE 'DELAYED' END;
    INSERT INTO "deputize_orchestrator".workflow_status (
        workflow_uuid, status,
        name, class_name, config_name,
        queue_name, deduplication_id, priority, queue_partition_key,
        application_version,
        recovery_attempts,
        workflow_timeout_ms, workflow_deadline_epoch_ms,
        parent_workflow_id, owner_xid, serialization,
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    ) VALUES (
        v_workflow_id, v_status,
        workflow_name, class_name, config_name,
        queue_name, deduplication_id, v_priority, queue_partition_key,
        app_version,
        v_recovery_attempts,
        timeout_ms, deadline_epoch_ms,
        NULL, v_owner_xid, 'portable_json',
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    )
    ON CONFLICT (workflow_uuid)
    DO UPDATE SET
        updated_at = EXCLUDED.updated_at;
    INSERT INTO "deputize_orchestrator".workflow_input (
        workflow_uuid, inputs
    ) VALUES (
        v_workflow_id, v_serialized_inputs
    )
    ON CONFLICT (workflow_uuid) DO NOTHING;
    RETURN v_workflow_id;
EXCEPTION
    WHEN unique_violation THEN
        RAISE EXCEPTION 'DBOS queue duplicated'
            USING DETAIL = format('Workflow %s with queue %s and deduplication ID %s already exists', v_workflow_id, queue_name, deduplication_id),
                ERRCODE = 'unique_violation';
END;
$$;
CREATE FUNCTION deputize_orchestrator.send_message(destination_id text, message json, topic text DEFAULT NULL::text, message_id text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_topic TEXT := COALESCE(topic, '__null__topic__');
    v_message_id TEXT := COALESCE(message_id, gen_random_uuid()::TEXT);
BEGIN
    INSERT INTO "deputize_orchestrator".notifications (
        destination_uuid, topic, message, message_uuid, serialization
    ) VALUES (
        destination_id, v_topic, message, v_message_id, 'portable_json'
    )
    ON CONFLICT (message_uuid) DO NOTHING;
    UPDATE "deputize_orchestrator".workflow_status
    -- Status is tested in SET, not WHERE, so the planner cannot scan idx_workflow_status_suspended.
    SET delay_until_epoch_ms = CASE WHEN status = 'SUSPENDED' THEN 0 ELSE delay_until_epoch_ms END
    WHERE workflow_uuid = destination_id
        AND suspend_key = v_topic;
EXCEPTION
    WHEN foreign_key_violation THEN
        RAISE EXCEPTION 'DBOS non-existent workflow'
            USING DETAIL = format('Destination workflow %s does not exist', destination_id),
                ERRCODE = 'foreign_key_violation';
END;
$$;
CREATE TABLE deputize_archivist.application_versions (
    version_id text NOT NULL,
    version_name text NOT NULL,
    version_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text
);
CREATE TABLE deputize_archivist.dbos_migrations (
    version bigint NOT NULL
);
CREATE TABLE deputize_archivist.durable_object_state (
    application_name text NOT NULL,
    object_name text NOT NULL,
    object_id text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE deputize_archivist.event_dispatch_kv (
    service_name text NOT NULL,
    workflow_fn_name text NOT NULL,
    key text NOT NULL,
    value text,
    update_seq numeric(38,0),
    update_time numeric(38,15)
);
CREATE TABLE deputize_archivist.external_objects (
    object_key text NOT NULL,
    store_id text NOT NULL,
    workflow_uuid text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE deputize_archivist.notifications (
    message_uuid text DEFAULT gen_random_uuid() NOT NULL,
    destination_uuid text NOT NULL,
    topic text,
    message text NOT NULL,
    created_at_epoch_ms bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    serialization text,
    consumed boolean DEFAULT false NOT NULL,
    consumed_by_function_id integer
);
CREATE TABLE deputize_archivist.operation_outputs (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    function_name text DEFAULT ''::text NOT NULL,
    output text,
    error text,
    child_workflow_id text,
    started_at_epoch_ms bigint,
    completed_at_epoch_ms bigint,
    serialization text,
    application_name text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE deputize_archivist.queues (
    queue_id text DEFAULT (gen_random_uuid())::text NOT NULL,
    name text NOT NULL,
    concurrency integer,
    worker_concurrency integer,
    rate_limit_max integer,
    rate_limit_period_sec double precision,
    priority_enabled boolean DEFAULT false NOT NULL,
    partition_queue boolean DEFAULT false NOT NULL,
    polling_interval_sec double precision DEFAULT 1.0 NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text,
    partition_concurrency integer,
    partition_worker_concurrency integer,
    partition_rate_limit_max integer,
    partition_rate_limit_period_sec double precision
);
CREATE TABLE deputize_archivist.streams (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    "offset" integer NOT NULL,
    function_id integer DEFAULT 0 NOT NULL,
    serialization text
);
CREATE TABLE deputize_archivist.workflow_events (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE deputize_archivist.workflow_events_history (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE deputize_archivist.workflow_input (
    workflow_uuid text NOT NULL,
    inputs text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE deputize_archivist.workflow_output (
    workflow_uuid text NOT NULL,
    output text,
    error text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE deputize_archivist.workflow_schedules (
    schedule_id text NOT NULL,
    schedule_name text NOT NULL,
    workflow_name text NOT NULL,
    workflow_class_name text,
    schedule text NOT NULL,
    status text DEFAULT 'ACTIVE'::text NOT NULL,
    context text NOT NULL,
    last_fired_at text,
    automatic_backfill boolean DEFAULT false NOT NULL,
    cron_timezone text,
    queue_name text,
    application_name text,
    object_name text,
    object_id text,
    queue_partition_key text
);
CREATE TABLE deputize_archivist.workflow_status (
    workflow_uuid text NOT NULL,
    status text,
    name text,
    authenticated_user text,
    assumed_role text,
    authenticated_roles text,
    request text,
    output text,
    error text,
    executor_id text,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    application_version text,
    application_id text,
    class_name character varying(255) DEFAULT NULL::character varying,
    config_name character varying(255) DEFAULT NULL::character varying,
    recovery_attempts bigint DEFAULT 0,
    queue_name text,
    workflow_timeout_ms bigint,
    workflow_deadline_epoch_ms bigint,
    inputs text,
    started_at_epoch_ms bigint,
    deduplication_id text,
    priority integer DEFAULT 0 NOT NULL,
    queue_partition_key text,
    forked_from text,
    owner_xid text,
    parent_workflow_id text,
    serialization text,
    delay_until_epoch_ms bigint,
    was_forked_from boolean DEFAULT false NOT NULL,
    rate_limited boolean DEFAULT false NOT NULL,
    completed_at bigint,
    attributes jsonb,
    schedule_name text,
    debounce_deadline_epoch_ms bigint,
    is_debounced boolean DEFAULT false NOT NULL,
    application_name text,
    creator_xid text,
    suspend_key text,
    archive_pending boolean,
    result_waiter_ids text[],
    object_name text,
    object_id text
);
CREATE TABLE deputize_orchestrator.application_versions (
    version_id text NOT NULL,
    version_name text NOT NULL,
    version_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text
);
CREATE TABLE deputize_orchestrator.dbos_migrations (
    version bigint NOT NULL
);
CREATE TABLE deputize_orchestrator.durable_object_state (
    application_name text NOT NULL,
    object_name text NOT NULL,
    object_id text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE deputize_orchestrator.event_dispatch_kv (
    service_name text NOT NULL,
    workflow_fn_name text NOT NULL,
    key text NOT NULL,
    value text,
    update_seq numeric(38,0),
    update_time numeric(38,15)
);
CREATE TABLE deputize_orchestrator.external_objects (
    object_key text NOT NULL,
    store_id text NOT NULL,
    workflow_uuid text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE deputize_orchestrator.notifications (
    message_uuid text DEFAULT gen_random_uuid() NOT NULL,
    destination_uuid text NOT NULL,
    topic text,
    message text NOT NULL,
    created_at_epoch_ms bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    serialization text,
    consumed boolean DEFAULT false NOT NULL,
    consumed_by_function_id integer
);
CREATE TABLE deputize_orchestrator.operation_outputs (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    function_name text DEFAULT ''::text NOT NULL,
    output text,
    error text,
    child_workflow_id text,
    started_at_epoch_ms bigint,
    completed_at_epoch_ms bigint,
    serialization text,
    application_name text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE deputize_orchestrator.queues (
    queue_id text DEFAULT (gen_random_uuid())::text NOT NULL,
    name text NOT NULL,
    concurrency integer,
    worker_concurrency integer,
    rate_limit_max integer,
    rate_limit_period_sec double precision,
    priority_enabled boolean DEFAULT false NOT NULL,
    partition_queue boolean DEFAULT false NOT NULL,
    polling_interval_sec double precision DEFAULT 1.0 NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text,
    partition_concurrency integer,
    partition_worker_concurrency integer,
    partition_rate_limit_max integer,
    partition_rate_limit_period_sec double precision
);
CREATE TABLE deputize_orchestrator.streams (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    "offset" integer NOT NULL,
    function_id integer DEFAULT 0 NOT NULL,
    serialization text
);
CREATE TABLE deputize_orchestrator.workflow_events (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE deputize_orchestrator.workflow_events_history (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE deputize_orchestrator.workflow_input (
    workflow_uuid text NOT NULL,
    inputs text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE deputize_orchestrator.workflow_output (
    workflow_uuid text NOT NULL,
    output text,
    error text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE deputize_orchestrator.workflow_schedules (
    schedule_id text NOT NULL,
    schedule_name text NOT NULL,
    workflow_name text NOT NULL,
    workflow_class_name text,
    schedule text NOT NULL,
    status text DEFAULT 'ACTIVE'::text NOT NULL,
    context text NOT NULL,
    last_fired_at text,
    automatic_backfill boolean DEFAULT false NOT NULL,
    cron_timezone text,
    queue_name text,
    application_name text,
    object_name text,
    object_id text,
    queue_partition_key text
);
CREATE TABLE deputize_orchestrator.workflow_status (
    workflow_uuid text NOT NULL,
    status text,
    name text,
    authenticated_user text,
    assumed_role text,
    authenticated_roles text,
    request text,
    output text,
    error text,
    executor_id text,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    application_version text,
    application_id text,
    class_name character varying(255) DEFAULT NULL::character varying,
    config_name character varying(255) DEFAULT NULL::character varying,
    recovery_attempts bigint DEFAULT 0,
    queue_name text,
    workflow_timeout_ms bigint,
    workflow_deadline_epoch_ms bigint,
    inputs text,
    started_at_epoch_ms bigint,
    deduplication_id text,
    priority integer DEFAULT 0 NOT NULL,
    queue_partition_key text,
    forked_from text,
    owner_xid text,
    parent_workflow_id text,
    serialization text,
    delay_until_epoch_ms bigint,
    was_forked_from boolean DEFAULT false NOT NULL,
    rate_limited boolean DEFAULT false NOT NULL,
    completed_at bigint,
    attributes jsonb,
    schedule_name text,
    debounce_deadline_epoch_ms bigint,
    is_debounced boolean DEFAULT false NOT NULL,
    application_name text,
    creator_xid text,
    suspend_key text,
    archive_pending boolean,
    result_waiter_ids text[],
    object_name text,
    object_id text
);
CREATE TABLE public.agents (
    name text NOT NULL,
    record text NOT NULL,
    credentials bytea NOT NULL,
    revision bigint NOT NULL
);
CREATE TABLE public.agents_revision (
    value bigint NOT NULL
);
CREATE TABLE public.audit_log (
    id bigint NOT NULL,
    "time" timestamp with time zone NOT NULL,
    entry json NOT NULL
);
CREATE SEQUENCE public.audit_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_log_id_seq OWNED BY public.audit_log.id;
CREATE TABLE public.auth_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.events (
    task_id text NOT NULL,
    seq integer NOT NULL,
    key text,
    artifact boolean NOT NULL,
    size integer NOT NULL,
    payload bytea NOT NULL
);
CREATE TABLE public.issuer_records (
    id integer NOT NULL,
    document bytea
);
CREATE SEQUENCE public.issuer_records_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.issuer_records_id_seq OWNED BY public.issuer_records.id;
CREATE TABLE public.log_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.messages (
    digest text NOT NULL,
    task_id text NOT NULL,
    seq integer NOT NULL,
    envelope bytea NOT NULL,
    extensions text NOT NULL,
    replies text NOT NULL
);
CREATE TABLE public.registry_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.replicas (
    id text NOT NULL,
    seen_at timestamp with time zone,
    load integer
);
CREATE TABLE public.storage_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.tallies (
    owner text NOT NULL,
    state smallint NOT NULL,
    shard smallint NOT NULL,
    tasks bigint NOT NULL
);
CREATE TABLE public.tasks (
    id text NOT NULL,
    context_id text NOT NULL,
    owner text NOT NULL,
    caller text NOT NULL,
    state smallint NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    waited bigint NOT NULL,
    seq integer NOT NULL,
    turn integer NOT NULL,
    pending boolean NOT NULL,
    epoch integer NOT NULL,
    received integer NOT NULL,
    handled integer NOT NULL,
    questions text NOT NULL,
    direct boolean NOT NULL,
    pushes boolean NOT NULL,
    trace text NOT NULL,
    stamp bigint NOT NULL
);
CREATE TABLE public.webhooks (
    task_id text NOT NULL,
    id text NOT NULL,
    config bytea NOT NULL,
    legacy boolean NOT NULL,
    delivered integer NOT NULL,
    courier text
);
ALTER TABLE ONLY public.audit_log ALTER COLUMN id SET DEFAULT nextval('public.audit_log_id_seq'::regclass);
ALTER TABLE ONLY public.issuer_records ALTER COLUMN id SET DEFAULT nextval('public.issuer_records_id_seq'::regclass);
INSERT INTO deputize_archivist.application_versions VALUES ('875170b6-0aa1-4c73-a14b-ddc0bf05cbbd', '1', 1798534876899, 1798534876899, 'deputize');
INSERT INTO deputize_archivist.dbos_migrations VALUES (142);
INSERT INTO deputize_archivist.operation_outputs VALUES ('f923700d-efad-4953-8bec-916e1fc1dd4d/1', 1, 'results', '{"stamp 9921380f9a84551fed4da92c":"finished then"}', NULL, NULL, 1798534879171, 1798534879173, 'json', 'deputize', 1798534879178);
INSERT INTO deputize_archivist.operation_outputs VALUES ('6b5c328c-cb45-428b-8b5f-4deac03967ec/1', 1, 'results', '{"stamp 36495084d461605edb4de1ff":"kept then"}', NULL, NULL, 1798534879250, 1798534879251, 'json', 'deputize', 1798534879252);
INSERT INTO deputize_archivist.operation_outputs VALUES ('13e2bf3d-41de-4713-8cb5-10e86619c99a/1', 1, 'results', '{"stamp 2acd0121b8e03a1ac4606218":"failed then"}', NULL, NULL, 1798534879292, 1798534879293, 'json', 'deputize', 1798534879294);
INSERT INTO deputize_archivist.operation_outputs VALUES ('3ad77a59-1d30-4afd-8186-e5042f9db8ef/1', 1, 'results', '{"stamp 10f4564301bed4629a44adc8":"asked then"}', NULL, NULL, 1798534879367, 1798534879368, 'json', 'deputize', 1798534879369);
INSERT INTO deputize_archivist.operation_outputs VALUES ('2ae00e8f-cd68-44a1-a445-1f7842bc5178/1', 1, 'results', '{"stamp 3b56916b202b0ccb0b6381d1":"done then"}', NULL, NULL, 1798534879500, 1798534879501, 'json', 'deputize', 1798534879502);
INSERT INTO deputize_archivist.operation_outputs VALUES ('ec483ed1-e92c-4191-95a1-cb747509ff5d/1', 1, 'results', '{"stamp e9f4b6b4187e4af6723f5220":"begun then"}', NULL, NULL, 1798534879547, 1798534879548, 'json', 'deputize', 1798534879549);
INSERT INTO deputize_archivist.queues VALUES ('ed2cd519-920f-4072-8f5b-f01a688427cc', 'turns', NULL, NULL, NULL, NULL, true, false, 1, 1798534876935, 1798534876932, 'deputize', NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_input VALUES ('f923700d-efad-4953-8bec-916e1fc1dd4d/1', '{"args":["f923700d-efad-4953-8bec-916e1fc1dd4d",1],"kwargs":{}}', 1798534879149);
INSERT INTO deputize_archivist.workflow_input VALUES ('6b5c328c-cb45-428b-8b5f-4deac03967ec/1', '{"args":["6b5c328c-cb45-428b-8b5f-4deac03967ec",1],"kwargs":{}}', 1798534879240);
INSERT INTO deputize_archivist.workflow_input VALUES ('13e2bf3d-41de-4713-8cb5-10e86619c99a/1', '{"args":["13e2bf3d-41de-4713-8cb5-10e86619c99a",1],"kwargs":{}}', 1798534879284);
INSERT INTO deputize_archivist.workflow_input VALUES ('3ad77a59-1d30-4afd-8186-e5042f9db8ef/1', '{"args":["3ad77a59-1d30-4afd-8186-e5042f9db8ef",1],"kwargs":{}}', 1798534879363);
INSERT INTO deputize_archivist.workflow_input VALUES ('2ae00e8f-cd68-44a1-a445-1f7842bc5178/1', '{"args":["2ae00e8f-cd68-44a1-a445-1f7842bc5178",1],"kwargs":{}}', 1798534879494);
INSERT INTO deputize_archivist.workflow_input VALUES ('ec483ed1-e92c-4191-95a1-cb747509ff5d/1', '{"args":["ec483ed1-e92c-4191-95a1-cb747509ff5d",1],"kwargs":{}}', 1798534879542);
INSERT INTO deputize_archivist.workflow_output VALUES ('f923700d-efad-4953-8bec-916e1fc1dd4d/1', 'null', NULL, 1798534879189);
INSERT INTO deputize_archivist.workflow_output VALUES ('6b5c328c-cb45-428b-8b5f-4deac03967ec/1', 'null', NULL, 1798534879260);
INSERT INTO deputize_archivist.workflow_output VALUES ('13e2bf3d-41de-4713-8cb5-10e86619c99a/1', 'null', NULL, 1798534879301);
INSERT INTO deputize_archivist.workflow_output VALUES ('3ad77a59-1d30-4afd-8186-e5042f9db8ef/1', 'null', NULL, 1798534879410);
INSERT INTO deputize_archivist.workflow_output VALUES ('2ae00e8f-cd68-44a1-a445-1f7842bc5178/1', 'null', NULL, 1798534879513);
INSERT INTO deputize_archivist.workflow_status VALUES ('f923700d-efad-4953-8bec-916e1fc1dd4d/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-5cb09edc0f2641c2', 1798534879148, 1798534879189, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798534879189, 'null', NULL, NULL, false, 'deputize', 'b4859bdd-99f8-4a7c-938a-86ce6b0b9c5e', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('6b5c328c-cb45-428b-8b5f-4deac03967ec/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-5cb09edc0f2641c2', 1798534879240, 1798534879260, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798534879260, 'null', NULL, NULL, false, 'deputize', '2a975771-ac70-406a-924f-21764e5cca60', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('13e2bf3d-41de-4713-8cb5-10e86619c99a/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-5cb09edc0f2641c2', 1798534879284, 1798534879301, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798534879301, 'null', NULL, NULL, false, 'deputize', '8a15d1ba-e722-471b-8e40-64a999dfa311', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('3ad77a59-1d30-4afd-8186-e5042f9db8ef/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-5cb09edc0f2641c2', 1798534879363, 1798534879410, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798534879410, 'null', NULL, NULL, false, 'deputize', 'c16a3369-1727-4f56-ae03-69877c45c2e7', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('2ae00e8f-cd68-44a1-a445-1f7842bc5178/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-5cb09edc0f2641c2', 1798534879493, 1798534879513, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798534879513, 'null', NULL, NULL, false, 'deputize', '036067ec-89d1-4309-b0d6-b17aef3cff41', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('ec483ed1-e92c-4191-95a1-cb747509ff5d/1', 'PENDING', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-5cb09edc0f2641c2', 1798534879540, 1798534879540, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 'a66f47d0-a0af-4f2c-9705-3f3e63dbd752', NULL, 'json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'deputize', 'a66f47d0-a0af-4f2c-9705-3f3e63dbd752', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.application_versions VALUES ('d79a25f6-67f6-4f34-a4ff-f9276dfaec08', '1', 1798534877816, 1798534877816, 'deputize');
INSERT INTO deputize_orchestrator.dbos_migrations VALUES (142);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91/1', 1, 'results', '{"Round:1":{}}', NULL, NULL, 1798534879100, 1798534879102, 'json', 'deputize', 1798534879104);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91/1', 2, 'results', '{"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"a3caf29e-7c0b-5e4f-a4b5-cc0256e14874","step_call":"1:a","signature":"f8503af801c9d464697a0f3f3162db9a"}}', NULL, NULL, 1798534879106, 1798534879108, 'json', 'deputize', 1798534879109);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91/1', 3, 'results', '{"Begun:1:a/1.0":{"task_id":"f923700d-efad-4953-8bec-916e1fc1dd4d","context_id":"bc025a8d-2a3c-4828-b915-a4908aaaf9ba"}}', NULL, NULL, 1798534879163, 1798534879168, 'json', 'deputize', 1798534879170);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91/1', 4, 'results', '{"Ended:1:a/1.0":{"state":"completed","parts":"Ig8KDWZpbmlzaGVkIHRoZW4="}}', NULL, NULL, 1798534879185, 1798534879190, 'json', 'deputize', 1798534879191);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30/1', 1, 'results', '{"Round:1":{}}', NULL, NULL, 1798534879220, 1798534879221, 'json', 'deputize', 1798534879222);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30/1', 2, 'results', '{"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"fc42b237-acf9-5a3f-bcad-a2dd670e4946","step_call":"1:a","signature":"1e3726708a91937da971402516a69f2b"}}', NULL, NULL, 1798534879222, 1798534879226, 'json', 'deputize', 1798534879227);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30/1', 3, 'results', '{"Begun:1:a/1.0":{"task_id":"6b5c328c-cb45-428b-8b5f-4deac03967ec","context_id":"b78c5f76-867d-411e-8acc-5e7e52a135e1"}}', NULL, NULL, 1798534879240, 1798534879242, 'json', 'deputize', 1798534879243);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30/1', 4, 'results', '{"Ended:1:a/1.0":{"state":"completed","parts":"IgsKCWtlcHQgdGhlbg=="}}', NULL, NULL, 1798534879259, 1798534879262, 'json', 'deputize', 1798534879263);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30/1', 5, 'results', '{"Sent:1:b/1.0":{"attempt":"1:b/1","agent":"archivist","message_id":"baa4d836-cb5f-5509-8385-91ac13ab631d","step_call":"1:b","signature":"b291bd8890c2f46d8a1624922e8fbb65"}}', NULL, NULL, 1798534879263, 1798534879266, 'json', 'deputize', 1798534879268);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30/1', 6, 'results', '{"Begun:1:b/1.0":{"task_id":"13e2bf3d-41de-4713-8cb5-10e86619c99a","context_id":"a945bda8-4bfb-4da5-987f-d7ac15d717a2"}}', NULL, NULL, 1798534879282, 1798534879285, 'json', 'deputize', 1798534879287);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30/1', 7, 'results', '{"Ended:1:b/1.0":{"state":"failed","reason":"Not yet."},"GaveUp:1:b":{"reason":"Not yet.","final":false}}', NULL, NULL, 1798534879299, 1798534879300, 'json', 'deputize', 1798534879303);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('2f9180af-4b1b-43d9-97af-740329098059/1', 1, 'results', '{"Round:1":{}}', NULL, NULL, 1798534879330, 1798534879331, 'json', 'deputize', 1798534879332);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('2f9180af-4b1b-43d9-97af-740329098059/1', 2, 'results', '{"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"f77907d6-5517-544d-af9d-716441c15dc6","step_call":"1:a","signature":"8fd85af42971209d3e15a226691946b1"}}', NULL, NULL, 1798534879332, 1798534879333, 'json', 'deputize', 1798534879335);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('2f9180af-4b1b-43d9-97af-740329098059/1', 3, 'results', '{"Begun:1:a/1.0":{"task_id":"3ad77a59-1d30-4afd-8186-e5042f9db8ef","context_id":"25456a8a-1465-41fc-9e4c-93168634aef2"}}', NULL, NULL, 1798534879359, 1798534879361, 'json', 'deputize', 1798534879362);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('2f9180af-4b1b-43d9-97af-740329098059/1', 4, 'results', '{"Ended:1:a/1.0":{"state":"waiting","parts":"IgoKCEFuZCBub3c/IlwiWipYClYKCXF1ZXN0aW9ucxJJMkcKRSpDCgoKBGRhdGESAjIAChAKAmlkEgoaCHFlMTNiODJjCg8KBGtpbmQSBxoFaW5wdXQKEgoEdGV4dBIKGghBbmQgbm93Pw==","task_id":"3ad77a59-1d30-4afd-8186-e5042f9db8ef","context_id":"25456a8a-1465-41fc-9e4c-93168634aef2","loose":true}}', NULL, NULL, 1798534879407, 1798534879409, 'json', 'deputize', 1798534879410);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('626d7f00-cd01-429a-9934-36441745ff8b/1', 1, 'results', '{"Round:1":{}}', NULL, NULL, 1798534879468, 1798534879470, 'json', 'deputize', 1798534879471);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('626d7f00-cd01-429a-9934-36441745ff8b/1', 2, 'results', '{"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"2940c747-dad8-5c36-9c86-b76b7283d1fe","step_call":"1:a","signature":"41a2e52ae1bd922d8109e00d1cb07477"}}', NULL, NULL, 1798534879471, 1798534879472, 'json', 'deputize', 1798534879473);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('626d7f00-cd01-429a-9934-36441745ff8b/1', 3, 'results', '{"Begun:1:a/1.0":{"task_id":"2ae00e8f-cd68-44a1-a445-1f7842bc5178","context_id":"fe041475-aae0-46ad-bcb7-0e58a072e191"}}', NULL, NULL, 1798534879485, 1798534879489, 'json', 'deputize', 1798534879493);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('626d7f00-cd01-429a-9934-36441745ff8b/1', 4, 'results', '{"Ended:1:a/1.0":{"state":"completed","parts":"IgsKCWRvbmUgdGhlbg=="}}', NULL, NULL, 1798534879509, 1798534879511, 'json', 'deputize', 1798534879512);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('626d7f00-cd01-429a-9934-36441745ff8b/1', 5, 'results', '{"Sent:1:b/1.0":{"attempt":"1:b/1","agent":"archivist","message_id":"4ab86c96-261f-50be-8d5b-e895a572347f","step_call":"1:b","signature":"aa5915a167198c57a452c50596bba196"}}', NULL, NULL, 1798534879514, 1798534879515, 'json', 'deputize', 1798534879517);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('626d7f00-cd01-429a-9934-36441745ff8b/1', 6, 'results', '{"Begun:1:b/1.0":{"task_id":"ec483ed1-e92c-4191-95a1-cb747509ff5d","context_id":"b3cb2d57-4cde-42ef-8dc3-9045e5feb2bd"}}', NULL, NULL, 1798534879539, 1798534879545, 'json', 'deputize', 1798534879547);
INSERT INTO deputize_orchestrator.queues VALUES ('92932186-818a-4a98-8641-23c2d8b7089e', 'turns', NULL, NULL, NULL, NULL, true, false, 1, 1798534877856, 1798534877855, 'deputize', NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91/1', '{"args":["b9bc7fe4-9e3c-4943-b2f7-63a984a81d91",1],"kwargs":{}}', 1798534879097);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30/1', '{"args":["78d0cc31-cd9e-4174-8840-d165b2337e30",1],"kwargs":{}}', 1798534879218);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('2f9180af-4b1b-43d9-97af-740329098059/1', '{"args":["2f9180af-4b1b-43d9-97af-740329098059",1],"kwargs":{}}', 1798534879328);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('626d7f00-cd01-429a-9934-36441745ff8b/1', '{"args":["626d7f00-cd01-429a-9934-36441745ff8b",1],"kwargs":{}}', 1798534879467);
INSERT INTO deputize_orchestrator.workflow_output VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91/1', 'null', NULL, 1798534879214);
INSERT INTO deputize_orchestrator.workflow_output VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30/1', 'null', NULL, 1798534879322);
INSERT INTO deputize_orchestrator.workflow_output VALUES ('2f9180af-4b1b-43d9-97af-740329098059/1', 'null', NULL, 1798534879453);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-59e405e8e2c84524', 1798534879096, 1798534879214, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798534879214, 'null', NULL, NULL, false, 'deputize', '0ebc46c1-4725-47cf-aa77-f4f2e01e39d8', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-59e405e8e2c84524', 1798534879217, 1798534879322, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798534879322, 'null', NULL, NULL, false, 'deputize', '90a3c7ca-280e-4b63-a100-4343028767c9', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('2f9180af-4b1b-43d9-97af-740329098059/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-59e405e8e2c84524', 1798534879328, 1798534879453, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798534879453, 'null', NULL, NULL, false, 'deputize', 'c2c29771-ff68-4eba-91dd-2a98f81b0132', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('626d7f00-cd01-429a-9934-36441745ff8b/1', 'PENDING', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-59e405e8e2c84524', 1798534879466, 1798534879466, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 'd420f907-3869-406f-9c64-2b7561335a45', NULL, 'json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'deputize', 'd420f907-3869-406f-9c64-2b7561335a45', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.agents VALUES ('archivist', '{"name":"archivist","url":"http://archivist.invalid/","card":{"name":"archivist","description":"Says which release did each part of its work.","supportedInterfaces":[{"url":"http://archivist.invalid/","protocolBinding":"JSONRPC","protocolVersion":"1.0"},{"url":"http://archivist.invalid","protocolBinding":"HTTP+JSON","protocolVersion":"1.0"},{"url":"http://archivist.invalid/","protocolBinding":"JSONRPC","protocolVersion":"0.3"},{"url":"http://archivist.invalid","protocolBinding":"HTTP+JSON","protocolVersion":"0.3"}],"version":"1.0.0","capabilities":{"streaming":true,"pushNotifications":true,"extensions":[{"uri":"urn:deputize:extension:repeats:v1","description":"A repeated message gives the task that it already started."}],"extendedAgentCard":true},"securitySchemes":{"bearer":{"httpAuthSecurityScheme":{"description":"Its operator gets a token with `deputize token --resource http://archivist.invalid`.","scheme":"Bearer","bearerFormat":"JWT"}}},"securityRequirements":[{"schemes":{"bearer":{"list":["tasks:run","tasks:read"]}}}],"defaultInputModes":["text/plain","application/json","*/*"],"defaultOutputModes":["text/plain","application/json"],"skills":[{"id":"archivist","name":"archivist","description":"Says which release did each part of its work.","tags":["archivist"]}],"signatures":[{"protected":"eyJhbGciOiJFUzI1NiIsImprdSI6Imh0dHA6Ly8xMjcuMC4wLjE6NDEzNzcvLndlbGwta25vd24vY2FyZC1rZXlzLmpzb24iLCJraWQiOiIzQWE2VGN3MTd5VVhGcHpwa2xRNkI2Yk9FdGRyOFZEVk1La2Y2eFc0NzJzIiwidHlwIjoiSk9TRSJ9","signature":"LFNR54k__Ftzo7UTOch5zK5ZZ_PEficaiyMTDaEUEkuFtxg77V4DNrzM3qgytmV0ma_v68GCF4cX2Sk1qUNEhQ"}]},"address":"http://archivist.invalid","card_url":"http://archivist.invalid/.well-known/agent-card.json","validators":{"If-None-Match":"\"0990c376f4af97b1aa67f36693ed525b\"","If-Modified-Since":"Tue, 29 Dec 2026 09:01:16 GMT"},"auth":"network","pool":"archivist","own":true,"signature":"pinned","keys":[{"crv":"P-256","x":"ohCylD4ogXelbFpowHrhWD5qQgk1dfifk-9wC9UL3pk","y":"A-51hKzyQF5NUgod-jobeK9AQ0t8GFWAKftl6qKyGXY","use":"sig","alg":"ES256","kty":"EC","kid":"3Aa6Tcw17yUXFpzpklQ6B6bOEtdr8VDVMKkf6xW472s"}],"repairs":[],"warnings":[]}', '\x015e71d3190680551b724bc40becb6120816ea96b938c476113ee137404cfd2e30f6590af18c35c372c0ed4463ee7406', 1);
INSERT INTO public.agents_revision VALUES (1);
INSERT INTO public.audit_log VALUES (1, '2026-12-29 09:01:17.909+00', '{"time": "2026-12-29T09:01:17.909+00:00", "service": "orchestrator", "event": "agent.registered", "agent": "archivist", "url": "http://archivist.invalid/", "auth": "network"}');
INSERT INTO public.audit_log VALUES (2, '2026-12-29 09:01:18.871+00', '{"time": "2026-12-29T09:01:18.871+00:00", "service": "command (root)", "event": "token.issued", "subject": "admin", "issuer": "urn:deputize:46f259f87e84af5c", "audience": "http://orchestrator.invalid", "scope": "tasks:run tasks:read agents:write admin"}');
INSERT INTO public.audit_log VALUES (3, '2026-12-29 09:01:19.094+00', '{"time": "2026-12-29T09:01:19.094+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:46f259f87e84af5c", "task": "b9bc7fe4-9e3c-4943-b2f7-63a984a81d91"}');
INSERT INTO public.audit_log VALUES (4, '2026-12-29 09:01:19.14+00', '{"time": "2026-12-29T09:01:19.140+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:46f259f87e84af5c", "actors": ["orchestrator"], "task": "f923700d-efad-4953-8bec-916e1fc1dd4d"}');
INSERT INTO public.audit_log VALUES (5, '2026-12-29 09:01:19.214+00', '{"time": "2026-12-29T09:01:19.214+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:46f259f87e84af5c", "task": "78d0cc31-cd9e-4174-8840-d165b2337e30"}');
INSERT INTO public.audit_log VALUES (6, '2026-12-29 09:01:19.237+00', '{"time": "2026-12-29T09:01:19.237+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:46f259f87e84af5c", "actors": ["orchestrator"], "task": "6b5c328c-cb45-428b-8b5f-4deac03967ec"}');
INSERT INTO public.audit_log VALUES (7, '2026-12-29 09:01:19.28+00', '{"time": "2026-12-29T09:01:19.280+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:46f259f87e84af5c", "actors": ["orchestrator"], "task": "13e2bf3d-41de-4713-8cb5-10e86619c99a"}');
INSERT INTO public.audit_log VALUES (8, '2026-12-29 09:01:19.326+00', '{"time": "2026-12-29T09:01:19.326+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:46f259f87e84af5c", "task": "2f9180af-4b1b-43d9-97af-740329098059"}');
INSERT INTO public.audit_log VALUES (9, '2026-12-29 09:01:19.357+00', '{"time": "2026-12-29T09:01:19.357+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:46f259f87e84af5c", "actors": ["orchestrator"], "task": "3ad77a59-1d30-4afd-8186-e5042f9db8ef"}');
INSERT INTO public.audit_log VALUES (10, '2026-12-29 09:01:19.457+00', '{"time": "2026-12-29T09:01:19.457+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:46f259f87e84af5c", "task": "626d7f00-cd01-429a-9934-36441745ff8b"}');
INSERT INTO public.audit_log VALUES (11, '2026-12-29 09:01:19.481+00', '{"time": "2026-12-29T09:01:19.481+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:46f259f87e84af5c", "actors": ["orchestrator"], "task": "2ae00e8f-cd68-44a1-a445-1f7842bc5178"}');
INSERT INTO public.audit_log VALUES (12, '2026-12-29 09:01:19.537+00', '{"time": "2026-12-29T09:01:19.537+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:46f259f87e84af5c", "actors": ["orchestrator"], "task": "ec483ed1-e92c-4191-95a1-cb747509ff5d"}');
INSERT INTO public.auth_version VALUES ('0001');
INSERT INTO public.events VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91', 1, NULL, false, 308, '\x0ab1020a2462396263376665342d396533632d343934332d623266372d363361393834613831643931122433646462323563342d386531382d343930392d623461622d3666623165323233393032651a0f08011a0b08dfedcdd90610808cfb292ad1010a2463313736623533362d646364352d343439312d626133642d383736393435373737336563122433646462323563342d386531382d343930392d623461622d3666623165323233393032651a2462396263376665342d396533632d343934332d623266372d36336139383461383164393120012a020a002a5722552a530a510a04706c616e12492a470a450a057374657073123c323a0a382a360a130a05696e707574120a1a0866696e69736865640a090a02696412031a01610a140a056167656e74120b1a09617263686976697374');
INSERT INTO public.events VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91', 2, 'started', false, 95, '\x1a5d0a2462396263376665342d396533632d343934332d623266372d363361393834613831643931122433646462323563342d386531382d343930392d623461622d3666623165323233393032651a0f08021a0b08dfedcdd9061080b9dd2e');
INSERT INTO public.events VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91', 3, '1 plan', false, 364, '\x1ae9020a2462396263376665342d396533632d343934332d623266372d363361393834613831643931122433646462323563342d386531382d343930392d623461622d3666623165323233393032651a9a0208021288020a2437653565353035622d383961652d343164632d613431622d326438663737353963613835122433646462323563342d386531382d343930392d623461622d3666623165323233393032651a2462396263376665342d396533632d343934332d623266372d36336139383461383164393120022a150a13506c616e3a20612028617263686976697374292a7b22792a770a750a0870726f677265737312692a670a110a046b696e6412091a07706c616e6e65640a520a057374657073124932470a452a430a130a05696e707574120a1a0866696e69736865640a090a02696412031a01610a0b0a056e65656473120232000a140a056167656e74120b1a096172636869766973741a0b08dfedcdd90610c0bd9a2f');
INSERT INTO public.events VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91', 4, '1:a/1.0 running', false, 398, '\x1a8b030a2462396263376665342d396533632d343934332d623266372d363361393834613831643931122433646462323563342d386531382d343930392d623461622d3666623165323233393032651abc02080212aa020a2430336532383335652d373264392d343833622d393866342d663166393933666262616662122433646462323563342d386531382d343930392d623461622d3666623165323233393032651a2462396263376665342d396533632d343934332d623266372d36336139383461383164393120022a240a225b615d2072756e6e696e67206f6e206172636869766973743a2066696e69736865642a8d01228a012a87010a84010a0870726f677265737312782a760a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01610a120a05737461746512091a0772756e6e696e670a140a0664657461696c120a1a0866696e69736865640a0f0a0261741209116d69c6b7ddccda410a140a056167656e74120b1a096172636869766973741a0b08dfedcdd90610c0c69430');
INSERT INTO public.events VALUES ('f923700d-efad-4953-8bec-916e1fc1dd4d', 1, NULL, false, 227, '\x0ae0010a2466393233373030642d656661642d343935332d386265632d393136653166633164643464122462633032356138642d326133632d343832382d623931352d6134393038616161663962611a0f08011a0b08dfedcdd9061080e4ec402a80010a2461336361663239652d376330622d356534662d613462352d636330323536653134383734122462633032356138642d326133632d343832382d623931352d6134393038616161663962611a2466393233373030642d656661642d343935332d386265632d39313665316663316464346420012a0a0a0866696e6973686564');
INSERT INTO public.events VALUES ('f923700d-efad-4953-8bec-916e1fc1dd4d', 2, 'started', false, 95, '\x1a5d0a2466393233373030642d656661642d343935332d386265632d393136653166633164643464122462633032356138642d326133632d343832382d623931352d6134393038616161663962611a0f08021a0b08dfedcdd9061080d99f4d');
INSERT INTO public.events VALUES ('f923700d-efad-4953-8bec-916e1fc1dd4d', 3, NULL, true, 115, '\x22710a2466393233373030642d656661642d343935332d386265632d393136653166633164643464122462633032356138642d326133632d343832382d623931352d6134393038616161663962611a210a06616e737765721206616e73776572220f0a0d66696e6973686564207468656e2801');
INSERT INTO public.events VALUES ('f923700d-efad-4953-8bec-916e1fc1dd4d', 4, NULL, false, 95, '\x1a5d0a2466393233373030642d656661642d343935332d386265632d393136653166633164643464122462633032356138642d326133632d343832382d623931352d6134393038616161663962611a0f08031a0b08dfedcdd9061080a1f054');
INSERT INTO public.events VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91', 5, '1:a output', true, 105, '\x22670a2462396263376665342d396533632d343934332d623266372d363361393834613831643931122433646462323563342d386531382d343930392d623461622d3666623165323233393032651a170a0161120161220f0a0d66696e6973686564207468656e2801');
INSERT INTO public.events VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91', 6, '1:a completed', false, 527, '\x1a8c040a2462396263376665342d396533632d343934332d623266372d363361393834613831643931122433646462323563342d386531382d343930392d623461622d3666623165323233393032651abd03080212ab030a2439316366303465642d303636312d346166302d393033642d373138623331663136323336122433646462323563342d386531382d343930392d623461622d3666623165323233393032651a2462396263376665342d396533632d343934332d623266372d36336139383461383164393120022a2b0a295b615d20636f6d706c65746564206f6e206172636869766973743a2066696e6973686564207468656e2a87022284022a81020afe010a0870726f677265737312f1012aee010a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01610a6f0a05757361676512662a640a180a0b6d6f64656c5f63616c6c7312091100000000000000000a110a04636f737412091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a140a057374617465120b1a09636f6d706c657465640a190a0664657461696c120f1a0d66696e6973686564207468656e0a0f0a02617412091161cdcbb7ddccda410a140a056167656e74120b1a096172636869766973741a0b08dfedcdd9061080bcde57');
INSERT INTO public.events VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91', 7, '1 answer', true, 115, '\x22710a2462396263376665342d396533632d343934332d623266372d363361393834613831643931122433646462323563342d386531382d343930392d623461622d3666623165323233393032651a210a06616e737765721206616e73776572220f0a0d66696e6973686564207468656e2801');
INSERT INTO public.events VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91', 8, NULL, false, 95, '\x1a5d0a2462396263376665342d396533632d343934332d623266372d363361393834613831643931122433646462323563342d386531382d343930392d623461622d3666623165323233393032651a0f08031a0b08dfedcdd9061080bcde57');
INSERT INTO public.events VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30', 1, NULL, false, 484, '\x0ae1030a2437386430636333312d636439652d343137342d383834302d643136356232333337653330122439613566333533612d613236302d343531362d616364382d3330353631346537636337661a0f08011a0b08dfedcdd90610c0b5ce642a81030a2434313763353164302d633565632d343665632d613638322d353161623131323935346433122439613566333533612d613236302d343531362d616364382d3330353631346537636337661a2437386430636333312d636439652d343137342d383834302d64313635623233333765333020012a020a002a86022283022a80020afd010a04706c616e12f4012af1010aee010a05737465707312e40132e1010a342a320a0f0a05696e70757412061a046b6570740a090a02696412031a01610a140a056167656e74120b1a096172636869766973740a482a460a110a05696e70757412081a066661696c65640a090a02696412031a01620a100a056e65656473120732050a031a01610a140a056167656e74120b1a096172636869766973740a5f2a5d0a3a0a05696e70757412311a2f7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20726574726965640a090a02696412031a01630a140a056167656e74120b1a09617263686976697374');
INSERT INTO public.events VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30', 2, 'started', false, 95, '\x1a5d0a2437386430636333312d636439652d343137342d383834302d643136356232333337653330122439613566333533612d613236302d343531362d616364382d3330353631346537636337661a0f08021a0b08dfedcdd90610c0d9b668');
INSERT INTO public.events VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30', 3, '1 plan', false, 593, '\x1ace040a2437386430636333312d636439652d343137342d383834302d643136356232333337653330122439613566333533612d613236302d343531362d616364382d3330353631346537636337661aff03080212ed030a2434393839393434652d376266332d343938632d383538392d623466623361633365373762122439613566333533612d613236302d343531362d616364382d3330353631346537636337661a2437386430636333312d636439652d343137342d383834302d64313635623233333765333020022a330a31506c616e3a20612028617263686976697374292c20622028617263686976697374292c20632028617263686976697374292ac10222be022abb020ab8020a0870726f677265737312ab022aa8020a110a046b696e6412091a07706c616e6e65640a92020a0573746570731288023285020a412a3f0a0f0a05696e70757412061a046b6570740a090a02696412031a01610a0b0a056e65656473120232000a140a056167656e74120b1a096172636869766973740a482a460a110a05696e70757412081a066661696c65640a090a02696412031a01620a100a056e65656473120732050a031a01610a140a056167656e74120b1a096172636869766973740a762a740a3a0a05696e70757412311a2f7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20726574726965640a090a02696412031a01630a150a056e65656473120c320a0a031a01610a031a01620a140a056167656e74120b1a096172636869766973741a0b08dfedcdd90610c0d9b668');
INSERT INTO public.events VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30', 4, '1:a/1.0 running', false, 390, '\x1a83030a2437386430636333312d636439652d343137342d383834302d643136356232333337653330122439613566333533612d613236302d343531362d616364382d3330353631346537636337661ab402080212a2020a2463396635373364612d646439642d346531342d393062362d643935373365313864356339122439613566333533612d613236302d343531362d616364382d3330353631346537636337661a2437386430636333312d636439652d343137342d383834302d64313635623233333765333020022a200a1e5b615d2072756e6e696e67206f6e206172636869766973743a206b6570742a89012286012a83010a80010a0870726f677265737312742a720a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01610a120a05737461746512091a0772756e6e696e670a100a0664657461696c12061a046b6570740a0f0a0261741209115c1bceb7ddccda410a140a056167656e74120b1a096172636869766973741a0b08dfedcdd9061080def368');
INSERT INTO public.events VALUES ('6b5c328c-cb45-428b-8b5f-4deac03967ec', 1, NULL, false, 222, '\x0adb010a2436623563333238632d636234352d343238622d386235662d346465616330333936376563122462373863356637362d383637642d343131652d386163632d3565376535326131333565311a0f08011a0b08dfedcdd90610809dca6f2a7c0a2466633432623233372d616366392d356133662d626361642d613264643637306534393436122462373863356637362d383637642d343131652d386163632d3565376535326131333565311a2436623563333238632d636234352d343238622d386235662d34646561633033393637656320012a060a046b657074');
INSERT INTO public.events VALUES ('6b5c328c-cb45-428b-8b5f-4deac03967ec', 2, 'started', false, 95, '\x1a5d0a2436623563333238632d636234352d343238622d386235662d346465616330333936376563122462373863356637362d383637642d343131652d386163632d3565376535326131333565311a0f08021a0b08dfedcdd9061080c1b273');
INSERT INTO public.events VALUES ('6b5c328c-cb45-428b-8b5f-4deac03967ec', 3, NULL, true, 111, '\x226d0a2436623563333238632d636234352d343238622d386235662d346465616330333936376563122462373863356637362d383637642d343131652d386163632d3565376535326131333565311a1d0a06616e737765721206616e73776572220b0a096b657074207468656e2801');
INSERT INTO public.events VALUES ('6b5c328c-cb45-428b-8b5f-4deac03967ec', 4, NULL, false, 95, '\x1a5d0a2436623563333238632d636234352d343238622d386235662d346465616330333936376563122462373863356637362d383637642d343131652d386163632d3565376535326131333565311a0f08031a0b08dfedcdd9061080ee9478');
INSERT INTO public.events VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30', 5, '1:a output', true, 101, '\x22630a2437386430636333312d636439652d343137342d383834302d643136356232333337653330122439613566333533612d613236302d343531362d616364382d3330353631346537636337661a130a0161120161220b0a096b657074207468656e2801');
INSERT INTO public.events VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30', 6, '1:a completed', false, 519, '\x1a84040a2437386430636333312d636439652d343137342d383834302d643136356232333337653330122439613566333533612d613236302d343531362d616364382d3330353631346537636337661ab503080212a3030a2464323334646333622d316531312d343436352d386636632d303930643362373430663133122439613566333533612d613236302d343531362d616364382d3330353631346537636337661a2437386430636333312d636439652d343137342d383834302d64313635623233333765333020022a270a255b615d20636f6d706c65746564206f6e206172636869766973743a206b657074207468656e2a83022280022afd010afa010a0870726f677265737312ed012aea010a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01610a6f0a05757361676512662a640a180a0b6d6f64656c5f63616c6c7312091100000000000000000a110a04636f737412091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a140a057374617465120b1a09636f6d706c657465640a150a0664657461696c120b1a096b657074207468656e0a0f0a0261741209115685d0b7ddccda410a140a056167656e74120b1a096172636869766973741a0b08dfedcdd906108089837b');
INSERT INTO public.events VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30', 7, '1:b/1.0 running', false, 394, '\x1a87030a2437386430636333312d636439652d343137342d383834302d643136356232333337653330122439613566333533612d613236302d343531362d616364382d3330353631346537636337661ab802080212a6020a2436353861666433612d376132622d346339392d393636342d663661363863323930643732122439613566333533612d613236302d343531362d616364382d3330353631346537636337661a2437386430636333312d636439652d343137342d383834302d64313635623233333765333020022a220a205b625d2072756e6e696e67206f6e206172636869766973743a206661696c65642a8b012288012a85010a82010a0870726f677265737312762a740a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01620a120a05737461746512091a0772756e6e696e670a120a0664657461696c12081a066661696c65640a0f0a0261741209113b93d0b7ddccda410a140a056167656e74120b1a096172636869766973741a0b08dfedcdd90610c08dc07b');
INSERT INTO public.events VALUES ('13e2bf3d-41de-4713-8cb5-10e86619c99a', 1, NULL, false, 260, '\x0a81020a2431336532626633642d343164652d343731332d386362352d313065383636313963393961122461393435626461382d346266622d346461352d393837662d6437616331356437313761321a1008011a0c08dfedcdd90610c0cc9682012aa0010a2462616134643833362d636235662d353530392d383338352d393161633133616236333164122461393435626461382d346266622d346461352d393837662d6437616331356437313761321a2431336532626633642d343164652d343731332d386362352d31306538363631396339396120012a080a066661696c65642a200a096b657074207468656e2a130a110a056c6162656c12081a06737465703a61');
INSERT INTO public.events VALUES ('13e2bf3d-41de-4713-8cb5-10e86619c99a', 2, 'started', false, 96, '\x1a5e0a2431336532626633642d343164652d343731332d386362352d313065383636313963393961122461393435626461382d346266622d346461352d393837662d6437616331356437313761321a1008021a0c08dfedcdd90610c08bed8801');
INSERT INTO public.events VALUES ('13e2bf3d-41de-4713-8cb5-10e86619c99a', 3, NULL, false, 229, '\x1ae2010a2431336532626633642d343164652d343731332d386362352d313065383636313963393961122461393435626461382d346266622d346461352d393837662d6437616331356437313761321a930108041280010a2434313037663337392d316661612d343930662d383266332d366563343766646165336461122461393435626461382d346266622d346461352d393837662d6437616331356437313761321a2431336532626633642d343164652d343731332d386362352d31306538363631396339396120022a0a0a084e6f74207965742e1a0c08dfedcdd9061080ab988c01');
INSERT INTO public.events VALUES ('3ad77a59-1d30-4afd-8186-e5042f9db8ef', 1, NULL, false, 224, '\x0add010a2433616437376135392d316433302d346166642d383138362d653530343266396462386566122432353435366138612d313436352d343166632d396534632d3933313638363334616566321a1008011a0c08dfedcdd9061080b9e6a8012a7d0a2466373739303764362d353531372d353434642d616639642d373136343431633135646336122432353435366138612d313436352d343166632d396534632d3933313638363334616566321a2433616437376135392d316433302d346166642d383138362d65353034326639646238656620012a070a0561736b6564');
INSERT INTO public.events VALUES ('3ad77a59-1d30-4afd-8186-e5042f9db8ef', 2, 'started', false, 96, '\x1a5e0a2433616437376135392d316433302d346166642d383138362d653530343266396462386566122432353435366138612d313436352d343166632d396534632d3933313638363334616566321a1008021a0c08dfedcdd9061080e6c8ad01');
INSERT INTO public.events VALUES ('3ad77a59-1d30-4afd-8186-e5042f9db8ef', 3, 'asked qe13b82c', false, 370, '\x1aef020a2433616437376135392d316433302d346166642d383138362d653530343266396462386566122432353435366138612d313436352d343166632d396534632d3933313638363334616566321aa0020802128d020a2430336334396632612d653434612d343931342d623361362d356134343339323930666330122432353435366138612d313436352d343166632d396534632d3933313638363334616566321a2433616437376135392d316433302d346166642d383138362d65353034326639646238656620022a1d0a1b5175657374696f6e2071653133623832633a20416e64206e6f773f2a7822762a740a720a0870726f677265737312662a640a0f0a046b696e6412071a0561736b65640a510a087175657374696f6e12452a430a120a0474657874120a1a08416e64206e6f773f0a0f0a046b696e6412071a05696e7075740a100a026964120a1a0871653133623832630a0a0a0464617461120232001a0c08dfedcdd906108081b7b001');
INSERT INTO public.events VALUES ('3ad77a59-1d30-4afd-8186-e5042f9db8ef', 4, NULL, false, 438, '\x1ab3030a2433616437376135392d316433302d346166642d383138362d653530343266396462386566122432353435366138612d313436352d343166632d396534632d3933313638363334616566321af101080612de010a2437663831366231392d353835662d346662652d623231622d313466363738343166363963122432353435366138612d313436352d343166632d396534632d3933313638363334616566321a2433616437376135392d316433302d346166642d383138362d65353034326639646238656620022a0a0a08416e64206e6f773f2a5c225a2a580a560a097175657374696f6e73124932470a452a430a120a0474657874120a1a08416e64206e6f773f0a0f0a046b696e6412071a05696e7075740a100a026964120a1a0871653133623832630a0a0a0464617461120232001a0c08dfedcdd906108091d8bf0122710a6f0a05757361676512662a640a180a0b6d6f64656c5f63616c6c7312091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a110a04636f737412091100000000000000000a1a0a0d6f75747075745f746f6b656e731209110000000000000000');
INSERT INTO public.events VALUES ('2ae00e8f-cd68-44a1-a445-1f7842bc5178', 1, NULL, false, 223, '\x0adc010a2432616530306538662d636436382d343461312d613434352d316637383432626335313738122466653034313437352d616165302d343661642d626362372d3065353861303732653139311a1008011a0c08dfedcdd9061080e7f6e3012a7c0a2432393430633734372d646164382d356333362d396338362d623736623732383364316665122466653034313437352d616165302d343661642d626362372d3065353861303732653139311a2432616530306538662d636436382d343461312d613434352d31663738343262633531373820012a060a04646f6e65');
INSERT INTO public.events VALUES ('2ae00e8f-cd68-44a1-a445-1f7842bc5178', 2, 'started', false, 96, '\x1a5e0a2432616530306538662d636436382d343461312d613434352d316637383432626335313738122466653034313437352d616165302d343661642d626362372d3065353861303732653139311a1008021a0c08dfedcdd9061080b8c1ec01');
INSERT INTO public.events VALUES ('2ae00e8f-cd68-44a1-a445-1f7842bc5178', 3, NULL, true, 111, '\x226d0a2432616530306538662d636436382d343461312d613434352d316637383432626335313738122466653034313437352d616165302d343661642d626362372d3065353861303732653139311a1d0a06616e737765721206616e73776572220b0a09646f6e65207468656e2801');
INSERT INTO public.events VALUES ('2ae00e8f-cd68-44a1-a445-1f7842bc5178', 4, NULL, false, 96, '\x1a5e0a2432616530306538662d636436382d343461312d613434352d316637383432626335313738122466653034313437352d616165302d343661642d626362372d3065353861303732653139311a1008031a0c08dfedcdd9061080d3afef01');
INSERT INTO public.events VALUES ('ec483ed1-e92c-4191-95a1-cb747509ff5d', 1, NULL, false, 259, '\x0a80020a2465633438336564312d653932632d343139312d393561312d636237343735303966663564122462336362326435372d346364652d343265662d386463332d3930343565356665623262641a1008011a0c08dfedcdd90610c0e78dff012a9f010a2434616238366339362d323631662d353062652d386435622d653839356135373233343766122462336362326435372d346364652d343265662d386463332d3930343565356665623262641a2465633438336564312d653932632d343139312d393561312d63623734373530396666356420012a070a05626567756e2a200a09646f6e65207468656e2a130a110a056c6162656c12081a06737465703a61');
INSERT INTO public.events VALUES ('ec483ed1-e92c-4191-95a1-cb747509ff5d', 2, 'started', false, 96, '\x1a5e0a2465633438336564312d653932632d343139312d393561312d636237343735303966663564122462336362326435372d346364652d343265662d386463332d3930343565356665623262641a1008021a0c08dfedcdd906108087b98202');
INSERT INTO public.events VALUES ('ec483ed1-e92c-4191-95a1-cb747509ff5d', 3, 'b8215d27c764a9e4af27339c', false, 291, '\x1aa0020a2465633438336564312d653932632d343139312d393561312d636237343735303966663564122462336362326435372d346364652d343265662d386463332d3930343565356665623262641ad101080212be010a2430613563333464342d326432662d346264322d626138652d386364373635376431383366122462336362326435372d346364652d343265662d386463332d3930343565356665623262641a2465633438336564312d653932632d343139312d393561312d63623734373530396666356420022a0c0a0a4c696e676572696e672e2a3a22382a360a340a0870726f677265737312282a260a140a0474657874120c1a0a4c696e676572696e672e0a0e0a046b696e6412061a046e6f74651a0c08dfedcdd90610c0a6e48502');
INSERT INTO public.events VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30', 8, '1:b failed', false, 372, '\x1af1020a2437386430636333312d636439652d343137342d383834302d643136356232333337653330122439613566333533612d613236302d343531362d616364382d3330353631346537636337661aa2020802128f020a2437346635336335382d623462622d346235352d383434352d623830356634373036346162122439613566333533612d613236302d343531362d616364382d3330353631346537636337661a2437386430636333312d636439652d343137342d383834302d64313635623233333765333020022a160a145b625d206661696c65643a204e6f74207965742e2a8001227e2a7c0a7a0a0870726f6772657373126e2a6c0a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01620a110a05737461746512081a066661696c65640a140a0664657461696c120a1a084e6f74207965742e0a0f0a0261741209110f6bd3b7ddccda410a0b0a056167656e7412021a001a0c08dfedcdd90610c0d3bd9001');
INSERT INTO public.events VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30', 9, '1:c skipped', false, 403, '\x1a90030a2437386430636333312d636439652d343137342d383834302d643136356232333337653330122439613566333533612d613236302d343531362d616364382d3330353631346537636337661ac102080212ae020a2466373833376230312d393965622d343762392d616262622d316236306539666533336661122439613566333533612d613236302d343531362d616364382d3330353631346537636337661a2437386430636333312d636439652d343137342d383834302d64313635623233333765333020022a240a225b635d20736b69707065643a2057686174206974206e65656473206661696c65642e2a9101228e012a8b010a88010a0870726f6772657373127c2a7a0a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01630a120a05737461746512091a07736b69707065640a210a0664657461696c12171a1557686174206974206e65656473206661696c65642e0a0f0a026174120911a66ed3b7ddccda410a0b0a056167656e7412021a001a0c08dfedcdd90610c0d3bd9001');
INSERT INTO public.events VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30', 10, NULL, false, 244, '\x1af1010a2437386430636333312d636439652d343137342d383834302d643136356232333337653330122439613566333533612d613236302d343531362d616364382d3330353631346537636337661aa2010804128f010a2439613431663533652d353863352d343234652d623331382d646464353836306562303038122439613566333533612d613236302d343531362d616364382d3330353631346537636337661a2437386430636333312d636439652d343137342d383834302d64313635623233333765333020022a190a17537465702062206661696c65643a204e6f74207965742e1a0c08dfedcdd9061080d8fa9001');
INSERT INTO public.events VALUES ('2f9180af-4b1b-43d9-97af-740329098059', 2, 'started', false, 96, '\x1a5e0a2432663931383061662d346231622d343364392d393761662d373430333239303938303539122437393236363231632d626134612d346135362d386563392d3432663565636431323731331a1008021a0c08dfedcdd90610c0c8f09c01');
INSERT INTO public.events VALUES ('2f9180af-4b1b-43d9-97af-740329098059', 3, '1 plan', false, 362, '\x1ae7020a2432663931383061662d346231622d343364392d393761662d373430333239303938303539122437393236363231632d626134612d346135362d386563392d3432663565636431323731331a980208021285020a2465336233373339302d393836652d346332612d623362612d613735623438396565313938122437393236363231632d626134612d346135362d386563392d3432663565636431323731331a2432663931383061662d346231622d343364392d393761662d37343033323930393830353920022a150a13506c616e3a20612028617263686976697374292a7822762a740a720a0870726f677265737312662a640a110a046b696e6412091a07706c616e6e65640a4f0a057374657073124632440a422a400a100a05696e70757412071a0561736b65640a090a02696412031a01610a0b0a056e65656473120232000a140a056167656e74120b1a096172636869766973741a0c08dfedcdd90610c0c8f09c01');
INSERT INTO public.events VALUES ('2f9180af-4b1b-43d9-97af-740329098059', 4, '1:a/1.0 running', false, 393, '\x1a86030a2432663931383061662d346231622d343364392d393761662d373430333239303938303539122437393236363231632d626134612d346135362d386563392d3432663565636431323731331ab702080212a4020a2433396533616538312d323462332d343661312d386436362d396633373036303963626464122437393236363231632d626134612d346135362d386563392d3432663565636431323731331a2432663931383061662d346231622d343364392d393761662d37343033323930393830353920022a210a1f5b615d2072756e6e696e67206f6e206172636869766973743a2061736b65642a8a012287012a84010a81010a0870726f677265737312752a730a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01610a120a05737461746512091a0772756e6e696e670a110a0664657461696c12071a0561736b65640a0f0a0261741209115321d5b7ddccda410a140a056167656e74120b1a096172636869766973741a0c08dfedcdd9061080cdad9d01');
INSERT INTO public.events VALUES ('2f9180af-4b1b-43d9-97af-740329098059', 5, 'asked q2946e3d', false, 405, '\x1a92030a2432663931383061662d346231622d343364392d393761662d373430333239303938303539122437393236363231632d626134612d346135362d386563392d3432663565636431323731331ac302080212b0020a2431303436646263362d356165652d343665382d396133322d353338353335396262336362122437393236363231632d626134612d346135362d386563392d3432663565636431323731331a2432663931383061662d346231622d343364392d393761662d37343033323930393830353920022a210a1f5b615d205175657374696f6e2071323934366533643a20416e64206e6f773f2a96012293012a90010a8d010a0870726f67726573731280012a7e0a0f0a046b696e6412071a0561736b65640a0b0a047374657012031a01610a5e0a087175657374696f6e12522a500a0f0a046b696e6412071a05696e7075740a100a026964120a1a0871323934366533640a120a0474657874120a1a08416e64206e6f773f0a0b0a047374657012031a01610a0a0a0464617461120232001a0c08dfedcdd9061080a3ccc101');
INSERT INTO public.events VALUES ('2f9180af-4b1b-43d9-97af-740329098059', 6, '1:a/1.0 waiting', false, 399, '\x1a8c030a2432663931383061662d346231622d343364392d393761662d373430333239303938303539122437393236363231632d626134612d346135362d386563392d3432663565636431323731331abd02080212aa020a2439363034613966372d343564662d346230302d386535352d383663323936653435383563122437393236363231632d626134612d346135362d386563392d3432663565636431323731331a2432663931383061662d346231622d343364392d393761662d37343033323930393830353920022a240a225b615d2077616974696e67206f6e206172636869766973743a20416e64206e6f773f2a8d01228a012a87010a84010a0870726f677265737312782a760a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01610a120a05737461746512091a0777616974696e670a140a0664657461696c120a1a08416e64206e6f773f0a0f0a0261741209115e02dab7ddccda410a140a056167656e74120b1a096172636869766973741a0c08dfedcdd9061080a3ccc101');
INSERT INTO public.events VALUES ('2f9180af-4b1b-43d9-97af-740329098059', 7, NULL, false, 451, '\x1ac0030a2432663931383061662d346231622d343364392d393761662d373430333239303938303539122437393236363231632d626134612d346135362d386563392d3432663565636431323731331afe01080612eb010a2434646531343133392d316530322d346333352d396333302d333834633365303839653931122437393236363231632d626134612d346135362d386563392d3432663565636431323731331a2432663931383061662d346231622d343364392d393761662d37343033323930393830353920022a0a0a08416e64206e6f773f2a6922672a650a630a097175657374696f6e73125632540a522a500a0f0a046b696e6412071a05696e7075740a100a026964120a1a0871323934366533640a120a0474657874120a1a08416e64206e6f773f0a0b0a047374657012031a01610a0a0a0464617461120232001a0c08dfedcdd90610c0b7aad10122710a6f0a05757361676512662a640a180a0b6d6f64656c5f63616c6c7312091100000000000000000a110a04636f737412091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a1a0a0d6f75747075745f746f6b656e731209110000000000000000');
INSERT INTO public.events VALUES ('626d7f00-cd01-429a-9934-36441745ff8b', 2, 'started', false, 96, '\x1a5e0a2436323664376630302d636430312d343239612d393933342d333634343137343566663862122466363536636263342d616661392d346539362d393637362d3631313932333765623162341a1008021a0c08dfedcdd90610c0b5d7de01');
INSERT INTO public.events VALUES ('626d7f00-cd01-429a-9934-36441745ff8b', 3, '1 plan', false, 591, '\x1acc040a2436323664376630302d636430312d343239612d393933342d333634343137343566663862122466363536636263342d616661392d346539362d393637362d3631313932333765623162341afd03080212ea030a2433643233653736322d336166612d343739622d613130632d353138323061343030386464122466363536636263342d616661392d346539362d393637362d3631313932333765623162341a2436323664376630302d636430312d343239612d393933342d33363434313734356666386220022a330a31506c616e3a20612028617263686976697374292c20622028617263686976697374292c20632028617263686976697374292abe0222bb022ab8020ab5020a0870726f677265737312a8022aa5020a110a046b696e6412091a07706c616e6e65640a8f020a0573746570731285023282020a412a3f0a0f0a05696e70757412061a04646f6e650a090a02696412031a01610a0b0a056e65656473120232000a140a056167656e74120b1a096172636869766973740a472a450a100a05696e70757412071a05626567756e0a090a02696412031a01620a100a056e65656473120732050a031a01610a140a056167656e74120b1a096172636869766973740a742a720a380a05696e707574122f1a2d7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20656e6465640a090a02696412031a01630a150a056e65656473120c320a0a031a01610a031a01620a140a056167656e74120b1a096172636869766973741a0c08dfedcdd9061080ba94df01');
INSERT INTO public.events VALUES ('626d7f00-cd01-429a-9934-36441745ff8b', 4, '1:a/1.0 running', false, 391, '\x1a84030a2436323664376630302d636430312d343239612d393933342d333634343137343566663862122466363536636263342d616661392d346539362d393637362d3631313932333765623162341ab502080212a2020a2463323935316262392d613937312d346464322d626361662d346266316130636435656263122466363536636263342d616661392d346539362d393637362d3631313932333765623162341a2436323664376630302d636430312d343239612d393933342d33363434313734356666386220022a200a1e5b615d2072756e6e696e67206f6e206172636869766973743a20646f6e652a89012286012a83010a80010a0870726f677265737312742a720a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01610a120a05737461746512091a0772756e6e696e670a100a0664657461696c12061a04646f6e650a0f0a0261741209113b01deb7ddccda410a140a056167656e74120b1a096172636869766973741a0c08dfedcdd90610c0bed1df01');
INSERT INTO public.events VALUES ('626d7f00-cd01-429a-9934-36441745ff8b', 5, '1:a output', true, 101, '\x22630a2436323664376630302d636430312d343239612d393933342d333634343137343566663862122466363536636263342d616661392d346539362d393637362d3631313932333765623162341a130a0161120161220b0a09646f6e65207468656e2801');
INSERT INTO public.events VALUES ('626d7f00-cd01-429a-9934-36441745ff8b', 6, '1:a completed', false, 520, '\x1a85040a2436323664376630302d636430312d343239612d393933342d333634343137343566663862122466363536636263342d616661392d346539362d393637362d3631313932333765623162341ab603080212a3030a2461366535343466612d356538332d343866632d393063622d396137313365666335356136122466363536636263342d616661392d346539362d393637362d3631313932333765623162341a2436323664376630302d636430312d343239612d393933342d33363434313734356666386220022a270a255b615d20636f6d706c65746564206f6e206172636869766973743a20646f6e65207468656e2a83022280022afd010afa010a0870726f677265737312ed012aea010a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01610a6f0a05757361676512662a640a180a0b6d6f64656c5f63616c6c7312091100000000000000000a110a04636f737412091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a140a057374617465120b1a09636f6d706c657465640a150a0664657461696c120b1a09646f6e65207468656e0a0f0a0261741209111b75e0b7ddccda410a140a056167656e74120b1a096172636869766973741a0c08dfedcdd90610c0e9e0f101');
INSERT INTO public.events VALUES ('626d7f00-cd01-429a-9934-36441745ff8b', 7, '1:b/1.0 running', false, 393, '\x1a86030a2436323664376630302d636430312d343239612d393933342d333634343137343566663862122466363536636263342d616661392d346539362d393637362d3631313932333765623162341ab702080212a4020a2433323663636566362d393435352d346332612d626238662d663331656533396232393763122466363536636263342d616661392d346539362d393637362d3631313932333765623162341a2436323664376630302d636430312d343239612d393933342d33363434313734356666386220022a210a1f5b625d2072756e6e696e67206f6e206172636869766973743a20626567756e2a8a012287012a84010a81010a0870726f677265737312752a730a160a046b696e64120e1a0c737465705f6368616e6765640a0b0a047374657012031a01620a120a05737461746512091a0772756e6e696e670a110a0664657461696c12071a05626567756e0a0f0a026174120911d17fe0b7ddccda410a140a056167656e74120b1a096172636869766973741a0c08dfedcdd90610c0e9e0f101');
INSERT INTO public.events VALUES ('626d7f00-cd01-429a-9934-36441745ff8b', 8, '1:b/1 8dcdf9dcbbdbf635', false, 308, '\x1ab1020a2436323664376630302d636430312d343239612d393933342d333634343137343566663862122466363536636263342d616661392d346539362d393637362d3631313932333765623162341ae201080212cf010a2430663435306465372d663062312d346636332d383263372d366666656435353334303762122466363536636263342d616661392d346539362d393637362d3631313932333765623162341a2436323664376630302d636430312d343239612d393933342d33363434313734356666386220022a100a0e5b625d204c696e676572696e672e2a4722452a430a410a0870726f677265737312352a330a0e0a046b696e6412061a046e6f74650a140a0474657874120c1a0a4c696e676572696e672e0a0b0a047374657012031a01621a0c08dfedcdd9061080b49b8702');
INSERT INTO public.events VALUES ('2f9180af-4b1b-43d9-97af-740329098059', 1, NULL, false, 306, '\x0aaf020a2432663931383061662d346231622d343364392d393761662d373430333239303938303539122437393236363231632d626134612d346135362d386563392d3432663565636431323731331a1008011a0c08dfedcdd9061080b2bf9a012ace010a2432353061393664662d393432352d346336382d393832352d663133663762656239383637122437393236363231632d626134612d346135362d386563392d3432663565636431323731331a2432663931383061662d346231622d343364392d393761662d37343033323930393830353920012a020a002a5422522a500a4e0a04706c616e12462a440a420a057374657073123932370a352a330a100a05696e70757412071a0561736b65640a090a02696412031a01610a140a056167656e74120b1a09617263686976697374');
INSERT INTO public.events VALUES ('626d7f00-cd01-429a-9934-36441745ff8b', 1, NULL, false, 482, '\x0adf030a2436323664376630302d636430312d343239612d393933342d333634343137343566663862122466363536636263342d616661392d346539362d393637362d3631313932333765623162341a1008011a0c08dfedcdd90610c0fffad8012afe020a2438356634643631372d386136632d343761312d623864382d316234613163663730666263122466363536636263342d616661392d346539362d393637362d3631313932333765623162341a2436323664376630302d636430312d343239612d393933342d33363434313734356666386220012a020a002a83022280022afd010afa010a04706c616e12f1012aee010aeb010a05737465707312e10132de010a342a320a0f0a05696e70757412061a04646f6e650a090a02696412031a01610a140a056167656e74120b1a096172636869766973740a472a450a100a05696e70757412071a05626567756e0a090a02696412031a01620a100a056e65656473120732050a031a01610a140a056167656e74120b1a096172636869766973740a5d2a5b0a380a05696e707574122f1a2d7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20656e6465640a090a02696412031a01630a140a056167656e74120b1a09617263686976697374');
INSERT INTO public.issuer_records VALUES (1, '\x7b0a2020226e6574776f726b223a202275726e3a6465707574697a653a34366632353966383765383461663563222c0a2020226b657973223a205b0a202020207b0a202020202020227075626c6963223a207b0a202020202020202022637276223a2022502d323536222c0a20202020202020202278223a20224344365a374648484f34785241705930644435386143562d54536378707872716971307470574c36595238222c0a20202020202020202279223a20224b54342d6c31744637515a6b626a396942766759306475706e65714d4c4e77794257346861464577635355222c0a202020202020202022757365223a2022736967222c0a202020202020202022616c67223a20224553323536222c0a2020202020202020226b7479223a20224543222c0a2020202020202020226b6964223a202258727465417976575a5274346c5a586c5839775a70494f474d78437a6256716a616f35704d665455427177220a2020202020207d2c0a202020202020227365616c6564223a202230313133303434643131666534343266656238636433336331363739386566333837316231653066633765656438376565306464666662393664393530356338653736633264356334343162303639643131663336383833393764663531646538656437613235613561333334303434313439653466393162326465643231313637333535356563373262383535343334643631396330383234323131636338643663333966303161326234316636323939653937616438346231393731346239396331633630613235643938383937653365623063623337656264643966656338343536653831633364613239373333373563353338643336333036636566383763366530386638656466376335653361646234613135346165663666353465343730363962323131663161303362333031623462316135373766393161323562366331306662386639313630222c0a202020202020227374617465223a202263757272656e74222c0a2020202020202273696e6365223a2022323032362d31322d32395430393a30313a31365a220a202020207d2c0a202020207b0a202020202020227075626c6963223a207b0a202020202020202022637276223a2022502d323536222c0a20202020202020202278223a2022776a2d63367365536b4273354e77395573716766446f45543469584b6f6f7a324c6557494a46722d566c41222c0a20202020202020202279223a20227348444771344b6b4166657059525f6e7353617172445f5064774f316b685f6a702d375a6373526e664e55222c0a202020202020202022757365223a2022736967222c0a202020202020202022616c67223a20224553323536222c0a2020202020202020226b7479223a20224543222c0a2020202020202020226b6964223a2022797364705a707562394a766a4e6b4950683267466a584c5648364537383535644f4e5f705771786d397441220a2020202020207d2c0a202020202020227365616c6564223a202230316133623061613835343636373836323838393736313436303738613131366666646634623961323333613065653133333763323235376331633533353736346639316232303332376665353363393735353163653165383534306634353563323830383238333363356331383263383065623039633338613730373734353662643833363162643262633830623561623432366438653036303235663265333736336135326232646632633431313062323233363263343534323165666662336138313033386438386438316132613837666130373064663166386437336439323163623463666334393932666536376632663135343034346262626133366566356230623161616363613431666135623734623166336134313639653136323266663764363663303632366535663532616632306665623166303836666232316163623963343863343939222c0a202020202020227374617465223a20226e657874222c0a2020202020202273696e6365223a2022323032362d31322d32395430393a30313a31365a220a202020207d0a20205d2c0a202022616464726573736573223a207b0a2020202022687474703a2f2f6c6f63616c686f73743a3335393439223a2022687474703a2f2f3132372e302e302e313a3335393439220a20207d2c0a202022636c69656e7473223a207b7d2c0a2020227265766f6b6564223a207b7d2c0a2020226c696e6b73223a207b7d0a7d');
INSERT INTO public.log_version VALUES ('0001');
INSERT INTO public.messages VALUES ('9cbcc072834e110cf6056c39c50f422dae1afcc4b06dc0c396adf37ac0e8dd78', 'b9bc7fe4-9e3c-4943-b2f7-63a984a81d91', 1, '\x1a00', '', '[]');
INSERT INTO public.messages VALUES ('6cf4002277ed33154376151c47e9401dc9bcaa03d2eb047c8a25bcc4b0fb01f7', 'f923700d-efad-4953-8bec-916e1fc1dd4d', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO public.messages VALUES ('375a557b34021228d32eaab53b53eda7fe89c04c685f32226a69fe338a26a28e', '78d0cc31-cd9e-4174-8840-d165b2337e30', 1, '\x1a00', '', '[]');
INSERT INTO public.messages VALUES ('a0f15b29bb358a4f655fce3580932607cda6354460f7e7378e29706586ea6dc9', '6b5c328c-cb45-428b-8b5f-4deac03967ec', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO public.messages VALUES ('f1c16cac1bbb93f7c2e9ca2f339a78fda7511c88fc6162d191fb656115a7ca32', '13e2bf3d-41de-4713-8cb5-10e86619c99a', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO public.messages VALUES ('81acae808eb9942e52c2842c863055c479714a8a517dbe9935264ae3ef116418', '2f9180af-4b1b-43d9-97af-740329098059', 1, '\x1a00', '', '[]');
INSERT INTO public.messages VALUES ('6d215547b9cb576269160cc1e5eb0af3a87fc27abf1e25d7089cbcfa929efc40', '3ad77a59-1d30-4afd-8186-e5042f9db8ef', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO public.messages VALUES ('b040e9f97e55371bdffac0c827dcd7f7fddc23bed013ab7af26037ce9f6ff58a', '626d7f00-cd01-429a-9934-36441745ff8b', 1, '\x1a022001', '', '[]');
INSERT INTO public.messages VALUES ('e03c2a6018d397059635d947b16576da34b79020a0b855bbfdb63495f10f1635', '2ae00e8f-cd68-44a1-a445-1f7842bc5178', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO public.messages VALUES ('fd9915131d5f3dd93f09e17d240c6c2de110db506ee1db6c60f3a40c47637369', 'ec483ed1-e92c-4191-95a1-cb747509ff5d', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO public.registry_version VALUES ('0001');
INSERT INTO public.replicas VALUES ('deputize-5cb09edc0f2641c2', '2026-12-29 09:01:20.408914+00', 1);
INSERT INTO public.replicas VALUES ('deputize-59e405e8e2c84524', '2026-12-29 09:01:20.54201+00', 1);
INSERT INTO public.storage_version VALUES ('0001');
INSERT INTO public.tallies VALUES ('urn:deputize:46f259f87e84af5c#admin', 3, 44, 1);
INSERT INTO public.tallies VALUES ('urn:deputize:46f259f87e84af5c#admin', 4, 54, 1);
INSERT INTO public.tallies VALUES ('urn:deputize:46f259f87e84af5c#admin', 4, 44, 1);
INSERT INTO public.tallies VALUES ('urn:deputize:46f259f87e84af5c#admin', 3, 54, 3);
INSERT INTO public.tasks VALUES ('f923700d-efad-4953-8bec-916e1fc1dd4d', 'bc025a8d-2a3c-4828-b915-a4908aaaf9ba', 'urn:deputize:46f259f87e84af5c#admin', '{"issuer":"urn:deputize:46f259f87e84af5c","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 3, 1798534879136, 1798534879178, 0, 4, 1, false, 1, 1, 0, '[]', false, false, '', 622605013352807696);
INSERT INTO public.tasks VALUES ('b9bc7fe4-9e3c-4943-b2f7-63a984a81d91', '3ddb25c4-8e18-4909-b4ab-6fb1e223902e', 'urn:deputize:46f259f87e84af5c#admin', '{"issuer":"urn:deputize:46f259f87e84af5c","subject":"admin","scopes":["tasks:run","tasks:read","agents:write","admin"],"agents":null,"actors":[]}', 3, 1798534879088, 1798534879184, 0, 8, 1, false, 1, 1, 0, '[]', false, false, '', 3363968605401268131);
INSERT INTO public.tasks VALUES ('6b5c328c-cb45-428b-8b5f-4deac03967ec', 'b78c5f76-867d-411e-8acc-5e7e52a135e1', 'urn:deputize:46f259f87e84af5c#admin', '{"issuer":"urn:deputize:46f259f87e84af5c","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 3, 1798534879234, 1798534879252, 0, 4, 1, false, 1, 1, 0, '[]', false, false, '', 7606127257437205053);
INSERT INTO public.tasks VALUES ('13e2bf3d-41de-4713-8cb5-10e86619c99a', 'a945bda8-4bfb-4da5-987f-d7ac15d717a2', 'urn:deputize:46f259f87e84af5c#admin', '{"issuer":"urn:deputize:46f259f87e84af5c","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 4, 1798534879273, 1798534879294, 0, 3, 1, false, 1, 1, 0, '[]', false, false, '', 2674157695994299963);
INSERT INTO public.tasks VALUES ('78d0cc31-cd9e-4174-8840-d165b2337e30', '9a5f353a-a260-4516-acd8-305614e7cc7f', 'urn:deputize:46f259f87e84af5c#admin', '{"issuer":"urn:deputize:46f259f87e84af5c","subject":"admin","scopes":["tasks:run","tasks:read","agents:write","admin"],"agents":null,"actors":[]}', 4, 1798534879211, 1798534879304, 0, 10, 1, false, 1, 1, 0, '[]', false, false, '', 7345336228794143844);
INSERT INTO public.tasks VALUES ('3ad77a59-1d30-4afd-8186-e5042f9db8ef', '25456a8a-1465-41fc-9e4c-93168634aef2', 'urn:deputize:46f259f87e84af5c#admin', '{"issuer":"urn:deputize:46f259f87e84af5c","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 6, 1798534879354, 1798534879402, 0, 4, 1, false, 1, 1, 1, '[{"id":"qe13b82c","text":"And now?","kind":"input","step":null,"data":[]}]', false, false, '', 1646290125099687005);
INSERT INTO public.tasks VALUES ('2f9180af-4b1b-43d9-97af-740329098059', '7926621c-ba4a-4a56-8ec9-42f5ecd12713', 'urn:deputize:46f259f87e84af5c#admin', '{"issuer":"urn:deputize:46f259f87e84af5c","subject":"admin","scopes":["tasks:run","tasks:read","agents:write","admin"],"agents":null,"actors":[]}', 6, 1798534879324, 1798534879439, 0, 7, 1, false, 1, 1, 1, '[{"id":"q2946e3d","text":"And now?","kind":"input","step":"a","data":[]}]', false, false, '', 6077019970173218910);
INSERT INTO public.tasks VALUES ('2ae00e8f-cd68-44a1-a445-1f7842bc5178', 'fe041475-aae0-46ad-bcb7-0e58a072e191', 'urn:deputize:46f259f87e84af5c#admin', '{"issuer":"urn:deputize:46f259f87e84af5c","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 3, 1798534879478, 1798534879502, 0, 4, 1, false, 1, 1, 0, '[]', false, false, '', 8547478566526922284);
INSERT INTO public.tasks VALUES ('ec483ed1-e92c-4191-95a1-cb747509ff5d', 'b3cb2d57-4cde-42ef-8dc3-9045e5feb2bd', 'urn:deputize:46f259f87e84af5c#admin', '{"issuer":"urn:deputize:46f259f87e84af5c","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 2, 1798534879535, 1798534879549, 0, 3, 1, true, 1, 1, 0, '[]', false, false, '', 77911902501724597);
INSERT INTO public.tasks VALUES ('626d7f00-cd01-429a-9934-36441745ff8b', 'f656cbc4-afa9-4e96-9676-6119237eb1b4', 'urn:deputize:46f259f87e84af5c#admin', '{"issuer":"urn:deputize:46f259f87e84af5c","subject":"admin","scopes":["tasks:run","tasks:read","agents:write","admin"],"agents":null,"actors":[]}', 2, 1798534879455, 1798534879552, 0, 8, 1, true, 1, 1, 0, '[]', false, false, '', 1591240870711417048);
SELECT pg_catalog.setval('public.audit_log_id_seq', 12, true);
SELECT pg_catalog.setval('public.issuer_records_id_seq', 1, false);
ALTER TABLE ONLY deputize_archivist.application_versions
    ADD CONSTRAINT application_versions_pkey PRIMARY KEY (version_id);
ALTER TABLE ONLY deputize_archivist.application_versions
    ADD CONSTRAINT application_versions_version_name_key UNIQUE (version_name);
ALTER TABLE ONLY deputize_archivist.dbos_migrations
    ADD CONSTRAINT dbos_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY deputize_archivist.durable_object_state
    ADD CONSTRAINT durable_object_state_pkey PRIMARY KEY (application_name, object_name, object_id, key);
ALTER TABLE ONLY deputize_archivist.event_dispatch_kv
    ADD CONSTRAINT event_dispatch_kv_pkey PRIMARY KEY (service_name, workflow_fn_name, key);
ALTER TABLE ONLY deputize_archivist.external_objects
    ADD CONSTRAINT external_objects_pkey PRIMARY KEY (store_id, object_key);
ALTER TABLE ONLY deputize_archivist.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY deputize_archivist.operation_outputs
    ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY deputize_archivist.queues
    ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY deputize_archivist.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY deputize_archivist.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY deputize_archivist.workflow_events_history
    ADD CONSTRAINT workflow_events_history_pkey PRIMARY KEY (workflow_uuid, function_id, key);
ALTER TABLE ONLY deputize_archivist.workflow_events
    ADD CONSTRAINT workflow_events_pkey PRIMARY KEY (workflow_uuid, key);
ALTER TABLE ONLY deputize_archivist.workflow_input
    ADD CONSTRAINT workflow_input_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY deputize_archivist.workflow_output
    ADD CONSTRAINT workflow_output_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY deputize_archivist.workflow_schedules
    ADD CONSTRAINT workflow_schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY deputize_archivist.workflow_schedules
    ADD CONSTRAINT workflow_schedules_schedule_name_key UNIQUE (schedule_name);
ALTER TABLE ONLY deputize_archivist.workflow_status
    ADD CONSTRAINT workflow_status_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY deputize_orchestrator.application_versions
    ADD CONSTRAINT application_versions_pkey PRIMARY KEY (version_id);
ALTER TABLE ONLY deputize_orchestrator.application_versions
    ADD CONSTRAINT application_versions_version_name_key UNIQUE (version_name);
ALTER TABLE ONLY deputize_orchestrator.dbos_migrations
    ADD CONSTRAINT dbos_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY deputize_orchestrator.durable_object_state
    ADD CONSTRAINT durable_object_state_pkey PRIMARY KEY (application_name, object_name, object_id, key);
ALTER TABLE ONLY deputize_orchestrator.event_dispatch_kv
    ADD CONSTRAINT event_dispatch_kv_pkey PRIMARY KEY (service_name, workflow_fn_name, key);
ALTER TABLE ONLY deputize_orchestrator.external_objects
    ADD CONSTRAINT external_objects_pkey PRIMARY KEY (store_id, object_key);
ALTER TABLE ONLY deputize_orchestrator.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY deputize_orchestrator.operation_outputs
    ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY deputize_orchestrator.queues
    ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY deputize_orchestrator.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY deputize_orchestrator.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY deputize_orchestrator.workflow_events_history
    ADD CONSTRAINT workflow_events_history_pkey PRIMARY KEY (workflow_uuid, function_id, key);
ALTER TABLE ONLY deputize_orchestrator.workflow_events
    ADD CONSTRAINT workflow_events_pkey PRIMARY KEY (workflow_uuid, key);
ALTER TABLE ONLY deputize_orchestrator.workflow_input
    ADD CONSTRAINT workflow_input_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY deputize_orchestrator.workflow_output
    ADD CONSTRAINT workflow_output_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY deputize_orchestrator.workflow_schedules
    ADD CONSTRAINT workflow_schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY deputize_orchestrator.workflow_schedules
    ADD CONSTRAINT workflow_schedules_schedule_name_key UNIQUE (schedule_name);
ALTER TABLE ONLY deputize_orchestrator.workflow_status
    ADD CONSTRAINT workflow_status_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.auth_version
    ADD CONSTRAINT auth_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (task_id, seq);
ALTER TABLE ONLY public.issuer_records
    ADD CONSTRAINT issuer_records_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.log_version
    ADD CONSTRAINT log_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.registry_version
    ADD CONSTRAINT registry_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.storage_version
    ADD CONSTRAINT storage_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (owner, state, shard);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (task_id, id);
CREATE INDEX idx_application_versions_owner_timestamp ON deputize_archivist.application_versions USING btree (application_name, version_timestamp DESC);
CREATE INDEX idx_application_versions_timestamp ON deputize_archivist.application_versions USING btree (version_timestamp DESC);
CREATE INDEX idx_external_objects_store_created_at ON deputize_archivist.external_objects USING btree (store_id, created_at);
CREATE INDEX idx_operation_outputs_completed_at_function_name_v2 ON deputize_archivist.operation_outputs USING btree (completed_at_epoch_ms, function_name) INCLUDE (application_name);
CREATE INDEX idx_operation_outputs_retention ON deputize_archivist.operation_outputs USING btree (retention_timestamp);
CREATE INDEX idx_workflow_input_retention ON deputize_archivist.workflow_input USING btree (retention_timestamp);
CREATE INDEX idx_workflow_output_retention ON deputize_archivist.workflow_output USING btree (retention_timestamp);
CREATE INDEX idx_workflow_status_archive_pending ON deputize_archivist.workflow_status USING btree (application_name, completed_at, workflow_uuid) WHERE (archive_pending IS TRUE);
CREATE INDEX idx_workflow_status_attributes ON deputize_archivist.workflow_status USING gin (attributes) WHERE (attributes IS NOT NULL);
CREATE INDEX idx_workflow_status_completed_at ON deputize_archivist.workflow_status USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX idx_workflow_status_deadline_v2 ON deputize_archivist.workflow_status USING btree (workflow_deadline_epoch_ms) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text, 'DELAYED'::text, 'SUSPENDED'::text])) AND (workflow_deadline_epoch_ms IS NOT NULL));
CREATE INDEX idx_workflow_status_delayed ON deputize_archivist.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'DELAYED'::text);
CREATE INDEX idx_workflow_status_failed ON deputize_archivist.workflow_status USING btree (status, created_at) WHERE (status = ANY (ARRAY['ERROR'::text, 'CANCELLED'::text, 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'::text]));
CREATE INDEX idx_workflow_status_forked_from ON deputize_archivist.workflow_status USING btree (forked_from) WHERE (forked_from IS NOT NULL);
CREATE INDEX idx_workflow_status_in_flight_v2 ON deputize_archivist.workflow_status USING btree (queue_name, status, priority, created_at) INCLUDE (application_name) WHERE (status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text]));
CREATE INDEX idx_workflow_status_object ON deputize_archivist.workflow_status USING btree (object_name, created_at) INCLUDE (application_name) WHERE (object_name IS NOT NULL);
CREATE INDEX idx_workflow_status_object_id ON deputize_archivist.workflow_status USING btree (object_id, created_at) INCLUDE (application_name) WHERE (object_id IS NOT NULL);
CREATE INDEX idx_workflow_status_parent_workflow_id ON deputize_archivist.workflow_status USING btree (parent_workflow_id) WHERE (parent_workflow_id IS NOT NULL);
CREATE INDEX idx_workflow_status_partition_dequeue_v3 ON deputize_archivist.workflow_status USING btree (queue_name, status, queue_partition_key, priority, created_at, workflow_uuid) INCLUDE (application_name) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text])) AND (queue_partition_key IS NOT NULL));
CREATE INDEX idx_workflow_status_pending ON deputize_archivist.workflow_status USING btree (created_at) WHERE (status = 'PENDING'::text);
CREATE INDEX idx_workflow_status_rate_limited ON deputize_archivist.workflow_status USING btree (queue_name, started_at_epoch_ms) WHERE (rate_limited = true);
CREATE INDEX idx_workflow_status_schedule_name ON deputize_archivist.workflow_status USING btree (schedule_name) WHERE (schedule_name IS NOT NULL);
CREATE INDEX idx_workflow_status_started_at ON deputize_archivist.workflow_status USING btree (started_at_epoch_ms) WHERE (started_at_epoch_ms IS NOT NULL);
CREATE INDEX idx_workflow_status_suspended ON deputize_archivist.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'SUSPENDED'::text);
CREATE INDEX idx_workflow_topic ON deputize_archivist.notifications USING btree (destination_uuid, topic);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON deputize_archivist.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON deputize_archivist.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON deputize_archivist.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON deputize_archivist.workflow_status USING btree (created_at);
CREATE INDEX idx_application_versions_owner_timestamp ON deputize_orchestrator.application_versions USING btree (application_name, version_timestamp DESC);
CREATE INDEX idx_application_versions_timestamp ON deputize_orchestrator.application_versions USING btree (version_timestamp DESC);
CREATE INDEX idx_external_objects_store_created_at ON deputize_orchestrator.external_objects USING btree (store_id, created_at);
CREATE INDEX idx_operation_outputs_completed_at_function_name_v2 ON deputize_orchestrator.operation_outputs USING btree (completed_at_epoch_ms, function_name) INCLUDE (application_name);
CREATE INDEX idx_operation_outputs_retention ON deputize_orchestrator.operation_outputs USING btree (retention_timestamp);
CREATE INDEX idx_workflow_input_retention ON deputize_orchestrator.workflow_input USING btree (retention_timestamp);
CREATE INDEX idx_workflow_output_retention ON deputize_orchestrator.workflow_output USING btree (retention_timestamp);
CREATE INDEX idx_workflow_status_archive_pending ON deputize_orchestrator.workflow_status USING btree (application_name, completed_at, workflow_uuid) WHERE (archive_pending IS TRUE);
CREATE INDEX idx_workflow_status_attributes ON deputize_orchestrator.workflow_status USING gin (attributes) WHERE (attributes IS NOT NULL);
CREATE INDEX idx_workflow_status_completed_at ON deputize_orchestrator.workflow_status USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX idx_workflow_status_deadline_v2 ON deputize_orchestrator.workflow_status USING btree (workflow_deadline_epoch_ms) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text, 'DELAYED'::text, 'SUSPENDED'::text])) AND (workflow_deadline_epoch_ms IS NOT NULL));
CREATE INDEX idx_workflow_status_delayed ON deputize_orchestrator.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'DELAYED'::text);
CREATE INDEX idx_workflow_status_failed ON deputize_orchestrator.workflow_status USING btree (status, created_at) WHERE (status = ANY (ARRAY['ERROR'::text, 'CANCELLED'::text, 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'::text]));
CREATE INDEX idx_workflow_status_forked_from ON deputize_orchestrator.workflow_status USING btree (forked_from) WHERE (forked_from IS NOT NULL);
CREATE INDEX idx_workflow_status_in_flight_v2 ON deputize_orchestrator.workflow_status USING btree (queue_name, status, priority, created_at) INCLUDE (application_name) WHERE (status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text]));
CREATE INDEX idx_workflow_status_object ON deputize_orchestrator.workflow_status USING btree (object_name, created_at) INCLUDE (application_name) WHERE (object_name IS NOT NULL);
CREATE INDEX idx_workflow_status_object_id ON deputize_orchestrator.workflow_status USING btree (object_id, created_at) INCLUDE (application_name) WHERE (object_id IS NOT NULL);
CREATE INDEX idx_workflow_status_parent_workflow_id ON deputize_orchestrator.workflow_status USING btree (parent_workflow_id) WHERE (parent_workflow_id IS NOT NULL);
CREATE INDEX idx_workflow_status_partition_dequeue_v3 ON deputize_orchestrator.workflow_status USING btree (queue_name, status, queue_partition_key, priority, created_at, workflow_uuid) INCLUDE (application_name) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text])) AND (queue_partition_key IS NOT NULL));
CREATE INDEX idx_workflow_status_pending ON deputize_orchestrator.workflow_status USING btree (created_at) WHERE (status = 'PENDING'::text);
CREATE INDEX idx_workflow_status_rate_limited ON deputize_orchestrator.workflow_status USING btree (queue_name, started_at_epoch_ms) WHERE (rate_limited = true);
CREATE INDEX idx_workflow_status_schedule_name ON deputize_orchestrator.workflow_status USING btree (schedule_name) WHERE (schedule_name IS NOT NULL);
CREATE INDEX idx_workflow_status_started_at ON deputize_orchestrator.workflow_status USING btree (started_at_epoch_ms) WHERE (started_at_epoch_ms IS NOT NULL);
CREATE INDEX idx_workflow_status_suspended ON deputize_orchestrator.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'SUSPENDED'::text);
CREATE INDEX idx_workflow_topic ON deputize_orchestrator.notifications USING btree (destination_uuid, topic);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON deputize_orchestrator.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON deputize_orchestrator.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON deputize_orchestrator.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON deputize_orchestrator.workflow_status USING btree (created_at);
CREATE INDEX audit_log_time ON public.audit_log USING btree ("time", id);
CREATE INDEX messages_by_task ON public.messages USING btree (task_id, seq);
CREATE INDEX tasks_by_context ON public.tasks USING btree (context_id, owner, direct, updated_at, id);
CREATE INDEX tasks_by_owner ON public.tasks USING btree (owner, direct, updated_at, id);
CREATE INDEX tasks_by_state ON public.tasks USING btree (state, owner, direct, updated_at, id);
CREATE INDEX tasks_pending ON public.tasks USING btree (pending);
ALTER TABLE ONLY deputize_archivist.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id) ON DELETE CASCADE;
