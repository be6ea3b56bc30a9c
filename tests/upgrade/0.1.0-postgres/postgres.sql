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
CREATE TABLE deputize_archivist.events (
    task_id text NOT NULL,
    seq integer NOT NULL,
    key text,
    artifact boolean NOT NULL,
    size integer NOT NULL,
    payload bytea NOT NULL
);
CREATE TABLE deputize_archivist.external_objects (
    object_key text NOT NULL,
    store_id text NOT NULL,
    workflow_uuid text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE deputize_archivist.log_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE deputize_archivist.messages (
    digest text NOT NULL,
    task_id text NOT NULL,
    seq integer NOT NULL,
    envelope bytea NOT NULL,
    extensions text NOT NULL,
    replies text NOT NULL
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
CREATE TABLE deputize_archivist.replicas (
    id text NOT NULL,
    seen_at timestamp with time zone,
    load integer
);
CREATE TABLE deputize_archivist.storage_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE deputize_archivist.streams (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    "offset" integer NOT NULL,
    function_id integer DEFAULT 0 NOT NULL,
    serialization text
);
CREATE TABLE deputize_archivist.tallies (
    owner text NOT NULL,
    state smallint NOT NULL,
    shard smallint NOT NULL,
    tasks bigint NOT NULL
);
CREATE TABLE deputize_archivist.tasks (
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
CREATE TABLE deputize_archivist.webhooks (
    task_id text NOT NULL,
    id text NOT NULL,
    config bytea NOT NULL,
    legacy boolean NOT NULL,
    delivered integer NOT NULL,
    courier text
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
CREATE TABLE deputize_auth.audit_log (
    id bigint NOT NULL,
    "time" timestamp with time zone NOT NULL,
    entry json NOT NULL
);
CREATE SEQUENCE deputize_auth.audit_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE deputize_auth.audit_log_id_seq OWNED BY deputize_auth.audit_log.id;
CREATE TABLE deputize_auth.auth_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE deputize_auth.issuer_records (
    id integer NOT NULL,
    document bytea
);
CREATE SEQUENCE deputize_auth.issuer_records_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE deputize_auth.issuer_records_id_seq OWNED BY deputize_auth.issuer_records.id;
CREATE TABLE deputize_orchestrator.agents (
    name text NOT NULL,
    record text NOT NULL,
    credentials bytea NOT NULL,
    revision bigint NOT NULL
);
CREATE TABLE deputize_orchestrator.agents_revision (
    value bigint NOT NULL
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
CREATE TABLE deputize_orchestrator.events (
    task_id text NOT NULL,
    seq integer NOT NULL,
    key text,
    artifact boolean NOT NULL,
    size integer NOT NULL,
    payload bytea NOT NULL
);
CREATE TABLE deputize_orchestrator.external_objects (
    object_key text NOT NULL,
    store_id text NOT NULL,
    workflow_uuid text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE deputize_orchestrator.log_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE deputize_orchestrator.messages (
    digest text NOT NULL,
    task_id text NOT NULL,
    seq integer NOT NULL,
    envelope bytea NOT NULL,
    extensions text NOT NULL,
    replies text NOT NULL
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
CREATE TABLE deputize_orchestrator.registry_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE deputize_orchestrator.replicas (
    id text NOT NULL,
    seen_at timestamp with time zone,
    load integer
);
CREATE TABLE deputize_orchestrator.storage_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE deputize_orchestrator.streams (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    "offset" integer NOT NULL,
    function_id integer DEFAULT 0 NOT NULL,
    serialization text
);
CREATE TABLE deputize_orchestrator.tallies (
    owner text NOT NULL,
    state smallint NOT NULL,
    shard smallint NOT NULL,
    tasks bigint NOT NULL
);
CREATE TABLE deputize_orchestrator.tasks (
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
CREATE TABLE deputize_orchestrator.webhooks (
    task_id text NOT NULL,
    id text NOT NULL,
    config bytea NOT NULL,
    legacy boolean NOT NULL,
    delivered integer NOT NULL,
    courier text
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
ALTER TABLE ONLY deputize_auth.audit_log ALTER COLUMN id SET DEFAULT nextval('deputize_auth.audit_log_id_seq'::regclass);
ALTER TABLE ONLY deputize_auth.issuer_records ALTER COLUMN id SET DEFAULT nextval('deputize_auth.issuer_records_id_seq'::regclass);
INSERT INTO deputize_archivist.application_versions VALUES ('6ad8f072-ea36-4897-b4a2-dd36e4fac953', '1', 1798515212937, 1798515212937, 'deputize');
INSERT INTO deputize_archivist.dbos_migrations VALUES (142);
INSERT INTO deputize_archivist.events VALUES ('fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b', 1, NULL, false, 228, '\x0ae1010a2466613361373865362d643063642d346532622d383936632d396531653930653930353962122436633538313266612d396137662d346132652d383532612d6233663132646633386136361a1008011a0c088fd4ccd90610c0bbd0b6012a80010a2431653230303534342d663462352d353035382d383436322d393638373433316366363262122436633538313266612d396137662d346132652d383532612d6233663132646633386136361a2466613361373865362d643063642d346532622d383936632d39653165393065393035396220012a0a0a0866696e6973686564');
INSERT INTO deputize_archivist.events VALUES ('fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b', 2, 'started', false, 96, '\x1a5e0a2466613361373865362d643063642d346532622d383936632d396531653930653930353962122436633538313266612d396137662d346132652d383532612d6233663132646633386136361a1008021a0c088fd4ccd90610c0a789c201');
INSERT INTO deputize_archivist.events VALUES ('fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b', 3, NULL, true, 115, '\x22710a2466613361373865362d643063642d346532622d383936632d396531653930653930353962122436633538313266612d396137662d346132652d383532612d6233663132646633386136361a210a06616e737765721206616e73776572220f0a0d66696e6973686564207468656e2801');
INSERT INTO deputize_archivist.events VALUES ('fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b', 4, NULL, false, 96, '\x1a5e0a2466613361373865362d643063642d346532622d383936632d396531653930653930353962122436633538313266612d396137662d346132652d383532612d6233663132646633386136361a1008031a0c088fd4ccd9061080e2a2c801');
INSERT INTO deputize_archivist.events VALUES ('278162ad-2e51-43c9-af10-aaa5e3e2f4ad', 1, NULL, false, 223, '\x0adc010a2432373831363261642d326535312d343363392d616631302d616161356533653266346164122434643731646265652d626237332d343839372d616662332d6137303063386665336336631a1008011a0c088fd4ccd90610c09b9792022a7c0a2435303365303866652d393537642d353734662d626231612d343133313664353366636665122434643731646265652d626237332d343839372d616662332d6137303063386665336336631a2432373831363261642d326535312d343363392d616631302d61616135653365326634616420012a060a046b657074');
INSERT INTO deputize_archivist.events VALUES ('278162ad-2e51-43c9-af10-aaa5e3e2f4ad', 2, 'started', false, 96, '\x1a5e0a2432373831363261642d326535312d343363392d616631302d616161356533653266346164122434643731646265652d626237332d343839372d616662332d6137303063386665336336631a1008021a0c088fd4ccd90610c0bbd9b002');
INSERT INTO deputize_archivist.events VALUES ('278162ad-2e51-43c9-af10-aaa5e3e2f4ad', 3, NULL, true, 111, '\x226d0a2432373831363261642d326535312d343363392d616631302d616161356533653266346164122434643731646265652d626237332d343839372d616662332d6137303063386665336336631a1d0a06616e737765721206616e73776572220b0a096b657074207468656e2801');
INSERT INTO deputize_archivist.events VALUES ('278162ad-2e51-43c9-af10-aaa5e3e2f4ad', 4, NULL, false, 96, '\x1a5e0a2432373831363261642d326535312d343363392d616631302d616161356533653266346164122434643731646265652d626237332d343839372d616662332d6137303063386665336336631a1008031a0c088fd4ccd90610c0ddeec102');
INSERT INTO deputize_archivist.events VALUES ('a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a', 1, NULL, false, 260, '\x0a81020a2461366466623239322d633263372d346530332d383162312d396566643961346161373861122462613032306265352d343531662d343866662d613437632d3563363338663931393432621a1008011a0c088fd4ccd9061080d58bdc022aa0010a2464376630663533342d663535302d356237332d626333362d653066303435636132613433122462613032306265352d343531662d343866662d613437632d3563363338663931393432621a2461366466623239322d633263372d346530332d383162312d39656664396134616137386120012a080a066661696c65642a200a096b657074207468656e2a130a110a056c6162656c12081a06737465703a61');
INSERT INTO deputize_archivist.events VALUES ('a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a', 2, 'started', false, 96, '\x1a5e0a2461366466623239322d633263372d346530332d383162312d396566643961346161373861122462613032306265352d343531662d343866662d613437632d3563363338663931393432621a1008021a0c088fd4ccd9061080f0f9de02');
INSERT INTO deputize_archivist.events VALUES ('a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a', 3, NULL, false, 229, '\x1ae2010a2461366466623239322d633263372d346530332d383162312d396566643961346161373861122462613032306265352d343531662d343866662d613437632d3563363338663931393432621a930108041280010a2464383639353962322d626233632d343835322d626532322d666339316334373236386233122462613032306265352d343531662d343866662d613437632d3563363338663931393432621a2461366466623239322d633263372d346530332d383162312d39656664396134616137386120022a0a0a084e6f74207965742e1a0c088fd4ccd90610c0989fe302');
INSERT INTO deputize_archivist.events VALUES ('dd1afb4f-a90a-4647-9da9-7dea5ab73ebb', 1, NULL, false, 224, '\x0add010a2464643161666234662d613930612d343634372d396461392d376465613561623733656262122433303335306430382d333162382d343936372d386261342d6533656336396236363531641a1008011a0c088fd4ccd9061080f5cdfa022a7d0a2431653034303230332d626639302d353839382d613837362d363634666238653762353834122433303335306430382d333162382d343936372d386261342d6533656336396236363531641a2464643161666234662d613930612d343634372d396461392d37646561356162373365626220012a070a0561736b6564');
INSERT INTO deputize_archivist.events VALUES ('dd1afb4f-a90a-4647-9da9-7dea5ab73ebb', 2, 'started', false, 96, '\x1a5e0a2464643161666234662d613930612d343634372d396461392d376465613561623733656262122433303335306430382d333162382d343936372d386261342d6533656336396236363531641a1008021a0c088fd4ccd9061080a2b0ff02');
INSERT INTO deputize_archivist.events VALUES ('dd1afb4f-a90a-4647-9da9-7dea5ab73ebb', 3, 'asked qe13b82c', false, 370, '\x1aef020a2464643161666234662d613930612d343634372d396461392d376465613561623733656262122433303335306430382d333162382d343936372d386261342d6533656336396236363531641aa0020802128d020a2464623836646537332d316464342d343461622d623230372d626665373363343338326234122433303335306430382d333162382d343936372d386261342d6533656336396236363531641a2464643161666234662d613930612d343634372d396461392d37646561356162373365626220022a1d0a1b5175657374696f6e2071653133623832633a20416e64206e6f773f2a7822762a740a720a0870726f677265737312662a640a510a087175657374696f6e12452a430a120a0474657874120a1a08416e64206e6f773f0a0f0a046b696e6412071a05696e7075740a0a0a0464617461120232000a100a026964120a1a0871653133623832630a0f0a046b696e6412071a0561736b65641a0c088fd4ccd90610c0b8e18103');
INSERT INTO deputize_archivist.events VALUES ('dd1afb4f-a90a-4647-9da9-7dea5ab73ebb', 4, NULL, false, 438, '\x1ab3030a2464643161666234662d613930612d343634372d396461392d376465613561623733656262122433303335306430382d333162382d343936372d386261342d6533656336396236363531641af101080612de010a2462313534306462332d356366332d343062622d386539312d306366646661363665356139122433303335306430382d333162382d343936372d386261342d6533656336396236363531641a2464643161666234662d613930612d343634372d396461392d37646561356162373365626220022a0a0a08416e64206e6f773f2a5c225a2a580a560a097175657374696f6e73124932470a452a430a120a0474657874120a1a08416e64206e6f773f0a0f0a046b696e6412071a05696e7075740a0a0a0464617461120232000a100a026964120a1a0871653133623832631a0c088fd4ccd9061080faa1960322710a6f0a05757361676512662a640a190a0c696e7075745f746f6b656e7312091100000000000000000a110a04636f737412091100000000000000000a180a0b6d6f64656c5f63616c6c7312091100000000000000000a1a0a0d6f75747075745f746f6b656e731209110000000000000000');
INSERT INTO deputize_archivist.events VALUES ('d910fe47-924b-4d95-a9c5-4f623a4587dd', 1, NULL, false, 222, '\x0adb010a2464393130666534372d393234622d346439352d613963352d346636323361343538376464122438383164636165392d363134392d343466632d613835332d3634633232396233333530301a0f08011a0b0890d4ccd9061080dbf23f2a7c0a2432326164353731642d353435662d353631322d623136332d636164356466396437663032122438383164636165392d363134392d343466632d613835332d3634633232396233333530301a2464393130666534372d393234622d346439352d613963352d34663632336134353837646420012a060a04646f6e65');
INSERT INTO deputize_archivist.events VALUES ('d910fe47-924b-4d95-a9c5-4f623a4587dd', 2, 'started', false, 95, '\x1a5d0a2464393130666534372d393234622d346439352d613963352d346636323361343538376464122438383164636165392d363134392d343466632d613835332d3634633232396233333530301a0f08021a0b0890d4ccd90610c091e660');
INSERT INTO deputize_archivist.events VALUES ('d910fe47-924b-4d95-a9c5-4f623a4587dd', 3, NULL, true, 111, '\x226d0a2464393130666534372d393234622d346439352d613963352d346636323361343538376464122438383164636165392d363134392d343466632d613835332d3634633232396233333530301a1d0a06616e737765721206616e73776572220b0a09646f6e65207468656e2801');
INSERT INTO deputize_archivist.events VALUES ('d910fe47-924b-4d95-a9c5-4f623a4587dd', 4, NULL, false, 95, '\x1a5d0a2464393130666534372d393234622d346439352d613963352d346636323361343538376464122438383164636165392d363134392d343466632d613835332d3634633232396233333530301a0f08031a0b0890d4ccd90610c0e9d777');
INSERT INTO deputize_archivist.events VALUES ('1da8a081-499e-468e-8e36-c2de05c49e82', 1, NULL, false, 259, '\x0a80020a2431646138613038312d343939652d343638652d386533362d633264653035633439653832122461663461616330652d363731642d346532382d393931612d6538316661343834326262641a1008011a0c0890d4ccd90610809ef8a5012a9f010a2433636133363835382d323836372d353432652d626239352d373661363964346439313661122461663461616330652d363731642d346532382d393931612d6538316661343834326262641a2431646138613038312d343939652d343638652d386533362d63326465303563343965383220012a070a05626567756e2a200a09646f6e65207468656e2a130a110a056c6162656c12081a06737465703a61');
INSERT INTO deputize_archivist.events VALUES ('1da8a081-499e-468e-8e36-c2de05c49e82', 2, 'started', false, 96, '\x1a5e0a2431646138613038312d343939652d343638652d386533362d633264653035633439653832122461663461616330652d363731642d346532382d393931612d6538316661343834326262641a1008021a0c0890d4ccd90610c0dfb8ba01');
INSERT INTO deputize_archivist.events VALUES ('1da8a081-499e-468e-8e36-c2de05c49e82', 3, 'b8215d27c764a9e4af27339c', false, 291, '\x1aa0020a2431646138613038312d343939652d343638652d386533362d633264653035633439653832122461663461616330652d363731642d346532382d393931612d6538316661343834326262641ad101080212be010a2466376230613164362d666661642d346231372d623164392d306662353566363537316161122461663461616330652d363731642d346532382d393931612d6538316661343834326262641a2431646138613038312d343939652d343638652d386533362d63326465303563343965383220022a0c0a0a4c696e676572696e672e2a3a22382a360a340a0870726f677265737312282a260a140a0474657874120c1a0a4c696e676572696e672e0a0e0a046b696e6412061a046e6f74651a0c0890d4ccd90610c0e6dfc801');
INSERT INTO deputize_archivist.log_version VALUES ('0001');
INSERT INTO deputize_archivist.messages VALUES ('d4040185be1566abe9a12149bdb8cb8d048245b0eb0123a59026061f4c8de907', 'fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO deputize_archivist.messages VALUES ('a2f0d71f17dc56c68ef59e9744bcf4438ebdab687188cb19e87d5d863ca00fc1', '278162ad-2e51-43c9-af10-aaa5e3e2f4ad', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO deputize_archivist.messages VALUES ('ab0384ded5cad19117ec9139e1c869102fb78bc9249ed2cb509230e0a9253f71', 'a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO deputize_archivist.messages VALUES ('d0dcc6b3227d9c2f10e857dbe20bcc7a811abf03375b167edab93d97c34ec4c5', 'dd1afb4f-a90a-4647-9da9-7dea5ab73ebb', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO deputize_archivist.messages VALUES ('ba55c3d13db014a880559b6cee4cea149980d1be543dc435cbc1e59a1a53d89f', 'd910fe47-924b-4d95-a9c5-4f623a4587dd', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO deputize_archivist.messages VALUES ('0015ccb7962aa6e28b2cf4e06e84412db471e7a948029373741448d1f025faa2', '1da8a081-499e-468e-8e36-c2de05c49e82', 1, '\x22140a120a056465707468120911000000000000f03f', '', '[]');
INSERT INTO deputize_archivist.operation_outputs VALUES ('fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b/1', 1, 'results', '{"stamp 9921380f9a84551fed4da92c":"finished then"}', NULL, NULL, 1798515215415, 1798515215417, 'json', 'deputize', 1798515215419);
INSERT INTO deputize_archivist.operation_outputs VALUES ('278162ad-2e51-43c9-af10-aaa5e3e2f4ad/1', 1, 'results', '{"stamp 36495084d461605edb4de1ff":"kept then"}', NULL, NULL, 1798515215663, 1798515215665, 'json', 'deputize', 1798515215671);
INSERT INTO deputize_archivist.operation_outputs VALUES ('a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a/1', 1, 'results', '{"stamp 2acd0121b8e03a1ac4606218":"failed then"}', NULL, NULL, 1798515215742, 1798515215743, 'json', 'deputize', 1798515215744);
INSERT INTO deputize_archivist.operation_outputs VALUES ('dd1afb4f-a90a-4647-9da9-7dea5ab73ebb/1', 1, 'results', '{"stamp 10f4564301bed4629a44adc8":"asked then"}', NULL, NULL, 1798515215807, 1798515215808, 'json', 'deputize', 1798515215808);
INSERT INTO deputize_archivist.operation_outputs VALUES ('d910fe47-924b-4d95-a9c5-4f623a4587dd/1', 1, 'results', '{"stamp 3b56916b202b0ccb0b6381d1":"done then"}', NULL, NULL, 1798515216235, 1798515216240, 'json', 'deputize', 1798515216248);
INSERT INTO deputize_archivist.operation_outputs VALUES ('1da8a081-499e-468e-8e36-c2de05c49e82/1', 1, 'results', '{"stamp e9f4b6b4187e4af6723f5220":"begun then"}', NULL, NULL, 1798515216413, 1798515216414, 'json', 'deputize', 1798515216419);
INSERT INTO deputize_archivist.queues VALUES ('6289e983-f9e1-43fe-8eb7-1302a686cfc3', 'turns', NULL, NULL, NULL, NULL, true, false, 1, 1798515212983, 1798515212982, 'deputize', NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.replicas VALUES ('deputize-bd4de2b7518540b6', '2026-12-29 03:33:36.867848+00', 1);
INSERT INTO deputize_archivist.storage_version VALUES ('0001');
INSERT INTO deputize_archivist.tallies VALUES ('urn:deputize:72daad3db3b148a9#admin', 4, 3, 1);
INSERT INTO deputize_archivist.tallies VALUES ('urn:deputize:72daad3db3b148a9#admin', 3, 3, 3);
INSERT INTO deputize_archivist.tasks VALUES ('fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b', '6c5812fa-9a7f-4a2e-852a-b3f12df38a66', 'urn:deputize:72daad3db3b148a9#admin', '{"issuer":"urn:deputize:72daad3db3b148a9","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 3, 1798515215383, 1798515215420, 0, 4, 1, false, 1, 1, 0, '[]', false, false, '', 7543114098014336202);
INSERT INTO deputize_archivist.tasks VALUES ('278162ad-2e51-43c9-af10-aaa5e3e2f4ad', '4d71dbee-bb73-4897-afb3-a700c8fe3c6c', 'urn:deputize:72daad3db3b148a9#admin', '{"issuer":"urn:deputize:72daad3db3b148a9","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 3, 1798515215575, 1798515215675, 0, 4, 1, false, 1, 1, 0, '[]', false, false, '', 8424616821794096638);
INSERT INTO deputize_archivist.tasks VALUES ('a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a', 'ba020be5-451f-48ff-a47c-5c638f91942b', 'urn:deputize:72daad3db3b148a9#admin', '{"issuer":"urn:deputize:72daad3db3b148a9","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 4, 1798515215730, 1798515215745, 0, 3, 1, false, 1, 1, 0, '[]', false, false, '', 2995878276033416198);
INSERT INTO deputize_archivist.tasks VALUES ('dd1afb4f-a90a-4647-9da9-7dea5ab73ebb', '30350d08-31b8-4967-8ba4-e3ec69b6651d', 'urn:deputize:72daad3db3b148a9#admin', '{"issuer":"urn:deputize:72daad3db3b148a9","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 6, 1798515215794, 1798515215852, 0, 4, 1, false, 1, 1, 1, '[{"id":"qe13b82c","text":"And now?","kind":"input","step":null,"data":[]}]', false, false, '', 8311409667364853730);
INSERT INTO deputize_archivist.tasks VALUES ('d910fe47-924b-4d95-a9c5-4f623a4587dd', '881dcae9-6149-44fc-a853-64c229b33500', 'urn:deputize:72daad3db3b148a9#admin', '{"issuer":"urn:deputize:72daad3db3b148a9","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 3, 1798515216134, 1798515216251, 0, 4, 1, false, 1, 1, 0, '[]', false, false, '', 6013895524689983334);
INSERT INTO deputize_archivist.tasks VALUES ('1da8a081-499e-468e-8e36-c2de05c49e82', 'af4aac0e-671d-4e28-991a-e81fa4842bbd', 'urn:deputize:72daad3db3b148a9#admin', '{"issuer":"urn:deputize:72daad3db3b148a9","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"]}', 2, 1798515216348, 1798515216421, 0, 3, 1, true, 1, 1, 0, '[]', false, false, '', 6263701067110244814);
INSERT INTO deputize_archivist.workflow_input VALUES ('fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b/1', '{"args":["fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b",1],"kwargs":{}}', 1798515215398);
INSERT INTO deputize_archivist.workflow_input VALUES ('278162ad-2e51-43c9-af10-aaa5e3e2f4ad/1', '{"args":["278162ad-2e51-43c9-af10-aaa5e3e2f4ad",1],"kwargs":{}}', 1798515215631);
INSERT INTO deputize_archivist.workflow_input VALUES ('a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a/1', '{"args":["a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a",1],"kwargs":{}}', 1798515215735);
INSERT INTO deputize_archivist.workflow_input VALUES ('dd1afb4f-a90a-4647-9da9-7dea5ab73ebb/1', '{"args":["dd1afb4f-a90a-4647-9da9-7dea5ab73ebb",1],"kwargs":{}}', 1798515215802);
INSERT INTO deputize_archivist.workflow_input VALUES ('d910fe47-924b-4d95-a9c5-4f623a4587dd/1', '{"args":["d910fe47-924b-4d95-a9c5-4f623a4587dd",1],"kwargs":{}}', 1798515216182);
INSERT INTO deputize_archivist.workflow_input VALUES ('1da8a081-499e-468e-8e36-c2de05c49e82/1', '{"args":["1da8a081-499e-468e-8e36-c2de05c49e82",1],"kwargs":{}}', 1798515216385);
INSERT INTO deputize_archivist.workflow_output VALUES ('fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b/1', 'null', NULL, 1798515215430);
INSERT INTO deputize_archivist.workflow_output VALUES ('278162ad-2e51-43c9-af10-aaa5e3e2f4ad/1', 'null', NULL, 1798515215704);
INSERT INTO deputize_archivist.workflow_output VALUES ('a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a/1', 'null', NULL, 1798515215764);
INSERT INTO deputize_archivist.workflow_output VALUES ('dd1afb4f-a90a-4647-9da9-7dea5ab73ebb/1', 'null', NULL, 1798515215859);
INSERT INTO deputize_archivist.workflow_output VALUES ('d910fe47-924b-4d95-a9c5-4f623a4587dd/1', 'null', NULL, 1798515216288);
INSERT INTO deputize_archivist.workflow_status VALUES ('fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-bd4de2b7518540b6', 1798515215397, 1798515215430, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798515215430, 'null', NULL, NULL, false, 'deputize', '580ea5ab-2a84-464c-bc10-d1fbab93889c', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('278162ad-2e51-43c9-af10-aaa5e3e2f4ad/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-bd4de2b7518540b6', 1798515215628, 1798515215704, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798515215704, 'null', NULL, NULL, false, 'deputize', 'e07c49d8-3ef0-49e3-84c0-9abc450a94b6', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-bd4de2b7518540b6', 1798515215734, 1798515215764, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798515215764, 'null', NULL, NULL, false, 'deputize', 'abac156d-6c54-420e-8338-3e7e6f2c332d', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('dd1afb4f-a90a-4647-9da9-7dea5ab73ebb/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-bd4de2b7518540b6', 1798515215801, 1798515215859, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798515215859, 'null', NULL, NULL, false, 'deputize', 'cb8c8e07-a451-41e5-9815-3ea9f09d06cd', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('d910fe47-924b-4d95-a9c5-4f623a4587dd/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-bd4de2b7518540b6', 1798515216165, 1798515216288, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798515216288, 'null', NULL, NULL, false, 'deputize', '4c2728a7-3ec3-4cd2-a9a1-7e248ac4f6f6', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('1da8a081-499e-468e-8e36-c2de05c49e82/1', 'PENDING', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-bd4de2b7518540b6', 1798515216384, 1798515216384, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '73b1f79a-683f-4fa5-a06f-ac5096ea20f3', NULL, 'json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'deputize', '73b1f79a-683f-4fa5-a06f-ac5096ea20f3', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_auth.audit_log VALUES (1, '2026-12-29 03:33:33.859+00', '{"time": "2026-12-29T03:33:33.859+00:00", "service": "orchestrator", "event": "agent.registered", "agent": "archivist", "url": "http://archivist.invalid/", "auth": "network"}');
INSERT INTO deputize_auth.audit_log VALUES (2, '2026-12-29 03:33:35.104+00', '{"time": "2026-12-29T03:33:35.104+00:00", "service": "command (root)", "event": "token.issued", "subject": "admin", "issuer": "urn:deputize:72daad3db3b148a9", "audience": "http://orchestrator.invalid", "scope": "tasks:run tasks:read agents:write admin"}');
INSERT INTO deputize_auth.audit_log VALUES (3, '2026-12-29 03:33:35.328+00', '{"time": "2026-12-29T03:33:35.328+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:72daad3db3b148a9", "task": "58196020-7d7b-4ae5-aa0a-2871997d4d33"}');
INSERT INTO deputize_auth.audit_log VALUES (4, '2026-12-29 03:33:35.388+00', '{"time": "2026-12-29T03:33:35.388+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:72daad3db3b148a9", "actors": ["orchestrator"], "task": "fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b"}');
INSERT INTO deputize_auth.audit_log VALUES (5, '2026-12-29 03:33:35.492+00', '{"time": "2026-12-29T03:33:35.492+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:72daad3db3b148a9", "task": "a31fe302-908a-4c0d-a575-bfacc6ca82ef"}');
INSERT INTO deputize_auth.audit_log VALUES (6, '2026-12-29 03:33:35.619+00', '{"time": "2026-12-29T03:33:35.619+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:72daad3db3b148a9", "actors": ["orchestrator"], "task": "278162ad-2e51-43c9-af10-aaa5e3e2f4ad"}');
INSERT INTO deputize_auth.audit_log VALUES (7, '2026-12-29 03:33:35.732+00', '{"time": "2026-12-29T03:33:35.732+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:72daad3db3b148a9", "actors": ["orchestrator"], "task": "a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a"}');
INSERT INTO deputize_auth.audit_log VALUES (8, '2026-12-29 03:33:35.784+00', '{"time": "2026-12-29T03:33:35.784+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:72daad3db3b148a9", "task": "18b37e1a-f068-486f-bfc3-82838a200e6f"}');
INSERT INTO deputize_auth.audit_log VALUES (9, '2026-12-29 03:33:35.798+00', '{"time": "2026-12-29T03:33:35.798+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:72daad3db3b148a9", "actors": ["orchestrator"], "task": "dd1afb4f-a90a-4647-9da9-7dea5ab73ebb"}');
INSERT INTO deputize_auth.audit_log VALUES (10, '2026-12-29 03:33:35.971+00', '{"time": "2026-12-29T03:33:35.971+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:72daad3db3b148a9", "task": "e32d3b0f-e8a9-4b8a-9202-51c355434897"}');
INSERT INTO deputize_auth.audit_log VALUES (11, '2026-12-29 03:33:36.157+00', '{"time": "2026-12-29T03:33:36.157+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:72daad3db3b148a9", "actors": ["orchestrator"], "task": "d910fe47-924b-4d95-a9c5-4f623a4587dd"}');
INSERT INTO deputize_auth.audit_log VALUES (12, '2026-12-29 03:33:36.371+00', '{"time": "2026-12-29T03:33:36.371+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:72daad3db3b148a9", "actors": ["orchestrator"], "task": "1da8a081-499e-468e-8e36-c2de05c49e82"}');
INSERT INTO deputize_auth.auth_version VALUES ('0001');
INSERT INTO deputize_auth.issuer_records VALUES (1, '\x7b0a2020226e6574776f726b223a202275726e3a6465707574697a653a37326461616433646233623134386139222c0a2020226b657973223a205b0a202020207b0a202020202020227075626c6963223a207b0a202020202020202022637276223a2022502d323536222c0a20202020202020202278223a202276414a31316b564e5046304c307a696236547a372d31534b666d49654472472d625f6f4843654a666b6551222c0a20202020202020202279223a2022534170625f77464c4b634b58565964626b6a37554934794a48795274426c704b6a62796d69575a594e526b222c0a202020202020202022757365223a2022736967222c0a202020202020202022616c67223a20224553323536222c0a2020202020202020226b7479223a20224543222c0a2020202020202020226b6964223a20227a5231396975736c614e414647766647765556504279386a695f536b7974486c6b4f4c2d2d343745384167220a2020202020207d2c0a202020202020227365616c6564223a202230316631343631303237623761376330393266356637376633623265616263663863623635666164346164303532303330303132633437343236383061356139336433653866323532643463346566333366666137626363623835616361376439316561303935623964303239366536306236353434633232393236643738383332363263353639666338326535633431326339313466346432393539306139303936663865323564316562373262636137383336653532313130653334646136303031306637653862316635643166656435336631363631396236653836316338613832633833646263323836376462616436633366613331363861666132323538303830626238363239343135363365346233653132636633646532376363663063376164383063323735666336393462396238643739366135353233346433633039666165633630653532222c0a202020202020227374617465223a202263757272656e74222c0a2020202020202273696e6365223a2022323032362d31322d32395430333a33333a33325a220a202020207d2c0a202020207b0a202020202020227075626c6963223a207b0a202020202020202022637276223a2022502d323536222c0a20202020202020202278223a20224f6a50416c413057646d7432414a6671425a6a6a56692d79677241787976587a67644457797351426f5638222c0a20202020202020202279223a2022496f486851395464744c7976506473676537717555547a6f3236334d4272585f73525557787a6d44377877222c0a202020202020202022757365223a2022736967222c0a202020202020202022616c67223a20224553323536222c0a2020202020202020226b7479223a20224543222c0a2020202020202020226b6964223a20224470615647774967527564766e766f3968503939376e71487274317868754a42523137485f59543331654d220a2020202020207d2c0a202020202020227365616c6564223a202230313430313834303731396334376432353332303138343835376238393465353262633539626537363938396634383661363239316263653363346633363736646638633631383138643732643566653338323539643334626231393138666334333232616663633066343164656463303062396537323837663861623539666462373163656363656435613864666163623163383137393664646531633531636232373638333333646361333835356637643836646362346264643132323662656431333430323637653531663636393263306163383466373739616539343438376631626163653135616334383838353963326162663564333831656338353530613466393038353863323266323139336566303766666263666234333261356234323336373263393539353464326635343366303865616339313262336461653331653965316237653262222c0a202020202020227374617465223a20226e657874222c0a2020202020202273696e6365223a2022323032362d31322d32395430333a33333a33325a220a202020207d0a20205d2c0a202022616464726573736573223a207b0a2020202022687474703a2f2f6c6f63616c686f73743a3434363033223a2022687474703a2f2f3132372e302e302e313a3434363033220a20207d2c0a202022636c69656e7473223a207b7d2c0a2020227265766f6b6564223a207b7d2c0a2020226c696e6b73223a207b7d0a7d');
INSERT INTO deputize_orchestrator.agents VALUES ('archivist', '{"name":"archivist","url":"http://archivist.invalid/","card":{"name":"archivist","description":"Says which release did each part of its work.","supportedInterfaces":[{"url":"http://archivist.invalid/","protocolBinding":"JSONRPC","protocolVersion":"1.0"},{"url":"http://archivist.invalid","protocolBinding":"HTTP+JSON","protocolVersion":"1.0"},{"url":"http://archivist.invalid/","protocolBinding":"JSONRPC","protocolVersion":"0.3"},{"url":"http://archivist.invalid","protocolBinding":"HTTP+JSON","protocolVersion":"0.3"}],"version":"1.0.0","capabilities":{"streaming":true,"pushNotifications":true,"extensions":[{"uri":"urn:deputize:extension:repeats:v1","description":"A repeated message gives the task that it already started."}],"extendedAgentCard":true},"securitySchemes":{"bearer":{"httpAuthSecurityScheme":{"description":"Its operator gets a token with `deputize token --resource http://archivist.invalid`.","scheme":"Bearer","bearerFormat":"JWT"}}},"securityRequirements":[{"schemes":{"bearer":{"list":["tasks:run","tasks:read"]}}}],"defaultInputModes":["text/plain","application/json","*/*"],"defaultOutputModes":["text/plain","application/json"],"skills":[{"id":"archivist","name":"archivist","description":"Says which release did each part of its work.","tags":["archivist"]}],"signatures":[{"protected":"eyJhbGciOiJFUzI1NiIsImprdSI6Imh0dHA6Ly8xMjcuMC4wLjE6MzkxOTcvLndlbGwta25vd24vY2FyZC1rZXlzLmpzb24iLCJraWQiOiIzQWE2VGN3MTd5VVhGcHpwa2xRNkI2Yk9FdGRyOFZEVk1La2Y2eFc0NzJzIiwidHlwIjoiSk9TRSJ9","signature":"EO6FNviRZOYGb-wcUHi1ZdKvuL_JBG77kesDBzDAkHgC_Zly9tZNrTPhLL2xjKebxpHVFpyJrIqlXNTjpBO-GQ"}]},"address":"http://archivist.invalid","card_url":"http://archivist.invalid/.well-known/agent-card.json","validators":{"If-None-Match":"\"d168d80862534c24b37a24f3c7bc8fb0\"","If-Modified-Since":"Tue, 29 Dec 2026 03:33:31 GMT"},"auth":"network","pool":"archivist","own":true,"signature":"pinned","keys":[{"crv":"P-256","x":"ohCylD4ogXelbFpowHrhWD5qQgk1dfifk-9wC9UL3pk","y":"A-51hKzyQF5NUgod-jobeK9AQ0t8GFWAKftl6qKyGXY","use":"sig","alg":"ES256","kty":"EC","kid":"3Aa6Tcw17yUXFpzpklQ6B6bOEtdr8VDVMKkf6xW472s"}],"repairs":[],"warnings":[]}', '\x010e25e06488c752691f30271d130f7df1d510223a4d7775a24188f09e3ff4167ec50a7b19705865ef77e02ecaeb5cb6', 1);
INSERT INTO deputize_orchestrator.agents_revision VALUES (1);
INSERT INTO deputize_orchestrator.application_versions VALUES ('8a1a5456-f26e-4640-a253-d0507bed6f5c', '1', 1798515213736, 1798515213736, 'deputize');
INSERT INTO deputize_orchestrator.dbos_migrations VALUES (142);
INSERT INTO deputize_orchestrator.events VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33', 1, NULL, false, 309, '\x0ab2020a2435383139363032302d376437622d346165352d616130612d323837313939376434643333122434616534323561642d616266302d343430352d616530632d6332386630346463303265381a1008011a0c088fd4ccd90610808ed796012ad1010a2461393333653534372d336133642d346433302d396139322d383339363037316530663330122434616534323561642d616266302d343430352d616530632d6332386630346463303265381a2435383139363032302d376437622d346165352d616130612d32383731393937643464333320012a020a002a5722552a530a510a04706c616e12492a470a450a057374657073123c323a0a382a360a130a05696e707574120a1a0866696e69736865640a140a056167656e74120b1a096172636869766973740a090a02696412031a0161');
INSERT INTO deputize_orchestrator.events VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33', 2, 'started', false, 96, '\x1a5e0a2435383139363032302d376437622d346165352d616130612d323837313939376434643333122434616534323561642d616266302d343430352d616530632d6332386630346463303265381a1008021a0c088fd4ccd9061080e89ba001');
INSERT INTO deputize_orchestrator.events VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33', 3, '1 plan', false, 365, '\x1aea020a2435383139363032302d376437622d346165352d616130612d323837313939376434643333122434616534323561642d616266302d343430352d616530632d6332386630346463303265381a9b0208021288020a2435326135366637332d303035652d343266322d396431662d333939373032363432386230122434616534323561642d616266302d343430352d616530632d6332386630346463303265381a2435383139363032302d376437622d346165352d616130612d32383731393937643464333320022a150a13506c616e3a20612028617263686976697374292a7b22792a770a750a0870726f677265737312692a670a110a046b696e6412091a07706c616e6e65640a520a057374657073124932470a452a430a130a05696e707574120a1a0866696e69736865640a0b0a056e65656473120232000a090a02696412031a01610a140a056167656e74120b1a096172636869766973741a0c088fd4ccd9061080e89ba001');
INSERT INTO deputize_orchestrator.events VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33', 4, '1:a/1.0 running', false, 399, '\x1a8c030a2435383139363032302d376437622d346165352d616130612d323837313939376434643333122434616534323561642d616266302d343430352d616530632d6332386630346463303265381abd02080212aa020a2466306563366230642d613131662d343866362d623262362d303964373232656131663432122434616534323561642d616266302d343430352d616530632d6332386630346463303265381a2435383139363032302d376437622d346165352d616130612d32383731393937643464333320022a240a225b615d2072756e6e696e67206f6e206172636869766973743a2066696e69736865642a8d01228a012a87010a84010a0870726f677265737312782a760a0b0a047374657012031a01610a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a026174120911cea3d583caccda410a140a0664657461696c120a1a0866696e69736865641a0c088fd4ccd90610c0f5d2a101');
INSERT INTO deputize_orchestrator.events VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33', 5, '1:a output', true, 105, '\x22670a2435383139363032302d376437622d346165352d616130612d323837313939376434643333122434616534323561642d616266302d343430352d616530632d6332386630346463303265381a170a0161120161220f0a0d66696e6973686564207468656e2801');
INSERT INTO deputize_orchestrator.events VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33', 6, '1:a completed', false, 528, '\x1a8d040a2435383139363032302d376437622d346165352d616130612d323837313939376434643333122434616534323561642d616266302d343430352d616530632d6332386630346463303265381abe03080212ab030a2433376231643766332d376636372d343537352d626634352d643562353863646239633463122434616534323561642d616266302d343430352d616530632d6332386630346463303265381a2435383139363032302d376437622d346165352d616130612d32383731393937643464333320022a2b0a295b615d20636f6d706c65746564206f6e206172636869766973743a2066696e6973686564207468656e2a87022284022a81020afe010a0870726f677265737312f1012aee010a0b0a047374657012031a01610a140a056167656e74120b1a096172636869766973740a140a057374617465120b1a09636f6d706c657465640a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a0261741209114b41db83caccda410a6f0a05757361676512662a640a110a04636f737412091100000000000000000a180a0b6d6f64656c5f63616c6c7312091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a190a0664657461696c120f1a0d66696e6973686564207468656e1a0c088fd4ccd90610c0f8d3ca01');
INSERT INTO deputize_orchestrator.events VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33', 7, '1 answer', true, 115, '\x22710a2435383139363032302d376437622d346165352d616130612d323837313939376434643333122434616534323561642d616266302d343430352d616530632d6332386630346463303265381a210a06616e737765721206616e73776572220f0a0d66696e6973686564207468656e2801');
INSERT INTO deputize_orchestrator.events VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33', 8, NULL, false, 96, '\x1a5e0a2435383139363032302d376437622d346165352d616130612d323837313939376434643333122434616534323561642d616266302d343430352d616530632d6332386630346463303265381a1008031a0c088fd4ccd9061080fd90cb01');
INSERT INTO deputize_orchestrator.events VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef', 1, NULL, false, 485, '\x0ae2030a2461333166653330322d393038612d346330642d613537352d626661636336636138326566122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a1008011a0c088fd4ccd9061080f0f0e4012a81030a2431626565333166302d646466632d346533312d383733392d646638636665343834346535122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a2461333166653330322d393038612d346330642d613537352d62666163633663613832656620012a020a002a86022283022a80020afd010a04706c616e12f4012af1010aee010a05737465707312e40132e1010a342a320a0f0a05696e70757412061a046b6570740a140a056167656e74120b1a096172636869766973740a090a02696412031a01610a482a460a110a05696e70757412081a066661696c65640a100a056e65656473120732050a031a01610a140a056167656e74120b1a096172636869766973740a090a02696412031a01620a5f2a5d0a3a0a05696e70757412311a2f7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20726574726965640a140a056167656e74120b1a096172636869766973740a090a02696412031a0163');
INSERT INTO deputize_orchestrator.events VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef', 2, 'started', false, 96, '\x1a5e0a2461333166653330322d393038612d346330642d613537352d626661636336636138326566122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a1008021a0c088fd4ccd90610808092f401');
INSERT INTO deputize_orchestrator.events VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef', 3, '1 plan', false, 594, '\x1acf040a2461333166653330322d393038612d346330642d613537352d626661636336636138326566122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a8004080212ed030a2464623731663032362d313037342d346362652d623534632d306534323762633333646661122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a2461333166653330322d393038612d346330642d613537352d62666163633663613832656620022a330a31506c616e3a20612028617263686976697374292c20622028617263686976697374292c20632028617263686976697374292ac10222be022abb020ab8020a0870726f677265737312ab022aa8020a110a046b696e6412091a07706c616e6e65640a92020a0573746570731288023285020a412a3f0a0f0a05696e70757412061a046b6570740a0b0a056e65656473120232000a090a02696412031a01610a140a056167656e74120b1a096172636869766973740a482a460a110a05696e70757412081a066661696c65640a100a056e65656473120732050a031a01610a090a02696412031a01620a140a056167656e74120b1a096172636869766973740a762a740a3a0a05696e70757412311a2f7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20726574726965640a150a056e65656473120c320a0a031a01610a031a01620a090a02696412031a01630a140a056167656e74120b1a096172636869766973741a0c088fd4ccd90610808092f401');
INSERT INTO deputize_orchestrator.events VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef', 4, '1:a/1.0 running', false, 391, '\x1a84030a2461333166653330322d393038612d346330642d613537352d626661636336636138326566122434653734323138302d336633392d343330382d396161612d3135303134386238356338351ab502080212a2020a2464363939343836652d373961362d343633632d383365322d373166346238353965373634122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a2461333166653330322d393038612d346330642d613537352d62666163633663613832656620022a200a1e5b615d2072756e6e696e67206f6e206172636869766973743a206b6570742a89012286012a83010a80010a0870726f677265737312742a720a0b0a047374657012031a01610a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a026174120911850be183caccda410a100a0664657461696c12061a046b6570741a0c088fd4ccd90610c09fbdf701');
INSERT INTO deputize_orchestrator.events VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef', 5, '1:a output', true, 101, '\x22630a2461333166653330322d393038612d346330642d613537352d626661636336636138326566122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a130a0161120161220b0a096b657074207468656e2801');
INSERT INTO deputize_orchestrator.events VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef', 6, '1:a completed', false, 520, '\x1a85040a2461333166653330322d393038612d346330642d613537352d626661636336636138326566122434653734323138302d336633392d343330382d396161612d3135303134386238356338351ab603080212a3030a2464656431663532642d663364652d346539302d396162362d646462653833363238386238122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a2461333166653330322d393038612d346330642d613537352d62666163633663613832656620022a270a255b615d20636f6d706c65746564206f6e206172636869766973743a206b657074207468656e2a83022280022afd010afa010a0870726f677265737312ed012aea010a0b0a047374657012031a01610a140a056167656e74120b1a096172636869766973740a140a057374617465120b1a09636f6d706c657465640a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a0261741209118d9aec83caccda410a6f0a05757361676512662a640a110a04636f737412091100000000000000000a180a0b6d6f64656c5f63616c6c7312091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a150a0664657461696c120b1a096b657074207468656e1a0c088fd4ccd90610c0c0adcc02');
INSERT INTO deputize_orchestrator.events VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef', 7, '1:b/1.0 running', false, 395, '\x1a88030a2461333166653330322d393038612d346330642d613537352d626661636336636138326566122434653734323138302d336633392d343330382d396161612d3135303134386238356338351ab902080212a6020a2433386333303635612d663265352d346539352d626332382d666566323661313637636363122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a2461333166653330322d393038612d346330642d613537352d62666163633663613832656620022a220a205b625d2072756e6e696e67206f6e206172636869766973743a206661696c65642a8b012288012a85010a82010a0870726f677265737312762a740a0b0a047374657012031a01620a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a02617412091126a6ec83caccda410a120a0664657461696c12081a066661696c65641a0c088fd4ccd90610c0c0adcc02');
INSERT INTO deputize_orchestrator.events VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef', 8, '1:b failed', false, 372, '\x1af1020a2461333166653330322d393038612d346330642d613537352d626661636336636138326566122434653734323138302d336633392d343330382d396161612d3135303134386238356338351aa2020802128f020a2439663365613163612d356664612d346562342d613862382d316235303034353233383964122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a2461333166653330322d393038612d346330642d613537352d62666163633663613832656620022a160a145b625d206661696c65643a204e6f74207965742e2a8001227e2a7c0a7a0a0870726f6772657373126e2a6c0a0b0a047374657012031a01620a110a05737461746512081a066661696c65640a0b0a056167656e7412021a000a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a0261741209112b65f183caccda410a140a0664657461696c120a1a084e6f74207965742e1a0c088fd4ccd90610c08dd2ef02');
INSERT INTO deputize_orchestrator.events VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef', 9, '1:c skipped', false, 403, '\x1a90030a2461333166653330322d393038612d346330642d613537352d626661636336636138326566122434653734323138302d336633392d343330382d396161612d3135303134386238356338351ac102080212ae020a2466396138306166392d363730322d343138612d613061362d366163363264316235343834122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a2461333166653330322d393038612d346330642d613537352d62666163633663613832656620022a240a225b635d20736b69707065643a2057686174206974206e65656473206661696c65642e2a9101228e012a8b010a88010a0870726f6772657373127c2a7a0a0b0a047374657012031a01630a120a05737461746512091a07736b69707065640a0b0a056167656e7412021a000a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a0261741209119168f183caccda410a210a0664657461696c12171a1557686174206974206e65656473206661696c65642e1a0c088fd4ccd9061080928ff002');
INSERT INTO deputize_orchestrator.events VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef', 10, NULL, false, 244, '\x1af1010a2461333166653330322d393038612d346330642d613537352d626661636336636138326566122434653734323138302d336633392d343330382d396161612d3135303134386238356338351aa2010804128f010a2439343638363235382d666563372d346264612d393836622d316139643839623033363731122434653734323138302d336633392d343330382d396161612d3135303134386238356338351a2461333166653330322d393038612d346330642d613537352d62666163633663613832656620022a190a17537465702062206661696c65643a204e6f74207965742e1a0c088fd4ccd9061080928ff002');
INSERT INTO deputize_orchestrator.events VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f', 1, NULL, false, 306, '\x0aaf020a2431386233376531612d663036382d343836662d626663332d383238333861323030653666122463363935333163652d383161322d343134382d613133632d6337386661323231313231321a1008011a0c088fd4ccd90610c0c3aef5022ace010a2466373030393534612d323937642d343039382d396262342d383338663166396331653765122463363935333163652d383161322d343134382d613133632d6337386661323231313231321a2431386233376531612d663036382d343836662d626663332d38323833386132303065366620012a020a002a5422522a500a4e0a04706c616e12462a440a420a057374657073123932370a352a330a100a05696e70757412071a0561736b65640a140a056167656e74120b1a096172636869766973740a090a02696412031a0161');
INSERT INTO deputize_orchestrator.events VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f', 2, 'started', false, 96, '\x1a5e0a2431386233376531612d663036382d343836662d626663332d383238333861323030653666122463363935333163652d383161322d343134382d613133632d6337386661323231313231321a1008021a0c088fd4ccd90610c0d5a2f702');
INSERT INTO deputize_orchestrator.events VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f', 3, '1 plan', false, 362, '\x1ae7020a2431386233376531612d663036382d343836662d626663332d383238333861323030653666122463363935333163652d383161322d343134382d613133632d6337386661323231313231321a980208021285020a2435313936653132312d303937362d346161392d396139662d386161363936643062393966122463363935333163652d383161322d343134382d613133632d6337386661323231313231321a2431386233376531612d663036382d343836662d626663332d38323833386132303065366620022a150a13506c616e3a20612028617263686976697374292a7822762a740a720a0870726f677265737312662a640a110a046b696e6412091a07706c616e6e65640a4f0a057374657073124632440a422a400a100a05696e70757412071a0561736b65640a0b0a056e65656473120232000a090a02696412031a01610a140a056167656e74120b1a096172636869766973741a0c088fd4ccd90610c0d5a2f702');
INSERT INTO deputize_orchestrator.events VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f', 4, '1:a/1.0 running', false, 393, '\x1a86030a2431386233376531612d663036382d343836662d626663332d383238333861323030653666122463363935333163652d383161322d343134382d613133632d6337386661323231313231321ab702080212a4020a2436326162306130382d323463322d346564312d396138302d613364663836643538323634122463363935333163652d383161322d343134382d613133632d6337386661323231313231321a2431386233376531612d663036382d343836662d626663332d38323833386132303065366620022a210a1f5b615d2072756e6e696e67206f6e206172636869766973743a2061736b65642a8a012287012a84010a81010a0870726f677265737312752a730a0b0a047374657012031a01610a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a026174120911f06ef283caccda410a110a0664657461696c12071a0561736b65641a0c088fd4ccd9061080dadff702');
INSERT INTO deputize_orchestrator.events VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f', 5, 'asked q2946e3d', false, 405, '\x1a92030a2431386233376531612d663036382d343836662d626663332d383238333861323030653666122463363935333163652d383161322d343134382d613133632d6337386661323231313231321ac302080212b0020a2438646562336430612d323537662d343638382d393231382d623766613133616362346564122463363935333163652d383161322d343134382d613133632d6337386661323231313231321a2431386233376531612d663036382d343836662d626663332d38323833386132303065366620022a210a1f5b615d205175657374696f6e2071323934366533643a20416e64206e6f773f2a96012293012a90010a8d010a0870726f67726573731280012a7e0a0b0a047374657012031a01610a0f0a046b696e6412071a0561736b65640a5e0a087175657374696f6e12522a500a0f0a046b696e6412071a05696e7075740a0a0a0464617461120232000a0b0a047374657012031a01610a120a0474657874120a1a08416e64206e6f773f0a100a026964120a1a0871323934366533641a0c088fd4ccd90610c099cd9903');
INSERT INTO deputize_orchestrator.events VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f', 6, '1:a/1.0 waiting', false, 399, '\x1a8c030a2431386233376531612d663036382d343836662d626663332d383238333861323030653666122463363935333163652d383161322d343134382d613133632d6337386661323231313231321abd02080212aa020a2465656166303939662d356430622d346461642d386163342d363236353265386536636334122463363935333163652d383161322d343134382d613133632d6337386661323231313231321a2431386233376531612d663036382d343836662d626663332d38323833386132303065366620022a240a225b615d2077616974696e67206f6e206172636869766973743a20416e64206e6f773f2a8d01228a012a87010a84010a0870726f677265737312782a760a0b0a047374657012031a01610a120a05737461746512091a0777616974696e670a140a056167656e74120b1a096172636869766973740a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a026174120911dbfdf683caccda410a140a0664657461696c120a1a08416e64206e6f773f1a0c088fd4ccd90610c099cd9903');
INSERT INTO deputize_orchestrator.events VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f', 7, NULL, false, 451, '\x1ac0030a2431386233376531612d663036382d343836662d626663332d383238333861323030653666122463363935333163652d383161322d343134382d613133632d6337386661323231313231321afe01080612eb010a2463356637626337612d313764652d343337362d623962642d643639376166363266323366122463363935333163652d383161322d343134382d613133632d6337386661323231313231321a2431386233376531612d663036382d343836662d626663332d38323833386132303065366620022a0a0a08416e64206e6f773f2a6922672a650a630a097175657374696f6e73125632540a522a500a0f0a046b696e6412071a05696e7075740a0a0a0464617461120232000a0b0a047374657012031a01610a120a0474657874120a1a08416e64206e6f773f0a100a026964120a1a0871323934366533641a0c088fd4ccd9061080e487af0322710a6f0a05757361676512662a640a110a04636f737412091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a180a0b6d6f64656c5f63616c6c7312091100000000000000000a1a0a0d6f75747075745f746f6b656e731209110000000000000000');
INSERT INTO deputize_orchestrator.events VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897', 1, NULL, false, 482, '\x0adf030a2465333264336230662d653861392d346238612d393230322d353163333535343334383937122466613533623830362d303665632d343362642d613139332d3939393966353631663365371a1008011a0c088fd4ccd9061080bcf9c5032afe020a2463623762343264612d303066662d343432392d616664302d316662346631343236653164122466613533623830362d303665632d343362642d613139332d3939393966353631663365371a2465333264336230662d653861392d346238612d393230322d35316333353534333438393720012a020a002a83022280022afd010afa010a04706c616e12f1012aee010aeb010a05737465707312e10132de010a342a320a0f0a05696e70757412061a04646f6e650a140a056167656e74120b1a096172636869766973740a090a02696412031a01610a472a450a100a05696e70757412071a05626567756e0a100a056e65656473120732050a031a01610a140a056167656e74120b1a096172636869766973740a090a02696412031a01620a5d2a5b0a380a05696e707574122f1a2d7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20656e6465640a140a056167656e74120b1a096172636869766973740a090a02696412031a0163');
INSERT INTO deputize_orchestrator.events VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897', 2, 'started', false, 96, '\x1a5e0a2465333264336230662d653861392d346238612d393230322d353163333535343334383937122466613533623830362d303665632d343362642d613139332d3939393966353631663365371a1008021a0c088fd4ccd90610c08faedc03');
INSERT INTO deputize_orchestrator.events VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897', 3, '1 plan', false, 585, '\x1ac6040a2465333264336230662d653861392d346238612d393230322d353163333535343334383937122466613533623830362d303665632d343362642d613139332d3939393966353631663365371af703080212ea030a2461643534383335622d623931612d343064342d626139332d656634663331613566343463122466613533623830362d303665632d343362642d613139332d3939393966353631663365371a2465333264336230662d653861392d346238612d393230322d35316333353534333438393720022a330a31506c616e3a20612028617263686976697374292c20622028617263686976697374292c20632028617263686976697374292abe0222bb022ab8020ab5020a0870726f677265737312a8022aa5020a110a046b696e6412091a07706c616e6e65640a8f020a0573746570731285023282020a412a3f0a0f0a05696e70757412061a04646f6e650a0b0a056e65656473120232000a090a02696412031a01610a140a056167656e74120b1a096172636869766973740a472a450a100a05696e70757412071a05626567756e0a100a056e65656473120732050a031a01610a090a02696412031a01620a140a056167656e74120b1a096172636869766973740a742a720a380a05696e707574122f1a2d7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20656e6465640a150a056e65656473120c320a0a031a01610a031a01620a090a02696412031a01630a140a056167656e74120b1a096172636869766973741a060890d4ccd906');
INSERT INTO deputize_orchestrator.events VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897', 4, '1:a/1.0 running', false, 390, '\x1a83030a2465333264336230662d653861392d346238612d393230322d353163333535343334383937122466613533623830362d303665632d343362642d613139332d3939393966353631663365371ab402080212a2020a2436616366333635662d326236302d343562362d613265362d623837626439336631656264122466613533623830362d303665632d343362642d613139332d3939393966353631663365371a2465333264336230662d653861392d346238612d393230322d35316333353534333438393720022a200a1e5b615d2072756e6e696e67206f6e206172636869766973743a20646f6e652a89012286012a83010a80010a0870726f677265737312742a720a0b0a047374657012031a01610a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a026174120911460a0184caccda410a100a0664657461696c12061a04646f6e651a0b0890d4ccd9061080c8d007');
INSERT INTO deputize_orchestrator.events VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897', 5, '1:a output', true, 101, '\x22630a2465333264336230662d653861392d346238612d393230322d353163333535343334383937122466613533623830362d303665632d343362642d613139332d3939393966353631663365371a130a0161120161220b0a09646f6e65207468656e2801');
INSERT INTO deputize_orchestrator.events VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897', 6, '1:a completed', false, 520, '\x1a85040a2465333264336230662d653861392d346238612d393230322d353163333535343334383937122466613533623830362d303665632d343362642d613139332d3939393966353631663365371ab603080212a3030a2465313130643733392d373164392d346461382d626135332d386165623833303364316162122466613533623830362d303665632d343362642d613139332d3939393966353631663365371a2465333264336230662d653861392d346238612d393230322d35316333353534333438393720022a270a255b615d20636f6d706c65746564206f6e206172636869766973743a20646f6e65207468656e2a83022280022afd010afa010a0870726f677265737312ed012aea010a0b0a047374657012031a01610a140a056167656e74120b1a096172636869766973740a140a057374617465120b1a09636f6d706c657465640a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a026174120911e5a91184caccda410a6f0a05757361676512662a640a110a04636f737412091100000000000000000a180a0b6d6f64656c5f63616c6c7312091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a150a0664657461696c120b1a09646f6e65207468656e1a0c0890d4ccd9061080dacd8301');
INSERT INTO deputize_orchestrator.events VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897', 7, '1:b/1.0 running', false, 393, '\x1a86030a2465333264336230662d653861392d346238612d393230322d353163333535343334383937122466613533623830362d303665632d343362642d613139332d3939393966353631663365371ab702080212a4020a2439323635373034392d333538642d343566352d396338622d346136363363633865393862122466613533623830362d303665632d343362642d613139332d3939393966353631663365371a2465333264336230662d653861392d346238612d393230322d35316333353534333438393720022a210a1f5b625d2072756e6e696e67206f6e206172636869766973743a20626567756e2a8a012287012a84010a81010a0870726f677265737312752a730a0b0a047374657012031a01620a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a160a046b696e64120e1a0c737465705f6368616e6765640a0f0a0261741209112eb41184caccda410a110a0664657461696c12071a05626567756e1a0c0890d4ccd9061080dacd8301');
INSERT INTO deputize_orchestrator.events VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897', 8, '1:b/1 db332bb74414eb97', false, 308, '\x1ab1020a2465333264336230662d653861392d346238612d393230322d353163333535343334383937122466613533623830362d303665632d343362642d613139332d3939393966353631663365371ae201080212cf010a2438623362333531652d633531382d343437362d393832382d666430663130666661393936122466613533623830362d303665632d343362642d613139332d3939393966353631663365371a2465333264336230662d653861392d346238612d393230322d35316333353534333438393720022a100a0e5b625d204c696e676572696e672e2a4722452a430a410a0870726f677265737312352a330a0b0a047374657012031a01620a140a0474657874120c1a0a4c696e676572696e672e0a0e0a046b696e6412061a046e6f74651a0c0890d4ccd9061080f2c3d701');
INSERT INTO deputize_orchestrator.log_version VALUES ('0001');
INSERT INTO deputize_orchestrator.messages VALUES ('37d382537ed1922722c115881f073814e451af91368374c9301fbbd86066f8f0', '58196020-7d7b-4ae5-aa0a-2871997d4d33', 1, '\x1a00', '', '[]');
INSERT INTO deputize_orchestrator.messages VALUES ('f6f57e8b2fd01d8252abd1217b31e25c366f41da2446362e0a62026b9fbe17d6', 'a31fe302-908a-4c0d-a575-bfacc6ca82ef', 1, '\x1a00', '', '[]');
INSERT INTO deputize_orchestrator.messages VALUES ('328208cac9e150ec74db55995ffc5c67146f511fd46a7ae6f9501717536c82f8', '18b37e1a-f068-486f-bfc3-82838a200e6f', 1, '\x1a00', '', '[]');
INSERT INTO deputize_orchestrator.messages VALUES ('ee7b0a4e1f47aa565b64f99453bc2919aca77034a4699d7f1a51f906b9b27d7b', 'e32d3b0f-e8a9-4b8a-9202-51c355434897', 1, '\x1a022001', '', '[]');
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33/1', 1, 'results', '{"Round:1":{}}', NULL, NULL, 1798515215338, 1798515215341, 'json', 'deputize', 1798515215343);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33/1', 2, 'results', '{"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"1e200544-f4b5-5058-8462-9687431cf62b","step_call":"1:a","signature":"f8503af801c9d464697a0f3f3162db9a"}}', NULL, NULL, 1798515215345, 1798515215346, 'json', 'deputize', 1798515215348);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33/1', 3, 'results', '{"Begun:1:a/1.0":{"task_id":"fa3a78e6-d0cd-4e2b-896c-9e1e90e9059b","context_id":"6c5812fa-9a7f-4a2e-852a-b3f12df38a66"}}', NULL, NULL, 1798515215409, 1798515215411, 'json', 'deputize', 1798515215413);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33/1', 4, 'results', '{"Ended:1:a/1.0":{"state":"completed","parts":"Ig8KDWZpbmlzaGVkIHRoZW4="}}', NULL, NULL, 1798515215431, 1798515215432, 'json', 'deputize', 1798515215433);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef/1', 1, 'results', '{"Round:1":{}}', NULL, NULL, 1798515215519, 1798515215524, 'json', 'deputize', 1798515215528);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef/1', 2, 'results', '{"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"503e08fe-957d-574f-bb1a-41316d53fcfe","step_call":"1:a","signature":"1e3726708a91937da971402516a69f2b"}}', NULL, NULL, 1798515215531, 1798515215537, 'json', 'deputize', 1798515215538);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef/1', 3, 'results', '{"Begun:1:a/1.0":{"task_id":"278162ad-2e51-43c9-af10-aaa5e3e2f4ad","context_id":"4d71dbee-bb73-4897-afb3-a700c8fe3c6c"}}', NULL, NULL, 1798515215635, 1798515215639, 'json', 'deputize', 1798515215648);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef/1', 4, 'results', '{"Ended:1:a/1.0":{"state":"completed","parts":"IgsKCWtlcHQgdGhlbg=="}}', NULL, NULL, 1798515215697, 1798515215704, 'json', 'deputize', 1798515215709);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef/1', 5, 'results', '{"Sent:1:b/1.0":{"attempt":"1:b/1","agent":"archivist","message_id":"d7f0f534-f550-5b73-bc36-e0f045ca2a43","step_call":"1:b","signature":"b291bd8890c2f46d8a1624922e8fbb65"}}', NULL, NULL, 1798515215718, 1798515215725, 'json', 'deputize', 1798515215727);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef/1', 6, 'results', '{"Begun:1:b/1.0":{"task_id":"a6dfb292-c2c7-4e03-81b1-9efd9a4aa78a","context_id":"ba020be5-451f-48ff-a47c-5c638f91942b"}}', NULL, NULL, 1798515215736, 1798515215737, 'json', 'deputize', 1798515215738);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef/1', 7, 'results', '{"Ended:1:b/1.0":{"state":"failed","reason":"Not yet."},"GaveUp:1:b":{"reason":"Not yet.","final":false}}', NULL, NULL, 1798515215759, 1798515215763, 'json', 'deputize', 1798515215768);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f/1', 1, 'results', '{"Round:1":{}}', NULL, NULL, 1798515215788, 1798515215788, 'json', 'deputize', 1798515215789);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f/1', 2, 'results', '{"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"1e040203-bf90-5898-a876-664fb8e7b584","step_call":"1:a","signature":"8fd85af42971209d3e15a226691946b1"}}', NULL, NULL, 1798515215789, 1798515215790, 'json', 'deputize', 1798515215791);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f/1', 3, 'results', '{"Begun:1:a/1.0":{"task_id":"dd1afb4f-a90a-4647-9da9-7dea5ab73ebb","context_id":"30350d08-31b8-4967-8ba4-e3ec69b6651d"}}', NULL, NULL, 1798515215802, 1798515215803, 'json', 'deputize', 1798515215806);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f/1', 4, 'results', '{"Ended:1:a/1.0":{"state":"waiting","parts":"IgoKCEFuZCBub3c/IlwiWipYClYKCXF1ZXN0aW9ucxJJMkcKRSpDCgoKBGRhdGESAjIAChAKAmlkEgoaCHFlMTNiODJjCg8KBGtpbmQSBxoFaW5wdXQKEgoEdGV4dBIKGghBbmQgbm93Pw==","task_id":"dd1afb4f-a90a-4647-9da9-7dea5ab73ebb","context_id":"30350d08-31b8-4967-8ba4-e3ec69b6651d","loose":true}}', NULL, NULL, 1798515215865, 1798515215871, 'json', 'deputize', 1798515215879);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897/1', 1, 'results', '{"Round:1":{}}', NULL, NULL, 1798515216014, 1798515216040, 'json', 'deputize', 1798515216051);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897/1', 2, 'results', '{"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"22ad571d-545f-5612-b163-cad5df9d7f02","step_call":"1:a","signature":"41a2e52ae1bd922d8109e00d1cb07477"}}', NULL, NULL, 1798515216083, 1798515216084, 'json', 'deputize', 1798515216085);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897/1', 3, 'results', '{"Begun:1:a/1.0":{"task_id":"d910fe47-924b-4d95-a9c5-4f623a4587dd","context_id":"881dcae9-6149-44fc-a853-64c229b33500"}}', NULL, NULL, 1798515216208, 1798515216216, 'json', 'deputize', 1798515216224);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897/1', 4, 'results', '{"Ended:1:a/1.0":{"state":"completed","parts":"IgsKCWRvbmUgdGhlbg=="}}', NULL, NULL, 1798515216278, 1798515216283, 'json', 'deputize', 1798515216284);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897/1', 5, 'results', '{"Sent:1:b/1.0":{"attempt":"1:b/1","agent":"archivist","message_id":"3ca36858-2867-542e-bb95-76a69d4d916a","step_call":"1:b","signature":"aa5915a167198c57a452c50596bba196"}}', NULL, NULL, 1798515216307, 1798515216315, 'json', 'deputize', 1798515216320);
INSERT INTO deputize_orchestrator.operation_outputs VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897/1', 6, 'results', '{"Begun:1:b/1.0":{"task_id":"1da8a081-499e-468e-8e36-c2de05c49e82","context_id":"af4aac0e-671d-4e28-991a-e81fa4842bbd"}}', NULL, NULL, 1798515216403, 1798515216405, 'json', 'deputize', 1798515216408);
INSERT INTO deputize_orchestrator.queues VALUES ('ecfd0225-050e-4876-ba91-9c1e1b9a3c48', 'turns', NULL, NULL, NULL, NULL, true, false, 1, 1798515213795, 1798515213791, 'deputize', NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.registry_version VALUES ('0001');
INSERT INTO deputize_orchestrator.replicas VALUES ('deputize-a6dc5efea4f94986', '2026-12-29 03:33:37.475424+00', 1);
INSERT INTO deputize_orchestrator.storage_version VALUES ('0001');
INSERT INTO deputize_orchestrator.tallies VALUES ('urn:deputize:72daad3db3b148a9#admin', 3, 60, 1);
INSERT INTO deputize_orchestrator.tallies VALUES ('urn:deputize:72daad3db3b148a9#admin', 4, 60, 1);
INSERT INTO deputize_orchestrator.tasks VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33', '4ae425ad-abf0-4405-ae0c-c28f04dc02e8', 'urn:deputize:72daad3db3b148a9#admin', '{"issuer":"urn:deputize:72daad3db3b148a9","subject":"admin","scopes":["tasks:run","tasks:read","agents:write","admin"],"agents":null,"actors":[]}', 3, 1798515215316, 1798515215426, 0, 8, 1, false, 1, 1, 0, '[]', false, false, '', 5521602836402997005);
INSERT INTO deputize_orchestrator.tasks VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef', '4e742180-3f39-4308-9aaa-150148b85c85', 'urn:deputize:72daad3db3b148a9#admin', '{"issuer":"urn:deputize:72daad3db3b148a9","subject":"admin","scopes":["tasks:run","tasks:read","agents:write","admin"],"agents":null,"actors":[]}', 4, 1798515215480, 1798515215772, 0, 10, 1, false, 1, 1, 0, '[]', false, false, '', 8820957407661334865);
INSERT INTO deputize_orchestrator.tasks VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f', 'c69531ce-81a2-4148-a13c-c78fa2211212', 'urn:deputize:72daad3db3b148a9#admin', '{"issuer":"urn:deputize:72daad3db3b148a9","subject":"admin","scopes":["tasks:run","tasks:read","agents:write","admin"],"agents":null,"actors":[]}', 6, 1798515215783, 1798515215904, 0, 7, 1, false, 1, 1, 1, '[{"id":"q2946e3d","text":"And now?","kind":"input","step":"a","data":[]}]', false, false, '', 8262408287880400203);
INSERT INTO deputize_orchestrator.tasks VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897', 'fa53b806-06ec-43bd-a193-9999f561f3e7', 'urn:deputize:72daad3db3b148a9#admin', '{"issuer":"urn:deputize:72daad3db3b148a9","subject":"admin","scopes":["tasks:run","tasks:read","agents:write","admin"],"agents":null,"actors":[]}', 2, 1798515215952, 1798515216452, 0, 8, 1, true, 1, 1, 0, '[]', false, false, '', 1150293235401911508);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33/1', '{"args":["58196020-7d7b-4ae5-aa0a-2871997d4d33",1],"kwargs":{}}', 1798515215334);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef/1', '{"args":["a31fe302-908a-4c0d-a575-bfacc6ca82ef",1],"kwargs":{}}', 1798515215506);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f/1', '{"args":["18b37e1a-f068-486f-bfc3-82838a200e6f",1],"kwargs":{}}', 1798515215786);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897/1', '{"args":["e32d3b0f-e8a9-4b8a-9202-51c355434897",1],"kwargs":{}}', 1798515215980);
INSERT INTO deputize_orchestrator.workflow_output VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33/1', 'null', NULL, 1798515215472);
INSERT INTO deputize_orchestrator.workflow_output VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef/1', 'null', NULL, 1798515215779);
INSERT INTO deputize_orchestrator.workflow_output VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f/1', 'null', NULL, 1798515215924);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('58196020-7d7b-4ae5-aa0a-2871997d4d33/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-a6dc5efea4f94986', 1798515215333, 1798515215472, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798515215472, 'null', NULL, NULL, false, 'deputize', '5631d899-765d-48db-bde5-c7f0fe796dfa', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('a31fe302-908a-4c0d-a575-bfacc6ca82ef/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-a6dc5efea4f94986', 1798515215504, 1798515215779, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798515215779, 'null', NULL, NULL, false, 'deputize', '99f00545-7d68-47c5-87e4-f803bb07c7a4', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('18b37e1a-f068-486f-bfc3-82838a200e6f/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-a6dc5efea4f94986', 1798515215786, 1798515215924, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798515215924, 'null', NULL, NULL, false, 'deputize', 'd62d8235-9a8e-44a2-a04f-b39f3b97286e', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('e32d3b0f-e8a9-4b8a-9202-51c355434897/1', 'PENDING', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-a6dc5efea4f94986', 1798515215976, 1798515215976, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '24900c12-424c-4d2e-b15b-d66e3749a6ae', NULL, 'json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'deputize', '24900c12-424c-4d2e-b15b-d66e3749a6ae', NULL, NULL, NULL, NULL, NULL);
SELECT pg_catalog.setval('deputize_auth.audit_log_id_seq', 12, true);
SELECT pg_catalog.setval('deputize_auth.issuer_records_id_seq', 1, false);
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
ALTER TABLE ONLY deputize_archivist.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (task_id, seq);
ALTER TABLE ONLY deputize_archivist.external_objects
    ADD CONSTRAINT external_objects_pkey PRIMARY KEY (store_id, object_key);
ALTER TABLE ONLY deputize_archivist.log_version
    ADD CONSTRAINT log_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY deputize_archivist.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY deputize_archivist.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY deputize_archivist.operation_outputs
    ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY deputize_archivist.queues
    ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY deputize_archivist.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY deputize_archivist.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY deputize_archivist.storage_version
    ADD CONSTRAINT storage_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY deputize_archivist.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY deputize_archivist.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (owner, state, shard);
ALTER TABLE ONLY deputize_archivist.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY deputize_archivist.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (task_id, id);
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
ALTER TABLE ONLY deputize_auth.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY deputize_auth.auth_version
    ADD CONSTRAINT auth_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY deputize_auth.issuer_records
    ADD CONSTRAINT issuer_records_pkey PRIMARY KEY (id);
ALTER TABLE ONLY deputize_orchestrator.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (name);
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
ALTER TABLE ONLY deputize_orchestrator.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (task_id, seq);
ALTER TABLE ONLY deputize_orchestrator.external_objects
    ADD CONSTRAINT external_objects_pkey PRIMARY KEY (store_id, object_key);
ALTER TABLE ONLY deputize_orchestrator.log_version
    ADD CONSTRAINT log_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY deputize_orchestrator.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY deputize_orchestrator.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY deputize_orchestrator.operation_outputs
    ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY deputize_orchestrator.queues
    ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY deputize_orchestrator.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY deputize_orchestrator.registry_version
    ADD CONSTRAINT registry_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY deputize_orchestrator.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY deputize_orchestrator.storage_version
    ADD CONSTRAINT storage_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY deputize_orchestrator.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY deputize_orchestrator.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (owner, state, shard);
ALTER TABLE ONLY deputize_orchestrator.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY deputize_orchestrator.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (task_id, id);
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
CREATE INDEX messages_by_task ON deputize_archivist.messages USING btree (task_id, seq);
CREATE INDEX tasks_by_context ON deputize_archivist.tasks USING btree (context_id, owner, direct, updated_at, id);
CREATE INDEX tasks_by_owner ON deputize_archivist.tasks USING btree (owner, direct, updated_at, id);
CREATE INDEX tasks_by_state ON deputize_archivist.tasks USING btree (state, owner, direct, updated_at, id);
CREATE INDEX tasks_pending ON deputize_archivist.tasks USING btree (pending);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON deputize_archivist.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON deputize_archivist.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON deputize_archivist.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON deputize_archivist.workflow_status USING btree (created_at);
CREATE INDEX audit_log_time ON deputize_auth.audit_log USING btree ("time", id);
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
CREATE INDEX messages_by_task ON deputize_orchestrator.messages USING btree (task_id, seq);
CREATE INDEX tasks_by_context ON deputize_orchestrator.tasks USING btree (context_id, owner, direct, updated_at, id);
CREATE INDEX tasks_by_owner ON deputize_orchestrator.tasks USING btree (owner, direct, updated_at, id);
CREATE INDEX tasks_by_state ON deputize_orchestrator.tasks USING btree (state, owner, direct, updated_at, id);
CREATE INDEX tasks_pending ON deputize_orchestrator.tasks USING btree (pending);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON deputize_orchestrator.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON deputize_orchestrator.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON deputize_orchestrator.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON deputize_orchestrator.workflow_status USING btree (created_at);
ALTER TABLE ONLY deputize_archivist.events
    ADD CONSTRAINT events_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_archivist.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.messages
    ADD CONSTRAINT messages_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_archivist.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.webhooks
    ADD CONSTRAINT webhooks_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_archivist.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.events
    ADD CONSTRAINT events_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_orchestrator.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.messages
    ADD CONSTRAINT messages_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_orchestrator.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.webhooks
    ADD CONSTRAINT webhooks_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_orchestrator.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
