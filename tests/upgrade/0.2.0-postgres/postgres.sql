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
CREATE TABLE deputize_archivist.approvals (
    number bigint NOT NULL,
    task_id text NOT NULL,
    question text NOT NULL,
    digest text NOT NULL,
    role text,
    shown text NOT NULL,
    asker text NOT NULL,
    asked_at bigint NOT NULL,
    expire_at bigint,
    notify_at bigint,
    look_at bigint
);
CREATE SEQUENCE deputize_archivist.approvals_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE deputize_archivist.approvals_number_seq OWNED BY deputize_archivist.approvals.number;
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
CREATE TABLE deputize_archivist.large_part_uses (
    task_id text NOT NULL,
    digest text NOT NULL
);
CREATE TABLE deputize_archivist.large_parts (
    digest text NOT NULL,
    content bytea NOT NULL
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
CREATE TABLE deputize_archivist.results (
    task_id text NOT NULL,
    number integer NOT NULL,
    by_key text NOT NULL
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
    stamp bigint NOT NULL,
    summarized boolean DEFAULT false NOT NULL,
    address text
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
CREATE TABLE deputize_orchestrator.approvals (
    number bigint NOT NULL,
    task_id text NOT NULL,
    question text NOT NULL,
    digest text NOT NULL,
    role text,
    shown text NOT NULL,
    asker text NOT NULL,
    asked_at bigint NOT NULL,
    expire_at bigint,
    notify_at bigint,
    look_at bigint
);
CREATE SEQUENCE deputize_orchestrator.approvals_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE deputize_orchestrator.approvals_number_seq OWNED BY deputize_orchestrator.approvals.number;
CREATE TABLE deputize_orchestrator.chat_turns (
    id text NOT NULL,
    at bigint NOT NULL,
    request text NOT NULL,
    system text NOT NULL,
    action text NOT NULL,
    transcript text,
    ending text,
    continued boolean NOT NULL,
    task_id text NOT NULL
);
CREATE TABLE deputize_orchestrator.chat_version (
    version_num character varying(32) NOT NULL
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
CREATE TABLE deputize_orchestrator.history_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE deputize_orchestrator.large_part_uses (
    task_id text NOT NULL,
    digest text NOT NULL
);
CREATE TABLE deputize_orchestrator.large_parts (
    digest text NOT NULL,
    content bytea NOT NULL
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
CREATE TABLE deputize_orchestrator.results (
    task_id text NOT NULL,
    number integer NOT NULL,
    by_key text NOT NULL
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
CREATE TABLE deputize_orchestrator.summaries (
    task_id text NOT NULL,
    created_at bigint NOT NULL,
    denied boolean NOT NULL,
    tokens bigint NOT NULL,
    cost double precision NOT NULL,
    owner text NOT NULL,
    caller text NOT NULL,
    title text NOT NULL,
    reason text NOT NULL,
    words text NOT NULL,
    ids text NOT NULL,
    counted text NOT NULL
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
    stamp bigint NOT NULL,
    summarized boolean DEFAULT false NOT NULL,
    address text
);
CREATE TABLE deputize_orchestrator.trigger_firings (
    trigger_id text NOT NULL,
    key text NOT NULL,
    at bigint NOT NULL,
    outcome text NOT NULL,
    task_id text,
    reason text
);
CREATE TABLE deputize_orchestrator.triggers (
    id text NOT NULL,
    name text NOT NULL,
    definition text NOT NULL,
    secret bytea,
    owner text NOT NULL,
    caller text NOT NULL,
    seen_at bigint NOT NULL,
    created_at bigint NOT NULL,
    active_since bigint,
    holder text,
    held_at bigint
);
CREATE TABLE deputize_orchestrator.triggers_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE deputize_orchestrator.usage (
    owner text NOT NULL,
    day text NOT NULL,
    agent text NOT NULL,
    caller text NOT NULL,
    runs bigint NOT NULL,
    failed bigint NOT NULL,
    canceled bigint NOT NULL,
    model_calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost bigint NOT NULL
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
ALTER TABLE ONLY deputize_archivist.approvals ALTER COLUMN number SET DEFAULT nextval('deputize_archivist.approvals_number_seq'::regclass);
ALTER TABLE ONLY deputize_auth.audit_log ALTER COLUMN id SET DEFAULT nextval('deputize_auth.audit_log_id_seq'::regclass);
ALTER TABLE ONLY deputize_auth.issuer_records ALTER COLUMN id SET DEFAULT nextval('deputize_auth.issuer_records_id_seq'::regclass);
ALTER TABLE ONLY deputize_orchestrator.approvals ALTER COLUMN number SET DEFAULT nextval('deputize_orchestrator.approvals_number_seq'::regclass);
INSERT INTO deputize_archivist.application_versions VALUES ('3e821223-c2d8-4699-9617-89df402b156f', '1', 1798549721252, 1798549721252, 'deputize');
INSERT INTO deputize_archivist.dbos_migrations VALUES (142);
INSERT INTO deputize_archivist.events VALUES ('253add5e-3a4b-4134-8c7a-30face7f79d7', 1, NULL, false, 228, '\x0ae1010a2432353361646435652d336134622d343133342d386337612d333066616365376637396437122433306136656666332d356365612d343264342d383337342d3762626332653966336261341a1008011a0c08dbe1ced90610c0bbd0b6012a80010a2461346561383133372d393861622d353061302d626439322d633435643439303336356562122433306136656666332d356365612d343264342d383337342d3762626332653966336261341a2432353361646435652d336134622d343133342d386337612d33306661636537663739643720012a0a0a0866696e6973686564');
INSERT INTO deputize_archivist.events VALUES ('253add5e-3a4b-4134-8c7a-30face7f79d7', 2, 'started', false, 96, '\x1a5e0a2432353361646435652d336134622d343133342d386337612d333066616365376637396437122433306136656666332d356365612d343264342d383337342d3762626332653966336261341a1008021a0c08dbe1ced9061080d9a8c701');
INSERT INTO deputize_archivist.events VALUES ('253add5e-3a4b-4134-8c7a-30face7f79d7', 3, NULL, true, 115, '\x22710a2432353361646435652d336134622d343133342d386337612d333066616365376637396437122433306136656666332d356365612d343264342d383337342d3762626332653966336261341a210a06616e737765721206616e73776572220f0a0d66696e6973686564207468656e2801');
INSERT INTO deputize_archivist.events VALUES ('253add5e-3a4b-4134-8c7a-30face7f79d7', 4, NULL, false, 96, '\x1a5e0a2432353361646435652d336134622d343133342d386337612d333066616365376637396437122433306136656666332d356365612d343264342d383337342d3762626332653966336261341a1008031a0c08dbe1ced9061080f496ca01');
INSERT INTO deputize_archivist.events VALUES ('94e21dff-b75b-4e98-b1fa-573f6093788e', 1, NULL, false, 223, '\x0adc010a2439346532316466662d623735622d346539382d623166612d353733663630393337383865122435353864653539612d303766372d343638342d386432372d3036336436633230343562351a1008011a0c08dbe1ced90610809fafd6022a7c0a2464366339343061302d663064612d353638372d623862372d346135316563346634643333122435353864653539612d303766372d343638342d386432372d3036336436633230343562351a2439346532316466662d623735622d346539382d623166612d35373366363039333738386520012a060a046b657074');
INSERT INTO deputize_archivist.events VALUES ('94e21dff-b75b-4e98-b1fa-573f6093788e', 2, 'started', false, 96, '\x1a5e0a2439346532316466662d623735622d346539382d623166612d353733663630393337383865122435353864653539612d303766372d343638342d386432372d3036336436633230343562351a1008021a0c08dbe1ced9061080ba9dd902');
INSERT INTO deputize_archivist.events VALUES ('94e21dff-b75b-4e98-b1fa-573f6093788e', 3, NULL, true, 111, '\x226d0a2439346532316466662d623735622d346539382d623166612d353733663630393337383865122435353864653539612d303766372d343638342d386432372d3036336436633230343562351a1d0a06616e737765721206616e73776572220b0a096b657074207468656e2801');
INSERT INTO deputize_archivist.events VALUES ('94e21dff-b75b-4e98-b1fa-573f6093788e', 4, NULL, false, 96, '\x1a5e0a2439346532316466662d623735622d346539382d623166612d353733663630393337383865122435353864653539612d303766372d343638342d386432372d3036336436633230343562351a1008031a0c08dbe1ced90610c0c7d4da02');
INSERT INTO deputize_archivist.events VALUES ('6cf4e78f-9f5a-4009-8078-3d6a1cf13832', 1, NULL, false, 260, '\x0a81020a2436636634653738662d396635612d343030392d383037382d336436613163663133383332122437313635656530662d336262392d343930312d393735322d6539653537396161386463611a1008011a0c08dbe1ced90610c086abe1022aa0010a2435383139376533342d336264392d353832342d626231382d663233346265613332363765122437313635656530662d336262392d343930312d393735322d6539653537396161386463611a2436636634653738662d396635612d343030392d383037382d33643661316366313338333220012a080a066661696c65642a200a096b657074207468656e2a130a110a056c6162656c12081a06737465703a61');
INSERT INTO deputize_archivist.events VALUES ('6cf4e78f-9f5a-4009-8078-3d6a1cf13832', 2, 'started', false, 96, '\x1a5e0a2436636634653738662d396635612d343030392d383037382d336436613163663133383332122437313635656530662d336262392d343930312d393735322d6539653537396161386463611a1008021a0c08dbe1ced90610809ddce302');
INSERT INTO deputize_archivist.events VALUES ('6cf4e78f-9f5a-4009-8078-3d6a1cf13832', 3, NULL, false, 229, '\x1ae2010a2436636634653738662d396635612d343030392d383037382d336436613163663133383332122437313635656530662d336262392d343930312d393735322d6539653537396161386463611a930108041280010a2437373437316232642d656561322d343161642d616563632d303466303534353631323338122437313635656530662d336262392d343930312d393735322d6539653537396161386463611a2436636634653738662d396635612d343030392d383037382d33643661316366313338333220022a0a0a084e6f74207965742e1a0c08dbe1ced90610c0aa93e502');
INSERT INTO deputize_archivist.events VALUES ('7f587bfd-ecd9-48af-bd13-4620e20ce945', 1, NULL, false, 224, '\x0add010a2437663538376266642d656364392d343861662d626431332d343632306532306365393435122434656365313237312d313633662d343130362d613965362d6332383036636463323362321a1008011a0c08dbe1ced90610c0c3aef5022a7d0a2436633335656663352d323732392d353834392d383835342d323338373766343936383162122434656365313237312d313633662d343130362d613965362d6332383036636463323362321a2437663538376266642d656364392d343861662d626431332d34363230653230636539343520012a070a0561736b6564');
INSERT INTO deputize_archivist.events VALUES ('7f587bfd-ecd9-48af-bd13-4620e20ce945', 2, 'started', false, 96, '\x1a5e0a2437663538376266642d656364392d343861662d626431332d343632306532306365393435122434656365313237312d313633662d343130362d613965362d6332383036636463323362321a1008021a0c08dbe1ced9061080dadff702');
INSERT INTO deputize_archivist.events VALUES ('7f587bfd-ecd9-48af-bd13-4620e20ce945', 3, 'asked qe13b82c', false, 370, '\x1aef020a2437663538376266642d656364392d343861662d626431332d343632306532306365393435122434656365313237312d313633662d343130362d613965362d6332383036636463323362321aa0020802128d020a2432666463386439302d626336362d343339652d626138622d666230656238383732396465122434656365313237312d313633662d343130362d613965362d6332383036636463323362321a2437663538376266642d656364392d343861662d626431332d34363230653230636539343520022a1d0a1b5175657374696f6e2071653133623832633a20416e64206e6f773f2a7822762a740a720a0870726f677265737312662a640a0f0a046b696e6412071a0561736b65640a510a087175657374696f6e12452a430a0f0a046b696e6412071a05696e7075740a0a0a0464617461120232000a100a026964120a1a0871653133623832630a120a0474657874120a1a08416e64206e6f773f1a0c08dbe1ced9061080ecd3f902');
INSERT INTO deputize_archivist.events VALUES ('7f587bfd-ecd9-48af-bd13-4620e20ce945', 4, NULL, false, 470, '\x1ad3030a2437663538376266642d656364392d343861662d626431332d343632306532306365393435122434656365313237312d313633662d343130362d613965362d6332383036636463323362321af101080612de010a2432656365353961632d633364372d346337372d393862362d393139336331666461646462122434656365313237312d313633662d343130362d613965362d6332383036636463323362321a2437663538376266642d656364392d343861662d626431332d34363230653230636539343520022a0a0a08416e64206e6f773f2a5c225a2a580a560a097175657374696f6e73124932470a452a430a0f0a046b696e6412071a05696e7075740a0a0a0464617461120232000a100a026964120a1a0871653133623832630a120a0474657874120a1a08416e64206e6f773f1a0c08dbe1ced90610c0f7b788032290010a8d010a0575736167651283012a80010a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a180a0b6d6f64656c5f63616c6c7312091100000000000000000a110a04636f737412091100000000000000000a1a0a0d6361636865645f746f6b656e731209110000000000000000');
INSERT INTO deputize_archivist.events VALUES ('e09209d4-0eca-44dd-ab5e-2f1d96d28757', 1, NULL, false, 223, '\x0adc010a2465303932303964342d306563612d343464642d616235652d326631643936643238373537122430333463356638332d666434302d346132352d623765382d6138646263343934636630391a1008011a0c08dbe1ced9061080b7a5aa032a7c0a2432333237396131332d653361382d353333632d616133612d353961343666303832623566122430333463356638332d666434302d346132352d623765382d6138646263343934636630391a2465303932303964342d306563612d343464642d616235652d32663164393664323837353720012a060a04646f6e65');
INSERT INTO deputize_archivist.events VALUES ('e09209d4-0eca-44dd-ab5e-2f1d96d28757', 2, 'started', false, 96, '\x1a5e0a2465303932303964342d306563612d343464642d616235652d326631643936643238373537122430333463356638332d666434302d346132352d623765382d6138646263343934636630391a1008021a0c08dbe1ced90610c0cdd6ac03');
INSERT INTO deputize_archivist.events VALUES ('e09209d4-0eca-44dd-ab5e-2f1d96d28757', 3, NULL, true, 111, '\x226d0a2465303932303964342d306563612d343464642d616235652d326631643936643238373537122430333463356638332d666434302d346132352d623765382d6138646263343934636630391a1d0a06616e737765721206616e73776572220b0a09646f6e65207468656e2801');
INSERT INTO deputize_archivist.events VALUES ('e09209d4-0eca-44dd-ab5e-2f1d96d28757', 4, NULL, false, 96, '\x1a5e0a2465303932303964342d306563612d343464642d616235652d326631643936643238373537122430333463356638332d666434302d346132352d623765382d6138646263343934636630391a1008031a0c08dbe1ced9061080db8dae03');
INSERT INTO deputize_archivist.events VALUES ('bd78b21f-7a35-4ec3-87d5-4096507e6175', 1, NULL, false, 259, '\x0a80020a2462643738623231662d376133352d346563332d383764352d343039363530376536313735122430653730386634312d636565342d343364662d623133372d3366333638373635623662381a1008011a0c08dbe1ced90610c0b98fb8032a9f010a2435666262373663352d323036632d356633342d396436372d333965613930313666626161122430653730386634312d636565342d343364662d623133372d3366333638373635623662381a2462643738623231662d376133352d346563332d383764352d34303936353037653631373520012a070a05626567756e2a200a09646f6e65207468656e2a130a110a056c6162656c12081a06737465703a61');
INSERT INTO deputize_archivist.events VALUES ('bd78b21f-7a35-4ec3-87d5-4096507e6175', 2, 'started', false, 96, '\x1a5e0a2462643738623231662d376133352d346563332d383764352d343039363530376536313735122430653730386634312d636565342d343364662d623133372d3366333638373635623662381a1008021a0c08dbe1ced90610c0d4fdba03');
INSERT INTO deputize_archivist.events VALUES ('bd78b21f-7a35-4ec3-87d5-4096507e6175', 3, 'b8215d27c764a9e4af27339c', false, 291, '\x1aa0020a2462643738623231662d376133352d346563332d383764352d343039363530376536313735122430653730386634312d636565342d343364662d623133372d3366333638373635623662381ad101080212be010a2432623163313765362d356534612d346632632d396130362d336564633336363466633231122430653730386634312d636565342d343364662d623133372d3366333638373635623662381a2462643738623231662d376133352d346563332d383764352d34303936353037653631373520022a0c0a0a4c696e676572696e672e2a3a22382a360a340a0870726f677265737312282a260a0e0a046b696e6412061a046e6f74650a140a0474657874120c1a0a4c696e676572696e672e1a0c08dbe1ced9061080e2b4bc03');
INSERT INTO deputize_archivist.log_version VALUES ('0006');
INSERT INTO deputize_archivist.messages VALUES ('20b08d8c2fc6ccaf73992468b8d7822706bd3eb7f39d511d87099db65136870a', '253add5e-3a4b-4134-8c7a-30face7f79d7', 1, '\x226f0a120a056465707468120911000000000000f03f0a590a0a7375626d697474657273124b32490a471a4561346561383133372d393861622d353061302d626439322d6334356434393033363565623a3362613263316633613862316136323266663430386261636665313961353837', '', '[]');
INSERT INTO deputize_archivist.messages VALUES ('1e1cf550f2227a96d5ea3aca4d2863d1f115dea01bd8de1fb51eed6d27530b72', '94e21dff-b75b-4e98-b1fa-573f6093788e', 1, '\x2281010a120a056465707468120911000000000000f03f0a100a0a66656564735f73746570120220010a590a0a7375626d697474657273124b32490a471a4564366339343061302d663064612d353638372d623862372d3461353165633466346433333a3864303764636135613532376636613564616437643330643264346539373136', '', '[]');
INSERT INTO deputize_archivist.messages VALUES ('bf9a11351c1999e6ad138a7283f51da4f0ac93d5b3ec40902ab88c2c0b5ed7ca', '6cf4e78f-9f5a-4009-8078-3d6a1cf13832', 1, '\x2281010a120a056465707468120911000000000000f03f0a100a0a66656564735f73746570120220010a590a0a7375626d697474657273124b32490a471a4535383139376533342d336264392d353832342d626231382d6632333462656133323637653a6131666262663365316438383436663935653030663238393064363434663733', '', '[]');
INSERT INTO deputize_archivist.messages VALUES ('763ab5447a192ab3626b9c6ca99f1a1880fa449b8efe12d3edb6253cfb0cc24e', '7f587bfd-ecd9-48af-bd13-4620e20ce945', 1, '\x226f0a120a056465707468120911000000000000f03f0a590a0a7375626d697474657273124b32490a471a4536633335656663352d323732392d353834392d383835342d3233383737663439363831623a3862326230626439323964316534633936366564303138653939643034653936', '', '[]');
INSERT INTO deputize_archivist.messages VALUES ('84f362dbfa92f4eedfb048bcb83320931019f3c35642ead229fc1da7f9219a32', 'e09209d4-0eca-44dd-ab5e-2f1d96d28757', 1, '\x2281010a120a056465707468120911000000000000f03f0a100a0a66656564735f73746570120220010a590a0a7375626d697474657273124b32490a471a4532333237396131332d653361382d353333632d616133612d3539613436663038326235663a3732376266663465323930336537316333663938303032643463313132326465', '', '[]');
INSERT INTO deputize_archivist.messages VALUES ('1c21c0ac2cd6bb9ee503eef8779fbfbe57a7e97eb784174af309cc44b85e645f', 'bd78b21f-7a35-4ec3-87d5-4096507e6175', 1, '\x2281010a120a056465707468120911000000000000f03f0a100a0a66656564735f73746570120220010a590a0a7375626d697474657273124b32490a471a4535666262373663352d323036632d356633342d396436372d3339656139303136666261613a3765396630656239353731333564626462643139353662303434393231353063', '', '[]');
INSERT INTO deputize_archivist.queues VALUES ('ef95a2f3-a97d-4995-97d9-8bd5ec7e7b59', 'turns', NULL, NULL, NULL, NULL, true, false, 1, 1798549721297, 1798549721292, 'deputize', NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.replicas VALUES ('deputize-a65503d368a546b7', '2026-12-29 13:08:44.879797+00', 1);
INSERT INTO deputize_archivist.results VALUES ('253add5e-3a4b-4134-8c7a-30face7f79d7', 1, '{"stamp 9921380f9a84551fed4da92c":"finished then"}');
INSERT INTO deputize_archivist.results VALUES ('94e21dff-b75b-4e98-b1fa-573f6093788e', 1, '{"stamp 36495084d461605edb4de1ff":"kept then"}');
INSERT INTO deputize_archivist.results VALUES ('6cf4e78f-9f5a-4009-8078-3d6a1cf13832', 1, '{"stamp 2acd0121b8e03a1ac4606218":"failed then"}');
INSERT INTO deputize_archivist.results VALUES ('7f587bfd-ecd9-48af-bd13-4620e20ce945', 1, '{"stamp 10f4564301bed4629a44adc8":"asked then"}');
INSERT INTO deputize_archivist.results VALUES ('e09209d4-0eca-44dd-ab5e-2f1d96d28757', 1, '{"stamp 3b56916b202b0ccb0b6381d1":"done then"}');
INSERT INTO deputize_archivist.results VALUES ('bd78b21f-7a35-4ec3-87d5-4096507e6175', 1, '{"stamp e9f4b6b4187e4af6723f5220":"begun then"}');
INSERT INTO deputize_archivist.storage_version VALUES ('0001');
INSERT INTO deputize_archivist.tallies VALUES ('urn:deputize:c1c5e7ef936e3764#admin', 4, 59, 1);
INSERT INTO deputize_archivist.tallies VALUES ('urn:deputize:c1c5e7ef936e3764#admin', 3, 59, 3);
INSERT INTO deputize_archivist.tasks VALUES ('253add5e-3a4b-4134-8c7a-30face7f79d7', '30a6eff3-5cea-42d4-8374-7bbc2e9f3ba4', 'urn:deputize:c1c5e7ef936e3764#admin', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"],"roles":[],"granted":[]}', 3, 1798549723383, 1798549723424, 0, 4, 1, false, 1, 1, 0, '[]', false, false, '', 7199390605180114178, false, NULL);
INSERT INTO deputize_archivist.tasks VALUES ('94e21dff-b75b-4e98-b1fa-573f6093788e', '558de59a-07f7-4684-8d27-063d6c2045b5', 'urn:deputize:c1c5e7ef936e3764#admin', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"],"roles":[],"granted":[]}', 3, 1798549723718, 1798549723727, 0, 4, 1, false, 1, 1, 0, '[]', false, false, '', 4524551860072631582, false, NULL);
INSERT INTO deputize_archivist.tasks VALUES ('6cf4e78f-9f5a-4009-8078-3d6a1cf13832', '7165ee0f-3bb9-4901-9752-e9e579aa8dca', 'urn:deputize:c1c5e7ef936e3764#admin', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"],"roles":[],"granted":[]}', 4, 1798549723741, 1798549723749, 0, 3, 1, false, 1, 1, 0, '[]', false, false, '', 6061044859786342623, false, NULL);
INSERT INTO deputize_archivist.tasks VALUES ('7f587bfd-ecd9-48af-bd13-4620e20ce945', '4ece1271-163f-4106-a9e6-c2806cdc23b2', 'urn:deputize:c1c5e7ef936e3764#admin', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"],"roles":[],"granted":[]}', 6, 1798549723783, 1798549723823, 0, 4, 1, false, 1, 1, 1, '[{"id":"qe13b82c","text":"And now?","kind":"input","step":null,"data":[]}]', false, false, '', 212877464230686612, false, NULL);
INSERT INTO deputize_archivist.tasks VALUES ('e09209d4-0eca-44dd-ab5e-2f1d96d28757', '034c5f83-fd40-4a25-b7e8-a8dbc494cf09', 'urn:deputize:c1c5e7ef936e3764#admin', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"],"roles":[],"granted":[]}', 3, 1798549723894, 1798549723902, 0, 4, 1, false, 1, 1, 0, '[]', false, false, '', 2973596033518808584, false, NULL);
INSERT INTO deputize_archivist.tasks VALUES ('bd78b21f-7a35-4ec3-87d5-4096507e6175', '0e708f41-cee4-43df-b137-3f368765b6b8', 'urn:deputize:c1c5e7ef936e3764#admin', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"admin","scopes":["tasks:run","tasks:read"],"agents":null,"actors":["orchestrator"],"roles":[],"granted":[]}', 2, 1798549723923, 1798549723932, 0, 3, 1, true, 1, 1, 0, '[]', false, false, '', 2493930529430618153, false, NULL);
INSERT INTO deputize_archivist.workflow_input VALUES ('253add5e-3a4b-4134-8c7a-30face7f79d7/1', '{"args":["253add5e-3a4b-4134-8c7a-30face7f79d7",1],"kwargs":{}}', 1798549723393);
INSERT INTO deputize_archivist.workflow_input VALUES ('94e21dff-b75b-4e98-b1fa-573f6093788e/1', '{"args":["94e21dff-b75b-4e98-b1fa-573f6093788e",1],"kwargs":{}}', 1798549723722);
INSERT INTO deputize_archivist.workflow_input VALUES ('6cf4e78f-9f5a-4009-8078-3d6a1cf13832/1', '{"args":["6cf4e78f-9f5a-4009-8078-3d6a1cf13832",1],"kwargs":{}}', 1798549723744);
INSERT INTO deputize_archivist.workflow_input VALUES ('7f587bfd-ecd9-48af-bd13-4620e20ce945/1', '{"args":["7f587bfd-ecd9-48af-bd13-4620e20ce945",1],"kwargs":{}}', 1798549723788);
INSERT INTO deputize_archivist.workflow_input VALUES ('e09209d4-0eca-44dd-ab5e-2f1d96d28757/1', '{"args":["e09209d4-0eca-44dd-ab5e-2f1d96d28757",1],"kwargs":{}}', 1798549723898);
INSERT INTO deputize_archivist.workflow_input VALUES ('bd78b21f-7a35-4ec3-87d5-4096507e6175/1', '{"args":["bd78b21f-7a35-4ec3-87d5-4096507e6175",1],"kwargs":{}}', 1798549723927);
INSERT INTO deputize_archivist.workflow_output VALUES ('253add5e-3a4b-4134-8c7a-30face7f79d7/1', 'null', NULL, 1798549723446);
INSERT INTO deputize_archivist.workflow_output VALUES ('94e21dff-b75b-4e98-b1fa-573f6093788e/1', 'null', NULL, 1798549723733);
INSERT INTO deputize_archivist.workflow_output VALUES ('6cf4e78f-9f5a-4009-8078-3d6a1cf13832/1', 'null', NULL, 1798549723754);
INSERT INTO deputize_archivist.workflow_output VALUES ('7f587bfd-ecd9-48af-bd13-4620e20ce945/1', 'null', NULL, 1798549723827);
INSERT INTO deputize_archivist.workflow_output VALUES ('e09209d4-0eca-44dd-ab5e-2f1d96d28757/1', 'null', NULL, 1798549723907);
INSERT INTO deputize_archivist.workflow_status VALUES ('253add5e-3a4b-4134-8c7a-30face7f79d7/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-a65503d368a546b7', 1798549723391, 1798549723446, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798549723446, 'null', NULL, NULL, false, 'deputize', '35a9825a-f23a-4d9a-9522-79c8e003ead3', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('94e21dff-b75b-4e98-b1fa-573f6093788e/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-a65503d368a546b7', 1798549723721, 1798549723733, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798549723733, 'null', NULL, NULL, false, 'deputize', '9ae0ac99-aaab-42a0-baed-0729270be6ba', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('6cf4e78f-9f5a-4009-8078-3d6a1cf13832/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-a65503d368a546b7', 1798549723744, 1798549723754, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798549723754, 'null', NULL, NULL, false, 'deputize', 'a1280596-064f-4505-9531-19762aacf228', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('7f587bfd-ecd9-48af-bd13-4620e20ce945/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-a65503d368a546b7', 1798549723787, 1798549723827, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798549723827, 'null', NULL, NULL, false, 'deputize', '9cb9cacb-838f-4d57-94a3-b70ed5468d9d', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('e09209d4-0eca-44dd-ab5e-2f1d96d28757/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-a65503d368a546b7', 1798549723897, 1798549723907, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798549723907, 'null', NULL, NULL, false, 'deputize', 'e579ceed-9ca6-4519-85e3-631db68bb8fa', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_archivist.workflow_status VALUES ('bd78b21f-7a35-4ec3-87d5-4096507e6175/1', 'PENDING', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-a65503d368a546b7', 1798549723926, 1798549723926, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '03651056-f472-46be-98ed-bdda076479c7', NULL, 'json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'deputize', '03651056-f472-46be-98ed-bdda076479c7', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_auth.audit_log VALUES (1, '2026-12-29 13:08:41.85+00', '{"time": "2026-12-29T13:08:41.850+00:00", "service": "orchestrator", "event": "agent.registered", "agent": "archivist", "url": "http://archivist.invalid/", "auth": "network"}');
INSERT INTO deputize_auth.audit_log VALUES (2, '2026-12-29 13:08:43.146+00', '{"time": "2026-12-29T13:08:43.146+00:00", "service": "command (root)", "event": "token.issued", "subject": "admin", "issuer": "urn:deputize:c1c5e7ef936e3764", "audience": "http://orchestrator.invalid", "scope": "tasks:run tasks:read tasks:operate agents:write admin"}');
INSERT INTO deputize_auth.audit_log VALUES (3, '2026-12-29 13:08:43.341+00', '{"time": "2026-12-29T13:08:43.341+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:c1c5e7ef936e3764", "task": "fcf837ed-d5cb-458b-bdce-b29edf5f2827"}');
INSERT INTO deputize_auth.audit_log VALUES (4, '2026-12-29 13:08:43.387+00', '{"time": "2026-12-29T13:08:43.387+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:c1c5e7ef936e3764", "actors": ["orchestrator"], "task": "253add5e-3a4b-4134-8c7a-30face7f79d7"}');
INSERT INTO deputize_auth.audit_log VALUES (5, '2026-12-29 13:08:43.608+00', '{"time": "2026-12-29T13:08:43.608+00:00", "service": "orchestrator", "event": "trigger.added", "subject": "clerk", "issuer": "urn:deputize:c1c5e7ef936e3764", "trigger": "signed"}');
INSERT INTO deputize_auth.audit_log VALUES (6, '2026-12-29 13:08:43.653+00', '{"time": "2026-12-29T13:08:43.653+00:00", "service": "orchestrator", "event": "task.asked", "subject": "clerk", "issuer": "urn:deputize:c1c5e7ef936e3764", "task": "6133e48a-8047-51a8-b9c6-8e05db54949a"}');
INSERT INTO deputize_auth.audit_log VALUES (7, '2026-12-29 13:08:43.663+00', '{"time": "2026-12-29T13:08:43.663+00:00", "service": "orchestrator", "event": "trigger.fired", "subject": "clerk", "issuer": "urn:deputize:c1c5e7ef936e3764", "trigger": "signed", "task": "6133e48a-8047-51a8-b9c6-8e05db54949a"}');
INSERT INTO deputize_auth.audit_log VALUES (8, '2026-12-29 13:08:43.709+00', '{"time": "2026-12-29T13:08:43.709+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:c1c5e7ef936e3764", "task": "3c4f0cfa-c364-48a6-b634-1407fd727ba2"}');
INSERT INTO deputize_auth.audit_log VALUES (9, '2026-12-29 13:08:43.721+00', '{"time": "2026-12-29T13:08:43.721+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:c1c5e7ef936e3764", "actors": ["orchestrator"], "task": "94e21dff-b75b-4e98-b1fa-573f6093788e"}');
INSERT INTO deputize_auth.audit_log VALUES (10, '2026-12-29 13:08:43.743+00', '{"time": "2026-12-29T13:08:43.743+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:c1c5e7ef936e3764", "actors": ["orchestrator"], "task": "6cf4e78f-9f5a-4009-8078-3d6a1cf13832"}');
INSERT INTO deputize_auth.audit_log VALUES (11, '2026-12-29 13:08:43.773+00', '{"time": "2026-12-29T13:08:43.773+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:c1c5e7ef936e3764", "task": "e3571f22-8816-4f42-925a-402be29da3a2"}');
INSERT INTO deputize_auth.audit_log VALUES (12, '2026-12-29 13:08:43.785+00', '{"time": "2026-12-29T13:08:43.785+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:c1c5e7ef936e3764", "actors": ["orchestrator"], "task": "7f587bfd-ecd9-48af-bd13-4620e20ce945"}');
INSERT INTO deputize_auth.audit_log VALUES (13, '2026-12-29 13:08:43.874+00', '{"time": "2026-12-29T13:08:43.874+00:00", "service": "orchestrator", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:c1c5e7ef936e3764", "task": "d2c83d0a-0b07-4fd3-a654-72a173040584"}');
INSERT INTO deputize_auth.audit_log VALUES (14, '2026-12-29 13:08:43.896+00', '{"time": "2026-12-29T13:08:43.896+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:c1c5e7ef936e3764", "actors": ["orchestrator"], "task": "e09209d4-0eca-44dd-ab5e-2f1d96d28757"}');
INSERT INTO deputize_auth.audit_log VALUES (15, '2026-12-29 13:08:43.927+00', '{"time": "2026-12-29T13:08:43.927+00:00", "service": "archivist", "event": "task.asked", "subject": "admin", "issuer": "urn:deputize:c1c5e7ef936e3764", "actors": ["orchestrator"], "task": "bd78b21f-7a35-4ec3-87d5-4096507e6175"}');
INSERT INTO deputize_auth.auth_version VALUES ('0001');
INSERT INTO deputize_auth.issuer_records VALUES (1, '\x7b0a2020226e6574776f726b223a202275726e3a6465707574697a653a63316335653765663933366533373634222c0a2020226b657973223a205b0a202020207b0a202020202020227075626c6963223a207b0a202020202020202022637276223a2022502d323536222c0a20202020202020202278223a2022674252725074584d66764d63616b467069773967734a51474365672d436b6363343362344a4235595f4373222c0a20202020202020202279223a20223135696b724939453445316b63686a37664877614d37616d482d64613358773130465541314f6a63796851222c0a202020202020202022757365223a2022736967222c0a202020202020202022616c67223a20224553323536222c0a2020202020202020226b7479223a20224543222c0a2020202020202020226b6964223a20226f627651547a486c356a76564d3332546b4b5234326d574d426162725557696843626a6877496836734630220a2020202020207d2c0a202020202020227365616c6564223a202230313432323839363533326339646231323663326136363033616437643132386462656332643935643030343231376631326232303366346264633535666662303762666266373230663462393639663433613135383135316365313462323539653863376333336636343839373034616234333238623638356664323066373462313134386433376361363036373834343930326638633338323763643162663562356538383266383937636236666537333935646561333031393833636630306332366365363661353436643466376439616535303134346233623734303336313937643663343164323461323666613330353838613330323033303832336663373939393036353863616234633264313133336135316363303266623166643535623330306266316266643763623939643832653762303664383834336164346537363762376238306633222c0a202020202020227374617465223a202263757272656e74222c0a2020202020202273696e6365223a2022323032362d31322d32395431333a30383a34315a220a202020207d2c0a202020207b0a202020202020227075626c6963223a207b0a202020202020202022637276223a2022502d323536222c0a20202020202020202278223a20224d5873792d733431716b4c423964435f7a316a36546a4b4d3170652d6e75325a6a585568656d64444b7545222c0a20202020202020202279223a202263782d70704232334636674b7475554a636a423432663662424a6c75687a49746b6b50507a304e41557667222c0a202020202020202022757365223a2022736967222c0a202020202020202022616c67223a20224553323536222c0a2020202020202020226b7479223a20224543222c0a2020202020202020226b6964223a202272716b68757847747a6a674832544450566b583638383656366d30334650743858646d695f644449787563220a2020202020207d2c0a202020202020227365616c6564223a202230313738333439333838663663303735613436323164393966313333393634626462306539336563346565616463653632376139316132663037366430353338653930633939373835303039356266333361336664383764353964626135363136303430646633363832636333333436613530393466616331633836353637613262393639356630373232626238366662663631303564306130356261343434643366306236353664386535653836363761663765623062316636386564383336666437303837353233636566323533653638303466376335616132356361366538316266633665393935396362393564366430343737323836656166613066643534616562643533363061366438653261363037363936393465646661303438383736326136643461383265353261643836653332623336376630313362643335616638396637313034366631222c0a202020202020227374617465223a20226e657874222c0a2020202020202273696e6365223a2022323032362d31322d32395431333a30383a34315a220a202020207d0a20205d2c0a202022616464726573736573223a207b0a2020202022687474703a2f2f6c6f63616c686f73743a3436333739223a2022687474703a2f2f3132372e302e302e313a3436333739220a20207d2c0a202022636c69656e7473223a207b7d2c0a2020227265766f6b6564223a207b7d2c0a2020226c696e6b73223a207b7d0a7d');
INSERT INTO deputize_orchestrator.agents VALUES ('archivist', '{"name":"archivist","url":"http://archivist.invalid/","card":{"name":"archivist","description":"Says which release did each part of its work.","supportedInterfaces":[{"url":"http://archivist.invalid/","protocolBinding":"JSONRPC","protocolVersion":"1.0"},{"url":"http://archivist.invalid","protocolBinding":"HTTP+JSON","protocolVersion":"1.0"},{"url":"http://archivist.invalid/","protocolBinding":"JSONRPC","protocolVersion":"0.3"},{"url":"http://archivist.invalid","protocolBinding":"HTTP+JSON","protocolVersion":"0.3"}],"version":"1.0.0","capabilities":{"streaming":true,"pushNotifications":true,"extensions":[{"uri":"urn:deputize:extension:repeats:v1","description":"A repeated message gives the task that it already started."}],"extendedAgentCard":true},"securitySchemes":{"bearer":{"httpAuthSecurityScheme":{"description":"Its operator gets a token with `deputize token --resource http://archivist.invalid`.","scheme":"Bearer","bearerFormat":"JWT"}}},"securityRequirements":[{"schemes":{"bearer":{"list":["tasks:run","tasks:read"]}}}],"defaultInputModes":["text/plain","application/json","*/*"],"defaultOutputModes":["text/plain","application/json"],"skills":[{"id":"archivist","name":"archivist","description":"Says which release did each part of its work.","tags":["archivist"]}],"signatures":[{"protected":"eyJhbGciOiJFUzI1NiIsImprdSI6Imh0dHA6Ly8xMjcuMC4wLjE6Mzg4NDUvLndlbGwta25vd24vY2FyZC1rZXlzLmpzb24iLCJraWQiOiIzQWE2VGN3MTd5VVhGcHpwa2xRNkI2Yk9FdGRyOFZEVk1La2Y2eFc0NzJzIiwidHlwIjoiSk9TRSJ9","signature":"xc6NLlzg5J_jrKKSmRjJ5hHPnZ6z-yCaClgmaoRfdFibsVNNMUw6nLrGtVYU5P0FItZo4BIrMNR9rZpCDAglfA"}]},"address":"http://archivist.invalid","card_url":"http://archivist.invalid/.well-known/agent-card.json","validators":{"If-None-Match":"\"573dc87efd81e580fd221b920ca0b0ed\"","If-Modified-Since":"Tue, 29 Dec 2026 13:08:40 GMT"},"auth":"network","pool":"archivist","own":true,"signature":"pinned","keys":[{"crv":"P-256","x":"ohCylD4ogXelbFpowHrhWD5qQgk1dfifk-9wC9UL3pk","y":"A-51hKzyQF5NUgod-jobeK9AQ0t8GFWAKftl6qKyGXY","use":"sig","alg":"ES256","kty":"EC","kid":"3Aa6Tcw17yUXFpzpklQ6B6bOEtdr8VDVMKkf6xW472s"}],"uses":{"agents":[],"skills":[]},"repairs":[],"warnings":[]}', '\x0167c7544561a6d2cbc6f5aee853116ea0035813aba0d45d9a660cae83a14d200ec6ac313b5dec553709ccd9f016b3e6', 1);
INSERT INTO deputize_orchestrator.agents_revision VALUES (1);
INSERT INTO deputize_orchestrator.application_versions VALUES ('ee20f812-369f-48cd-ba95-0055c79a083d', '1', 1798549722078, 1798549722078, 'deputize');
INSERT INTO deputize_orchestrator.approvals VALUES (1, '6133e48a-8047-51a8-b9c6-8e05db54949a', 'qcfdd963', '1cdc796e241c507feebb7195a2ddbdb1c3ea022d0f1fd02e40170320a894912a', 'managers', '{"id":"qcfdd963","text":"Approve step a?\narchivist: signed","kind":"approval","step":"a","approver":"managers","origin":"6133e48a-8047-51a8-b9c6-8e05db54949a/qcfdd963","offered":true}', 'urn:deputize:c1c5e7ef936e3764#clerk', 1798549723674, NULL, 1798549723674, NULL);
INSERT INTO deputize_orchestrator.chat_version VALUES ('0001');
INSERT INTO deputize_orchestrator.dbos_migrations VALUES (142);
INSERT INTO deputize_orchestrator.events VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', 1, NULL, false, 309, '\x0ab2020a2466636638333765642d643563622d343538622d626463652d623239656466356632383237122437626662626237612d623061612d343264342d616334362d3430623335363135656161381a1008011a0c08dbe1ced9061080dfa19f012ad1010a2466386339656539332d653065312d343937382d616662662d343335656531613830663563122437626662626237612d623061612d343264342d616334362d3430623335363135656161381a2466636638333765642d643563622d343538622d626463652d62323965646635663238323720012a020a002a5722552a530a510a04706c616e12492a470a450a057374657073123c323a0a382a360a130a05696e707574120a1a0866696e69736865640a140a056167656e74120b1a096172636869766973740a090a02696412031a0161');
INSERT INTO deputize_orchestrator.events VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', 2, 'started', false, 96, '\x1a5e0a2466636638333765642d643563622d343538622d626463652d623239656466356632383237122437626662626237612d623061612d343264342d616334362d3430623335363135656161381a1008021a0c08dbe1ced90610c090c1a401');
INSERT INTO deputize_orchestrator.events VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', 3, '1 plan', false, 365, '\x1aea020a2466636638333765642d643563622d343538622d626463652d623239656466356632383237122437626662626237612d623061612d343264342d616334362d3430623335363135656161381a9b0208021288020a2431313435666236302d333936342d343533392d616539642d363339363033366462303734122437626662626237612d623061612d343264342d616334362d3430623335363135656161381a2466636638333765642d643563622d343538622d626463652d62323965646635663238323720022a150a13506c616e3a20612028617263686976697374292a7b22792a770a750a0870726f677265737312692a670a110a046b696e6412091a07706c616e6e65640a520a057374657073124932470a452a430a130a05696e707574120a1a0866696e69736865640a140a056167656e74120b1a096172636869766973740a090a02696412031a01610a0b0a056e65656473120232001a0c08dbe1ced906108095fea401');
INSERT INTO deputize_orchestrator.events VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', 4, '1:a/1.0 running', false, 399, '\x1a8c030a2466636638333765642d643563622d343538622d626463652d623239656466356632383237122437626662626237612d623061612d343264342d616334362d3430623335363135656161381abd02080212aa020a2435623531666339352d613037372d346166392d623136612d656662316531613137613264122437626662626237612d623061612d343264342d616334362d3430623335363135656161381a2466636638333765642d643563622d343538622d626463652d62323965646635663238323720022a240a225b615d2072756e6e696e67206f6e206172636869766973743a2066696e69736865642a8d01228a012a87010a84010a0870726f677265737312782a760a0b0a047374657012031a01610a160a046b696e64120e1a0c737465705f6368616e6765640a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a140a0664657461696c120a1a0866696e69736865640a0f0a0261741209116b4dd636ecccda411a0c08dbe1ced90610809ef8a501');
INSERT INTO deputize_orchestrator.events VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', 5, '1:a output', true, 105, '\x22670a2466636638333765642d643563622d343538622d626463652d623239656466356632383237122437626662626237612d623061612d343264342d616334362d3430623335363135656161381a170a0161120161220f0a0d66696e6973686564207468656e2801');
INSERT INTO deputize_orchestrator.events VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', 6, '1:a completed', false, 559, '\x1aac040a2466636638333765642d643563622d343538622d626463652d623239656466356632383237122437626662626237612d623061612d343264342d616334362d3430623335363135656161381add03080212ca030a2430376664343139622d656638392d343330622d386537662d313363343864393764353564122437626662626237612d623061612d343264342d616334362d3430623335363135656161381a2466636638333765642d643563622d343538622d626463652d62323965646635663238323720022a2b0a295b615d20636f6d706c65746564206f6e206172636869766973743a2066696e6973686564207468656e2aa60222a3022aa0020a9d020a0870726f67726573731290022a8d020a0b0a047374657012031a01610a160a046b696e64120e1a0c737465705f6368616e6765640a140a057374617465120b1a09636f6d706c657465640a140a056167656e74120b1a096172636869766973740a190a0664657461696c120f1a0d66696e6973686564207468656e0a8d010a0575736167651283012a80010a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a180a0b6d6f64656c5f63616c6c7312091100000000000000000a110a04636f737412091100000000000000000a1a0a0d6361636865645f746f6b656e7312091100000000000000000a0f0a02617412091123d4db36ecccda411a0c08dbe1ced9061080a1f9ce01');
INSERT INTO deputize_orchestrator.events VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', 7, '1 answer', true, 115, '\x22710a2466636638333765642d643563622d343538622d626463652d623239656466356632383237122437626662626237612d623061612d343264342d616334362d3430623335363135656161381a210a06616e737765721206616e73776572220f0a0d66696e6973686564207468656e2801');
INSERT INTO deputize_orchestrator.events VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', 8, NULL, false, 96, '\x1a5e0a2466636638333765642d643563622d343538622d626463652d623239656466356632383237122437626662626237612d623061612d343264342d616334362d3430623335363135656161381a1008031a0c08dbe1ced90610c0a5b6cf01');
INSERT INTO deputize_orchestrator.events VALUES ('6133e48a-8047-51a8-b9c6-8e05db54949a', 1, NULL, false, 356, '\x0ae1020a2436313333653438612d383034372d353161382d623963362d386530356462353439343961122434323261336535342d346138612d346566652d613431342d3261656463626530613366391a1008011a0c08dbe1ced9061080edf8b5022a80020a2436313333653438612d383034372d353161382d623963362d386530356462353439343961122434323261336535342d346138612d346566652d613431342d3261656463626530613366391a2436313333653438612d383034372d353161382d623963362d38653035646235343934396120012a040a027b7d2a6d226b2a690a670a04706c616e125f2a5d0a5b0a057374657073125232500a4e2a4c0a110a05696e70757412081a067369676e65640a140a056167656e74120b1a096172636869766973740a090a02696412031a01610a160a08617070726f766572120a1a086d616e616765727332150a130a077472696767657212081a067369676e6564');
INSERT INTO deputize_orchestrator.events VALUES ('6133e48a-8047-51a8-b9c6-8e05db54949a', 2, 'started', false, 96, '\x1a5e0a2436313333653438612d383034372d353161382d623963362d386530356462353439343961122434323261336535342d346138612d346566652d613431342d3261656463626530613366391a1008021a0c08dbe1ced90610c083aab802');
INSERT INTO deputize_orchestrator.events VALUES ('6133e48a-8047-51a8-b9c6-8e05db54949a', 3, '1 plan', false, 363, '\x1ae8020a2436313333653438612d383034372d353161382d623963362d386530356462353439343961122434323261336535342d346138612d346566652d613431342d3261656463626530613366391a990208021286020a2464393332633530352d333330392d343736362d626461312d343039326439653334626461122434323261336535342d346138612d346566652d613431342d3261656463626530613366391a2436313333653438612d383034372d353161382d623963362d38653035646235343934396120022a150a13506c616e3a20612028617263686976697374292a7922772a750a730a0870726f677265737312672a650a110a046b696e6412091a07706c616e6e65640a500a057374657073124732450a432a410a110a05696e70757412081a067369676e65640a140a056167656e74120b1a096172636869766973740a090a02696412031a01610a0b0a056e65656473120232001a0c08dbe1ced906108088e7b802');
INSERT INTO deputize_orchestrator.events VALUES ('6133e48a-8047-51a8-b9c6-8e05db54949a', 4, 'asked qcfdd963', false, 605, '\x1ada040a2436313333653438612d383034372d353161382d623963362d386530356462353439343961122434323261336535342d346138612d346566652d613431342d3261656463626530613366391a8b04080212f8030a2463396237633835332d373930662d346236312d383063302d373437333135613165653730122434323261336535342d346138612d346566652d613431342d3261656463626530613366391a2436313333653438612d383034372d353161382d623963362d38653035646235343934396120022a3a0a385b615d205175657374696f6e2071636664643936333a20417070726f7665207374657020613f0a6172636869766973743a207369676e65642ac50222c2022abf020abc020a0870726f677265737312af022aac020a0b0a047374657012031a01610a0f0a046b696e6412071a0561736b65640a8b020a087175657374696f6e12fe012afb010a120a046b696e64120a1a08617070726f76616c0a390a066f726967696e122f1a2d36313333653438612d383034372d353161382d623963362d3865303564623534393439612f71636664643936330a370a0464617461122f322d0a2b2a290a110a05696e70757412081a067369676e65640a140a056167656e74120b1a096172636869766973740a2b0a047465787412231a21417070726f7665207374657020613f0a6172636869766973743a207369676e65640a160a08617070726f766572120a1a086d616e61676572730a0d0a076f666665726564120220010a0b0a047374657012031a01610a100a026964120a1a0871636664643936331a0c08dbe1ced906108088e7b802');
INSERT INTO deputize_orchestrator.events VALUES ('6133e48a-8047-51a8-b9c6-8e05db54949a', 5, '1:a approve waiting', false, 429, '\x1aaa030a2436313333653438612d383034372d353161382d623963362d386530356462353439343961122434323261336535342d346138612d346566652d613431342d3261656463626530613366391adb02080212c8020a2463623634346639302d343031332d346534352d623266652d646566386631363434316561122434323261336535342d346138612d346566652d613431342d3261656463626530613366391a2436313333653438612d383034372d353161382d623963362d38653035646235343934396120022a300a2e5b615d2077616974696e673a20417070726f7665207374657020613f206172636869766973743a207369676e65642a9f01229c012a99010a96010a0870726f67726573731289012a86010a0b0a047374657012031a01610a160a046b696e64120e1a0c737465705f6368616e6765640a120a05737461746512091a0777616974696e670a0b0a056167656e7412021a000a2d0a0664657461696c12231a21417070726f7665207374657020613f0a6172636869766973743a207369676e65640a0f0a026174120911be08ea36ecccda411a0c08dbe1ced906108088e7b802');
INSERT INTO deputize_orchestrator.events VALUES ('6133e48a-8047-51a8-b9c6-8e05db54949a', 6, NULL, false, 687, '\x1aac050a2436313333653438612d383034372d353161382d623963362d386530356462353439343961122434323261336535342d346138612d346566652d613431342d3261656463626530613366391aca03080612b7030a2438313434363864372d393732382d343262372d616466662d383965626161353237343930122434323261336535342d346138612d346566652d613431342d3261656463626530613366391a2436313333653438612d383034372d353161382d623963362d38653035646235343934396120022a230a21417070726f7665207374657020613f0a6172636869766973743a207369676e65642a9b022298022a95020a92020a097175657374696f6e731284023281020afe012afb010a120a046b696e64120a1a08617070726f76616c0a390a066f726967696e122f1a2d36313333653438612d383034372d353161382d623963362d3865303564623534393439612f71636664643936330a370a0464617461122f322d0a2b2a290a110a05696e70757412081a067369676e65640a140a056167656e74120b1a096172636869766973740a2b0a047465787412231a21417070726f7665207374657020613f0a6172636869766973743a207369676e65640a160a08617070726f766572120a1a086d616e61676572730a0d0a076f666665726564120220010a0b0a047374657012031a01610a100a026964120a1a0871636664643936331a0c08dbe1ced90610c093cbc7022290010a8d010a0575736167651283012a80010a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a180a0b6d6f64656c5f63616c6c7312091100000000000000000a110a04636f737412091100000000000000000a1a0a0d6361636865645f746f6b656e731209110000000000000000');
INSERT INTO deputize_orchestrator.events VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 1, NULL, false, 485, '\x0ae2030a2433633466306366612d633336342d343861362d623633342d313430376664373237626132122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a1008011a0c08dbe1ced9061080e9d2d0022a81030a2436393733396335652d343632382d346134342d383436652d393862326637616166616161122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a2433633466306366612d633336342d343861362d623633342d31343037666437323762613220012a020a002a86022283022a80020afd010a04706c616e12f4012af1010aee010a05737465707312e40132e1010a342a320a0f0a05696e70757412061a046b6570740a140a056167656e74120b1a096172636869766973740a090a02696412031a01610a482a460a110a05696e70757412081a066661696c65640a140a056167656e74120b1a096172636869766973740a090a02696412031a01620a100a056e65656473120732050a031a01610a5f2a5d0a3a0a05696e70757412311a2f7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20726574726965640a140a056167656e74120b1a096172636869766973740a090a02696412031a0163');
INSERT INTO deputize_orchestrator.events VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 2, 'started', false, 96, '\x1a5e0a2433633466306366612d633336342d343861362d623633342d313430376664373237626132122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a1008021a0c08dbe1ced9061080fbc6d202');
INSERT INTO deputize_orchestrator.events VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 3, '1 plan', false, 594, '\x1acf040a2433633466306366612d633336342d343861362d623633342d313430376664373237626132122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a8004080212ed030a2435346534353864322d663037642d346263302d613662342d346532383932376665363361122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a2433633466306366612d633336342d343861362d623633342d31343037666437323762613220022a330a31506c616e3a20612028617263686976697374292c20622028617263686976697374292c20632028617263686976697374292ac10222be022abb020ab8020a0870726f677265737312ab022aa8020a110a046b696e6412091a07706c616e6e65640a92020a0573746570731288023285020a412a3f0a0f0a05696e70757412061a046b6570740a140a056167656e74120b1a096172636869766973740a090a02696412031a01610a0b0a056e65656473120232000a482a460a110a05696e70757412081a066661696c65640a140a056167656e74120b1a096172636869766973740a090a02696412031a01620a100a056e65656473120732050a031a01610a762a740a3a0a05696e70757412311a2f7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20726574726965640a140a056167656e74120b1a096172636869766973740a090a02696412031a01630a150a056e65656473120c320a0a031a01610a031a01621a0c08dbe1ced90610c0ff83d302');
INSERT INTO deputize_orchestrator.events VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 4, '1:a/1.0 running', false, 391, '\x1a84030a2433633466306366612d633336342d343861362d623633342d313430376664373237626132122464646162386334352d353063392d346331382d393435352d3833393263313632653963631ab502080212a2020a2431303239666561312d303364372d343831392d393432392d346539623934653935313161122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a2433633466306366612d633336342d343861362d623633342d31343037666437323762613220022a200a1e5b615d2072756e6e696e67206f6e206172636869766973743a206b6570742a89012286012a83010a80010a0870726f677265737312742a720a0b0a047374657012031a01610a160a046b696e64120e1a0c737465705f6368616e6765640a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a100a0664657461696c12061a046b6570740a0f0a0261741209118191ed36ecccda411a0c08dbe1ced906108084c1d302');
INSERT INTO deputize_orchestrator.events VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 5, '1:a output', true, 101, '\x22630a2433633466306366612d633336342d343861362d623633342d313430376664373237626132122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a130a0161120161220b0a096b657074207468656e2801');
INSERT INTO deputize_orchestrator.events VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 6, '1:a completed', false, 551, '\x1aa4040a2433633466306366612d633336342d343861362d623633342d313430376664373237626132122464646162386334352d353063392d346331382d393435352d3833393263313632653963631ad503080212c2030a2461306664343832322d646438352d346666322d613335642d326135633566366666663632122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a2433633466306366612d633336342d343861362d623633342d31343037666437323762613220022a270a255b615d20636f6d706c65746564206f6e206172636869766973743a206b657074207468656e2aa202229f022a9c020a99020a0870726f6772657373128c022a89020a0b0a047374657012031a01610a160a046b696e64120e1a0c737465705f6368616e6765640a140a057374617465120b1a09636f6d706c657465640a140a056167656e74120b1a096172636869766973740a150a0664657461696c120b1a096b657074207468656e0a8d010a0575736167651283012a80010a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a180a0b6d6f64656c5f63616c6c7312091100000000000000000a110a04636f737412091100000000000000000a1a0a0d6361636865645f746f6b656e7312091100000000000000000a0f0a026174120911fdcfee36ecccda411a0c08dbe1ced90610c0d9c8dc02');
INSERT INTO deputize_orchestrator.events VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 7, '1:b/1.0 running', false, 395, '\x1a88030a2433633466306366612d633336342d343861362d623633342d313430376664373237626132122464646162386334352d353063392d346331382d393435352d3833393263313632653963631ab902080212a6020a2436306137366565632d386639322d343530392d623862382d623833353034626434343634122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a2433633466306366612d633336342d343861362d623633342d31343037666437323762613220022a220a205b625d2072756e6e696e67206f6e206172636869766973743a206661696c65642a8b012288012a85010a82010a0870726f677265737312762a740a0b0a047374657012031a01620a160a046b696e64120e1a0c737465705f6368616e6765640a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a120a0664657461696c12081a066661696c65640a0f0a02617412091100dbee36ecccda411a0c08dbe1ced9061080de85dd02');
INSERT INTO deputize_orchestrator.events VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 8, '1:b failed', false, 372, '\x1af1020a2433633466306366612d633336342d343861362d623633342d313430376664373237626132122464646162386334352d353063392d346331382d393435352d3833393263313632653963631aa2020802128f020a2466336536316564622d386439382d343161382d383933362d356365396266326338353761122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a2433633466306366612d633336342d343861362d623633342d31343037666437323762613220022a160a145b625d206661696c65643a204e6f74207965742e2a8001227e2a7c0a7a0a0870726f6772657373126e2a6c0a0b0a047374657012031a01620a160a046b696e64120e1a0c737465705f6368616e6765640a110a05737461746512081a066661696c65640a0b0a056167656e7412021a000a140a0664657461696c120a1a084e6f74207965742e0a0f0a026174120911e06ff036ecccda411a0c08dbe1ced9061080cabee802');
INSERT INTO deputize_orchestrator.events VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 9, '1:c skipped', false, 403, '\x1a90030a2433633466306366612d633336342d343861362d623633342d313430376664373237626132122464646162386334352d353063392d346331382d393435352d3833393263313632653963631ac102080212ae020a2433613432383736352d633862332d346238342d623066372d353631636333353634383933122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a2433633466306366612d633336342d343861362d623633342d31343037666437323762613220022a240a225b635d20736b69707065643a2057686174206974206e65656473206661696c65642e2a9101228e012a8b010a88010a0870726f6772657373127c2a7a0a0b0a047374657012031a01630a160a046b696e64120e1a0c737465705f6368616e6765640a120a05737461746512091a07736b69707065640a0b0a056167656e7412021a000a210a0664657461696c12171a1557686174206974206e65656473206661696c65642e0a0f0a0261741209115472f036ecccda411a0c08dbe1ced90610c0cefbe802');
INSERT INTO deputize_orchestrator.events VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 10, NULL, false, 244, '\x1af1010a2433633466306366612d633336342d343861362d623633342d313430376664373237626132122464646162386334352d353063392d346331382d393435352d3833393263313632653963631aa2010804128f010a2439623737376233352d363633332d343735372d613239612d326362653364333461636463122464646162386334352d353063392d346331382d393435352d3833393263313632653963631a2433633466306366612d633336342d343861362d623633342d31343037666437323762613220022a190a17537465702062206661696c65643a204e6f74207965742e1a0c08dbe1ced90610c0cefbe802');
INSERT INTO deputize_orchestrator.events VALUES ('e3571f22-8816-4f42-925a-402be29da3a2', 1, NULL, false, 306, '\x0aaf020a2465333537316632322d383831362d346634322d393235612d343032626532396461336132122466373663636631642d366633652d343261392d626334392d6438393533333831353638341a1008011a0c08dbe1ced90610c08dd2ef022ace010a2433666363376130642d393166352d346132382d396336332d336430316431333635343930122466373663636631642d366633652d343261392d626334392d6438393533333831353638341a2465333537316632322d383831362d346634322d393235612d34303262653239646133613220012a020a002a5422522a500a4e0a04706c616e12462a440a420a057374657073123932370a352a330a100a05696e70757412071a0561736b65640a140a056167656e74120b1a096172636869766973740a090a02696412031a0161');
INSERT INTO deputize_orchestrator.events VALUES ('e3571f22-8816-4f42-925a-402be29da3a2', 2, 'started', false, 96, '\x1a5e0a2465333537316632322d383831362d346634322d393235612d343032626532396461336132122466373663636631642d366633652d343261392d626334392d6438393533333831353638341a1008021a0c08dbe1ced90610c09fc6f102');
INSERT INTO deputize_orchestrator.events VALUES ('e3571f22-8816-4f42-925a-402be29da3a2', 3, '1 plan', false, 362, '\x1ae7020a2465333537316632322d383831362d346634322d393235612d343032626532396461336132122466373663636631642d366633652d343261392d626334392d6438393533333831353638341a980208021285020a2434336162306637392d313533362d346432302d383564612d653061366139633633616561122466373663636631642d366633652d343261392d626334392d6438393533333831353638341a2465333537316632322d383831362d346634322d393235612d34303262653239646133613220022a150a13506c616e3a20612028617263686976697374292a7822762a740a720a0870726f677265737312662a640a110a046b696e6412091a07706c616e6e65640a4f0a057374657073124632440a422a400a100a05696e70757412071a0561736b65640a140a056167656e74120b1a096172636869766973740a090a02696412031a01610a0b0a056e65656473120232001a0c08dbe1ced9061080a483f202');
INSERT INTO deputize_orchestrator.events VALUES ('e3571f22-8816-4f42-925a-402be29da3a2', 4, '1:a/1.0 running', false, 393, '\x1a86030a2465333537316632322d383831362d346634322d393235612d343032626532396461336132122466373663636631642d366633652d343261392d626334392d6438393533333831353638341ab702080212a4020a2438396330636437622d373139652d346638622d613962312d393335363038636236326430122466373663636631642d366633652d343261392d626334392d6438393533333831353638341a2465333537316632322d383831362d346634322d393235612d34303262653239646133613220022a210a1f5b615d2072756e6e696e67206f6e206172636869766973743a2061736b65642a8a012287012a84010a81010a0870726f677265737312752a730a0b0a047374657012031a01610a160a046b696e64120e1a0c737465705f6368616e6765640a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a110a0664657461696c12071a0561736b65640a0f0a02617412091116b8f136ecccda411a0c08dbe1ced9061080a483f202');
INSERT INTO deputize_orchestrator.events VALUES ('e3571f22-8816-4f42-925a-402be29da3a2', 5, 'asked q2946e3d', false, 405, '\x1a92030a2465333537316632322d383831362d346634322d393235612d343032626532396461336132122466373663636631642d366633652d343261392d626334392d6438393533333831353638341ac302080212b0020a2433383035656433332d633032622d343866332d386265312d323466646331393961613061122466373663636631642d366633652d343261392d626334392d6438393533333831353638341a2465333537316632322d383831362d346634322d393235612d34303262653239646133613220022a210a1f5b615d205175657374696f6e2071323934366533643a20416e64206e6f773f2a96012293012a90010a8d010a0870726f67726573731280012a7e0a0b0a047374657012031a01610a0f0a046b696e6412071a0561736b65640a5e0a087175657374696f6e12522a500a0b0a047374657012031a01610a0f0a046b696e6412071a05696e7075740a0a0a0464617461120232000a100a026964120a1a0871323934366533640a120a0474657874120a1a08416e64206e6f773f1a0c08dbe1ced906108085ef8903');
INSERT INTO deputize_orchestrator.events VALUES ('e3571f22-8816-4f42-925a-402be29da3a2', 6, '1:a/1.0 waiting', false, 399, '\x1a8c030a2465333537316632322d383831362d346634322d393235612d343032626532396461336132122466373663636631642d366633652d343261392d626334392d6438393533333831353638341abd02080212aa020a2463306565306166312d323464302d343037642d383238652d393035666330346339306631122466373663636631642d366633652d343261392d626334392d6438393533333831353638341a2465333537316632322d383831362d346634322d393235612d34303262653239646133613220022a240a225b615d2077616974696e67206f6e206172636869766973743a20416e64206e6f773f2a8d01228a012a87010a84010a0870726f677265737312782a760a0b0a047374657012031a01610a160a046b696e64120e1a0c737465705f6368616e6765640a120a05737461746512091a0777616974696e670a140a056167656e74120b1a096172636869766973740a140a0664657461696c120a1a08416e64206e6f773f0a0f0a026174120911e5ecf436ecccda411a0c08dbe1ced90610c089ac8a03');
INSERT INTO deputize_orchestrator.events VALUES ('e3571f22-8816-4f42-925a-402be29da3a2', 7, NULL, false, 483, '\x1ae0030a2465333537316632322d383831362d346634322d393235612d343032626532396461336132122466373663636631642d366633652d343261392d626334392d6438393533333831353638341afe01080612eb010a2432623938373335652d666262352d343766372d383564362d323239646430373832383561122466373663636631642d366633652d343261392d626334392d6438393533333831353638341a2465333537316632322d383831362d346634322d393235612d34303262653239646133613220022a0a0a08416e64206e6f773f2a6922672a650a630a097175657374696f6e73125632540a522a500a0b0a047374657012031a01610a0f0a046b696e6412071a05696e7075740a0a0a0464617461120232000a100a026964120a1a0871323934366533640a120a0474657874120a1a08416e64206e6f773f1a0c08dbe1ced9061080959099032290010a8d010a0575736167651283012a80010a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a180a0b6d6f64656c5f63616c6c7312091100000000000000000a110a04636f737412091100000000000000000a1a0a0d6361636865645f746f6b656e731209110000000000000000');
INSERT INTO deputize_orchestrator.events VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 1, NULL, false, 482, '\x0adf030a2464326338336430612d306230372d346664332d613635342d373261313733303430353834122461653831363263372d633031372d343839322d393434652d6437303661323930666531371a1008011a0c08dbe1ced90610c0cfa99f032afe020a2439663064383133642d306639612d346664342d393663612d373833383235633536366232122461653831363263372d633031372d343839322d393434652d6437303661323930666531371a2464326338336430612d306230372d346664332d613635342d37326131373330343035383420012a020a002a83022280022afd010afa010a04706c616e12f1012aee010aeb010a05737465707312e10132de010a342a320a0f0a05696e70757412061a04646f6e650a140a056167656e74120b1a096172636869766973740a090a02696412031a01610a472a450a100a05696e70757412071a05626567756e0a140a056167656e74120b1a096172636869766973740a090a02696412031a01620a100a056e65656473120732050a031a01610a5d2a5b0a380a05696e707574122f1a2d7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20656e6465640a140a056167656e74120b1a096172636869766973740a090a02696412031a0163');
INSERT INTO deputize_orchestrator.events VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 2, 'started', false, 96, '\x1a5e0a2464326338336430612d306230372d346664332d613635342d373261313733303430353834122461653831363263372d633031372d343839322d393434652d6437303661323930666531371a1008021a0c08dbe1ced90610c0f391a303');
INSERT INTO deputize_orchestrator.events VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 3, '1 plan', false, 591, '\x1acc040a2464326338336430612d306230372d346664332d613635342d373261313733303430353834122461653831363263372d633031372d343839322d393434652d6437303661323930666531371afd03080212ea030a2462663432646130612d316434622d343065332d626635372d336231373863346130376562122461653831363263372d633031372d343839322d393434652d6437303661323930666531371a2464326338336430612d306230372d346664332d613635342d37326131373330343035383420022a330a31506c616e3a20612028617263686976697374292c20622028617263686976697374292c20632028617263686976697374292abe0222bb022ab8020ab5020a0870726f677265737312a8022aa5020a110a046b696e6412091a07706c616e6e65640a8f020a0573746570731285023282020a412a3f0a0f0a05696e70757412061a04646f6e650a140a056167656e74120b1a096172636869766973740a090a02696412031a01610a0b0a056e65656473120232000a472a450a100a05696e70757412071a05626567756e0a140a056167656e74120b1a096172636869766973740a090a02696412031a01620a100a056e65656473120732050a031a01610a742a720a380a05696e707574122f1a2d7b7b2073746570732e612e74657874207d7d3b207b7b2073746570732e622e74657874207d7d3b20656e6465640a140a056167656e74120b1a096172636869766973740a090a02696412031a01630a150a056e65656473120c320a0a031a01610a031a01621a0c08dbe1ced9061080f8cea303');
INSERT INTO deputize_orchestrator.events VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 4, '1:a/1.0 running', false, 391, '\x1a84030a2464326338336430612d306230372d346664332d613635342d373261313733303430353834122461653831363263372d633031372d343839322d393434652d6437303661323930666531371ab502080212a2020a2439333866323430342d303661302d346563632d383732332d613034633431613332643364122461653831363263372d633031372d343839322d393434652d6437303661323930666531371a2464326338336430612d306230372d346664332d613635342d37326131373330343035383420022a200a1e5b615d2072756e6e696e67206f6e206172636869766973743a20646f6e652a89012286012a83010a80010a0870726f677265737312742a720a0b0a047374657012031a01610a160a046b696e64120e1a0c737465705f6368616e6765640a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a100a0664657461696c12061a04646f6e650a0f0a026174120911535df836ecccda411a0c08dbe1ced9061080f8cea303');
INSERT INTO deputize_orchestrator.events VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 5, '1:a output', true, 101, '\x22630a2464326338336430612d306230372d346664332d613635342d373261313733303430353834122461653831363263372d633031372d343839322d393434652d6437303661323930666531371a130a0161120161220b0a09646f6e65207468656e2801');
INSERT INTO deputize_orchestrator.events VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 6, '1:a completed', false, 551, '\x1aa4040a2464326338336430612d306230372d346664332d613635342d373261313733303430353834122461653831363263372d633031372d343839322d393434652d6437303661323930666531371ad503080212c2030a2437356336613234362d333337332d343034322d626462632d353532356664303839386662122461653831363263372d633031372d343839322d393434652d6437303661323930666531371a2464326338336430612d306230372d346664332d613635342d37326131373330343035383420022a270a255b615d20636f6d706c65746564206f6e206172636869766973743a20646f6e65207468656e2aa202229f022a9c020a99020a0870726f6772657373128c022a89020a0b0a047374657012031a01610a160a046b696e64120e1a0c737465705f6368616e6765640a140a057374617465120b1a09636f6d706c657465640a140a056167656e74120b1a096172636869766973740a150a0664657461696c120b1a09646f6e65207468656e0a8d010a0575736167651283012a80010a1a0a0d6f75747075745f746f6b656e7312091100000000000000000a190a0c696e7075745f746f6b656e7312091100000000000000000a180a0b6d6f64656c5f63616c6c7312091100000000000000000a110a04636f737412091100000000000000000a1a0a0d6361636865645f746f6b656e7312091100000000000000000a0f0a026174120911031ffa36ecccda411a0c08dbe1ced9061080f6fbb003');
INSERT INTO deputize_orchestrator.events VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 7, '1:b/1.0 running', false, 393, '\x1a86030a2464326338336430612d306230372d346664332d613635342d373261313733303430353834122461653831363263372d633031372d343839322d393434652d6437303661323930666531371ab702080212a4020a2463353964376337662d643232392d343039372d613063392d356531386165393861363565122461653831363263372d633031372d343839322d393434652d6437303661323930666531371a2464326338336430612d306230372d346664332d613635342d37326131373330343035383420022a210a1f5b625d2072756e6e696e67206f6e206172636869766973743a20626567756e2a8a012287012a84010a81010a0870726f677265737312752a730a0b0a047374657012031a01620a160a046b696e64120e1a0c737465705f6368616e6765640a120a05737461746512091a0772756e6e696e670a140a056167656e74120b1a096172636869766973740a110a0664657461696c12071a05626567756e0a0f0a0261741209114f2bfa36ecccda411a0c08dbe1ced9061080f6fbb003');
INSERT INTO deputize_orchestrator.events VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 8, '1:b/1 f469ecac7304ccb1', false, 308, '\x1ab1020a2464326338336430612d306230372d346664332d613635342d373261313733303430353834122461653831363263372d633031372d343839322d393434652d6437303661323930666531371ae201080212cf010a2465373832333132322d373661662d343765352d623564372d353733623936336461663736122461653831363263372d633031372d343839322d393434652d6437303661323930666531371a2464326338336430612d306230372d346664332d613635342d37326131373330343035383420022a100a0e5b625d204c696e676572696e672e2a4722452a430a410a0870726f677265737312352a330a0b0a047374657012031a01620a0e0a046b696e6412061a046e6f74650a140a0474657874120c1a0a4c696e676572696e672e1a0c08dbe1ced90610c0aec2c403');
INSERT INTO deputize_orchestrator.history_version VALUES ('0001');
INSERT INTO deputize_orchestrator.log_version VALUES ('0006');
INSERT INTO deputize_orchestrator.messages VALUES ('23b61371e8ba9a251a16dcd2620de5b7ede3538df48dee42e0f8f3ee6dd5d7c8', 'fcf837ed-d5cb-458b-bdce-b29edf5f2827', 1, '\x1a00', '', '[]');
INSERT INTO deputize_orchestrator.messages VALUES ('8e163cfcdb0b5b3d9e2e016bcb5740f0f6304674414576342bc3b2c63c1dd8c2', '6133e48a-8047-51a8-b9c6-8e05db54949a', 1, '\x', '', '[]');
INSERT INTO deputize_orchestrator.messages VALUES ('d6082425fb0253742453420df14e842aa568389972c513a3e388baa3f3d8d3d9', '3c4f0cfa-c364-48a6-b634-1407fd727ba2', 1, '\x1a00', '', '[]');
INSERT INTO deputize_orchestrator.messages VALUES ('a218e483c87c829ba7173e621e4021643220341f0958aa28d9908f9b124ee3d3', 'e3571f22-8816-4f42-925a-402be29da3a2', 1, '\x1a00', '', '[]');
INSERT INTO deputize_orchestrator.messages VALUES ('535f6b4e5c73ca30183251f1aa221267dcb76d2ca250fcd5efeb810dfe99551e', 'd2c83d0a-0b07-4fd3-a654-72a173040584', 1, '\x1a022001', '', '[]');
INSERT INTO deputize_orchestrator.queues VALUES ('705edf1c-60ab-4f47-80b9-427af9f92f71', 'turns', NULL, NULL, NULL, NULL, true, false, 1, 1798549722118, 1798549722117, 'deputize', NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.registry_version VALUES ('0001');
INSERT INTO deputize_orchestrator.replicas VALUES ('deputize-873bd7e4f7ca49fd', '2026-12-29 13:08:44.893066+00', 1);
INSERT INTO deputize_orchestrator.results VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', 1, '{"Round:1":{},"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"a4ea8137-98ab-50a0-bd92-c45d490365eb","step_call":"1:a","signature":"f8503af801c9d464697a0f3f3162db9a","registration":1}}');
INSERT INTO deputize_orchestrator.results VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', 2, '{"Begun:1:a/1.0":{"task_id":"253add5e-3a4b-4134-8c7a-30face7f79d7","context_id":"30a6eff3-5cea-42d4-8374-7bbc2e9f3ba4"},"RemoteContext:archivist":{"agent":"archivist","url":"http://archivist.invalid/","id":"30a6eff3-5cea-42d4-8374-7bbc2e9f3ba4"}}');
INSERT INTO deputize_orchestrator.results VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', 3, '{"Ended:1:a/1.0":{"state":"completed","parts":"Ig8KDWZpbmlzaGVkIHRoZW4="}}');
INSERT INTO deputize_orchestrator.results VALUES ('6133e48a-8047-51a8-b9c6-8e05db54949a', 1, '{"Round:1":{}}');
INSERT INTO deputize_orchestrator.results VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 1, '{"Round:1":{},"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"d6c940a0-f0da-5687-b8b7-4a51ec4f4d33","step_call":"1:a","signature":"1e3726708a91937da971402516a69f2b","registration":1}}');
INSERT INTO deputize_orchestrator.results VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 2, '{"Begun:1:a/1.0":{"task_id":"94e21dff-b75b-4e98-b1fa-573f6093788e","context_id":"558de59a-07f7-4684-8d27-063d6c2045b5"},"Ended:1:a/1.0":{"state":"completed","parts":"IgsKCWtlcHQgdGhlbg=="},"Sent:1:b/1.0":{"attempt":"1:b/1","agent":"archivist","message_id":"58197e34-3bd9-5824-bb18-f234bea3267e","step_call":"1:b","signature":"b291bd8890c2f46d8a1624922e8fbb65","registration":1}}');
INSERT INTO deputize_orchestrator.results VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 3, '{"Begun:1:b/1.0":{"task_id":"6cf4e78f-9f5a-4009-8078-3d6a1cf13832","context_id":"7165ee0f-3bb9-4901-9752-e9e579aa8dca"},"Ended:1:b/1.0":{"state":"failed","reason":"Not yet.","reported":true},"GaveUp:1:b":{"reason":"Not yet.","final":false}}');
INSERT INTO deputize_orchestrator.results VALUES ('e3571f22-8816-4f42-925a-402be29da3a2', 1, '{"Round:1":{},"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"6c35efc5-2729-5849-8854-23877f49681b","step_call":"1:a","signature":"8fd85af42971209d3e15a226691946b1","registration":1}}');
INSERT INTO deputize_orchestrator.results VALUES ('e3571f22-8816-4f42-925a-402be29da3a2', 2, '{"Begun:1:a/1.0":{"task_id":"7f587bfd-ecd9-48af-bd13-4620e20ce945","context_id":"4ece1271-163f-4106-a9e6-c2806cdc23b2"},"RemoteContext:archivist":{"agent":"archivist","url":"http://archivist.invalid/","id":"4ece1271-163f-4106-a9e6-c2806cdc23b2"}}');
INSERT INTO deputize_orchestrator.results VALUES ('e3571f22-8816-4f42-925a-402be29da3a2', 3, '{"Ended:1:a/1.0":{"state":"waiting","parts":"IgoKCEFuZCBub3c/IlwiWipYClYKCXF1ZXN0aW9ucxJJMkcKRSpDCgoKBGRhdGESAjIAChAKAmlkEgoaCHFlMTNiODJjCg8KBGtpbmQSBxoFaW5wdXQKEgoEdGV4dBIKGghBbmQgbm93Pw==","task_id":"7f587bfd-ecd9-48af-bd13-4620e20ce945","context_id":"4ece1271-163f-4106-a9e6-c2806cdc23b2","loose":true}}');
INSERT INTO deputize_orchestrator.results VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 1, '{"Round:1":{},"Sent:1:a/1.0":{"attempt":"1:a/1","agent":"archivist","message_id":"23279a13-e3a8-533c-aa3a-59a46f082b5f","step_call":"1:a","signature":"41a2e52ae1bd922d8109e00d1cb07477","registration":1}}');
INSERT INTO deputize_orchestrator.results VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 2, '{"Begun:1:a/1.0":{"task_id":"e09209d4-0eca-44dd-ab5e-2f1d96d28757","context_id":"034c5f83-fd40-4a25-b7e8-a8dbc494cf09"},"Ended:1:a/1.0":{"state":"completed","parts":"IgsKCWRvbmUgdGhlbg=="},"Sent:1:b/1.0":{"attempt":"1:b/1","agent":"archivist","message_id":"5fbb76c5-206c-5f34-9d67-39ea9016fbaa","step_call":"1:b","signature":"aa5915a167198c57a452c50596bba196","registration":1}}');
INSERT INTO deputize_orchestrator.results VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 3, '{"Begun:1:b/1.0":{"task_id":"bd78b21f-7a35-4ec3-87d5-4096507e6175","context_id":"0e708f41-cee4-43df-b137-3f368765b6b8"}}');
INSERT INTO deputize_orchestrator.storage_version VALUES ('0001');
INSERT INTO deputize_orchestrator.tallies VALUES ('urn:deputize:c1c5e7ef936e3764#admin', 3, 59, 1);
INSERT INTO deputize_orchestrator.tallies VALUES ('urn:deputize:c1c5e7ef936e3764#admin', 4, 59, 1);
INSERT INTO deputize_orchestrator.tasks VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827', '7bfbbb7a-b0aa-42d4-ac46-40b35615eaa8', 'urn:deputize:c1c5e7ef936e3764#admin', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"admin","scopes":["tasks:run","tasks:read","tasks:operate","agents:write","admin"],"agents":null,"actors":[],"roles":[],"granted":[]}', 3, 1798549723334, 1798549723435, 0, 8, 1, false, 1, 1, 0, '[]', false, false, '', 3905644702712819005, false, NULL);
INSERT INTO deputize_orchestrator.tasks VALUES ('6133e48a-8047-51a8-b9c6-8e05db54949a', '422a3e54-4a8a-4efe-a414-2aedcbe0a3f9', 'urn:deputize:c1c5e7ef936e3764#clerk', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"clerk","scopes":["tasks:run","tasks:read"],"agents":null,"actors":[],"roles":[],"granted":[]}', 6, 1798549723650, 1798549723687, 0, 6, 1, false, 1, 1, 1, '[{"id":"qcfdd963","text":"Approve step a?\narchivist: signed","kind":"approval","step":"a","data":[{"agent":"archivist","input":"signed"}],"approver":"managers","origin":"6133e48a-8047-51a8-b9c6-8e05db54949a/qcfdd963","offered":true}]', false, false, '', 3714940099353641332, false, NULL);
INSERT INTO deputize_orchestrator.tasks VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2', 'ddab8c45-50c9-4c18-9455-8392c162e9cc', 'urn:deputize:c1c5e7ef936e3764#admin', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"admin","scopes":["tasks:run","tasks:read","tasks:operate","agents:write","admin"],"agents":null,"actors":[],"roles":[],"granted":[]}', 4, 1798549723706, 1798549723757, 0, 10, 1, false, 1, 1, 0, '[]', false, false, '', 5267123823055016399, false, NULL);
INSERT INTO deputize_orchestrator.tasks VALUES ('e3571f22-8816-4f42-925a-402be29da3a2', 'f76ccf1d-6f3e-42a9-bc49-d89533815684', 'urn:deputize:c1c5e7ef936e3764#admin', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"admin","scopes":["tasks:run","tasks:read","tasks:operate","agents:write","admin"],"agents":null,"actors":[],"roles":[],"granted":[]}', 6, 1798549723771, 1798549723858, 0, 7, 1, false, 1, 1, 1, '[{"id":"q2946e3d","text":"And now?","kind":"input","step":"a","data":[]}]', false, false, '', 138430507140914031, false, NULL);
INSERT INTO deputize_orchestrator.tasks VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584', 'ae8162c7-c017-4892-944e-d706a290fe17', 'urn:deputize:c1c5e7ef936e3764#admin', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"admin","scopes":["tasks:run","tasks:read","tasks:operate","agents:write","admin"],"agents":null,"actors":[],"roles":[],"granted":[]}', 2, 1798549723871, 1798549723949, 0, 8, 1, true, 1, 1, 0, '[]', false, false, '', 5975758234396161517, false, NULL);
INSERT INTO deputize_orchestrator.trigger_firings VALUES ('d6beb5c7-d305-4bf4-ba97-eab0c6bf9260', 'f905b19542ed08c9a9c26543cca32e5711d207dcffb81b4cdb44ce0b989431c9', 1798549723646, 'started', '6133e48a-8047-51a8-b9c6-8e05db54949a', NULL);
INSERT INTO deputize_orchestrator.triggers VALUES ('d6beb5c7-d305-4bf4-ba97-eab0c6bf9260', 'signed', '{"name":"signed","plan":{"steps":[{"id":"a","agent":"archivist","input":"signed","approver":"managers"}]},"webhook":"standard"}', '\x0197e40d670fa7268abfb591e42ad19a64517e3c8ae5090160024dfc4db6fd8fd5c025e1adbc3b488c6ccad35ed9702ce874ce1bc9a9b6a83e1dd32939cddb35cb', 'urn:deputize:c1c5e7ef936e3764#clerk', '{"issuer":"urn:deputize:c1c5e7ef936e3764","subject":"clerk","scopes":["tasks:run","tasks:read"],"agents":null,"actors":[],"roles":[],"granted":[]}', 1798549723602, 1798549723602, 1798549723602, NULL, NULL);
INSERT INTO deputize_orchestrator.triggers_version VALUES ('0001');
INSERT INTO deputize_orchestrator.workflow_input VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827/1', '{"args":["fcf837ed-d5cb-458b-bdce-b29edf5f2827",1],"kwargs":{}}', 1798549723345);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('6133e48a-8047-51a8-b9c6-8e05db54949a/1', '{"args":["6133e48a-8047-51a8-b9c6-8e05db54949a",1],"kwargs":{}}', 1798549723653);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2/1', '{"args":["3c4f0cfa-c364-48a6-b634-1407fd727ba2",1],"kwargs":{}}', 1798549723709);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('e3571f22-8816-4f42-925a-402be29da3a2/1', '{"args":["e3571f22-8816-4f42-925a-402be29da3a2",1],"kwargs":{}}', 1798549723775);
INSERT INTO deputize_orchestrator.workflow_input VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584/1', '{"args":["d2c83d0a-0b07-4fd3-a654-72a173040584",1],"kwargs":{}}', 1798549723874);
INSERT INTO deputize_orchestrator.workflow_output VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827/1', 'null', NULL, 1798549723456);
INSERT INTO deputize_orchestrator.workflow_output VALUES ('6133e48a-8047-51a8-b9c6-8e05db54949a/1', 'null', NULL, 1798549723691);
INSERT INTO deputize_orchestrator.workflow_output VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2/1', 'null', NULL, 1798549723764);
INSERT INTO deputize_orchestrator.workflow_output VALUES ('e3571f22-8816-4f42-925a-402be29da3a2/1', 'null', NULL, 1798549723866);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('fcf837ed-d5cb-458b-bdce-b29edf5f2827/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-873bd7e4f7ca49fd', 1798549723343, 1798549723456, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798549723456, 'null', NULL, NULL, false, 'deputize', '3f12e43e-526a-4dc8-b049-f2e2fe686d7f', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('6133e48a-8047-51a8-b9c6-8e05db54949a/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-873bd7e4f7ca49fd', 1798549723653, 1798549723691, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798549723691, 'null', NULL, NULL, false, 'deputize', '4c16cb44-ac57-42f7-9a81-a2e7aa637a1a', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('3c4f0cfa-c364-48a6-b634-1407fd727ba2/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-873bd7e4f7ca49fd', 1798549723709, 1798549723764, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798549723764, 'null', NULL, NULL, false, 'deputize', 'b2472351-4c9b-475e-8e58-4f6a365a9c45', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('e3571f22-8816-4f42-925a-402be29da3a2/1', 'SUCCESS', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-873bd7e4f7ca49fd', 1798549723774, 1798549723866, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'json', NULL, false, false, 1798549723866, 'null', NULL, NULL, false, 'deputize', '2dd65fc0-790a-47f3-8dc6-a01715849261', NULL, NULL, NULL, NULL, NULL);
INSERT INTO deputize_orchestrator.workflow_status VALUES ('d2c83d0a-0b07-4fd3-a654-72a173040584/1', 'PENDING', 'turn', NULL, NULL, NULL, NULL, NULL, NULL, 'deputize-873bd7e4f7ca49fd', 1798549723874, 1798549723874, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '2905982b-05fe-4536-ab2c-35772eb8cd6b', NULL, 'json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'deputize', '2905982b-05fe-4536-ab2c-35772eb8cd6b', NULL, NULL, NULL, NULL, NULL);
SELECT pg_catalog.setval('deputize_archivist.approvals_number_seq', 1, false);
SELECT pg_catalog.setval('deputize_auth.audit_log_id_seq', 15, true);
SELECT pg_catalog.setval('deputize_auth.issuer_records_id_seq', 1, false);
SELECT pg_catalog.setval('deputize_orchestrator.approvals_number_seq', 1, true);
ALTER TABLE ONLY deputize_archivist.application_versions
    ADD CONSTRAINT application_versions_pkey PRIMARY KEY (version_id);
ALTER TABLE ONLY deputize_archivist.application_versions
    ADD CONSTRAINT application_versions_version_name_key UNIQUE (version_name);
ALTER TABLE ONLY deputize_archivist.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (number);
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
ALTER TABLE ONLY deputize_archivist.large_part_uses
    ADD CONSTRAINT large_part_uses_pkey PRIMARY KEY (task_id, digest);
ALTER TABLE ONLY deputize_archivist.large_parts
    ADD CONSTRAINT large_parts_pkey PRIMARY KEY (digest);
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
ALTER TABLE ONLY deputize_archivist.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (task_id, number);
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
ALTER TABLE ONLY deputize_orchestrator.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (number);
ALTER TABLE ONLY deputize_orchestrator.chat_turns
    ADD CONSTRAINT chat_turns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY deputize_orchestrator.chat_version
    ADD CONSTRAINT chat_version_pkc PRIMARY KEY (version_num);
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
ALTER TABLE ONLY deputize_orchestrator.history_version
    ADD CONSTRAINT history_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY deputize_orchestrator.large_part_uses
    ADD CONSTRAINT large_part_uses_pkey PRIMARY KEY (task_id, digest);
ALTER TABLE ONLY deputize_orchestrator.large_parts
    ADD CONSTRAINT large_parts_pkey PRIMARY KEY (digest);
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
ALTER TABLE ONLY deputize_orchestrator.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (task_id, number);
ALTER TABLE ONLY deputize_orchestrator.storage_version
    ADD CONSTRAINT storage_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY deputize_orchestrator.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY deputize_orchestrator.summaries
    ADD CONSTRAINT summaries_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY deputize_orchestrator.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (owner, state, shard);
ALTER TABLE ONLY deputize_orchestrator.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY deputize_orchestrator.trigger_firings
    ADD CONSTRAINT trigger_firings_pkey PRIMARY KEY (trigger_id, key);
ALTER TABLE ONLY deputize_orchestrator.triggers
    ADD CONSTRAINT triggers_name_key UNIQUE (name);
ALTER TABLE ONLY deputize_orchestrator.triggers
    ADD CONSTRAINT triggers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY deputize_orchestrator.triggers_version
    ADD CONSTRAINT triggers_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY deputize_orchestrator.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (owner, day, agent);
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
CREATE INDEX approvals_by_digest ON deputize_archivist.approvals USING btree (digest);
CREATE INDEX approvals_by_expire_at ON deputize_archivist.approvals USING btree (expire_at);
CREATE INDEX approvals_by_look_at ON deputize_archivist.approvals USING btree (look_at);
CREATE INDEX approvals_by_notify_at ON deputize_archivist.approvals USING btree (notify_at);
CREATE INDEX approvals_by_role ON deputize_archivist.approvals USING btree (role, number);
CREATE UNIQUE INDEX approvals_by_task ON deputize_archivist.approvals USING btree (task_id, question);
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
CREATE INDEX large_part_uses_by_digest ON deputize_archivist.large_part_uses USING btree (digest);
CREATE INDEX messages_by_task ON deputize_archivist.messages USING btree (task_id, seq);
CREATE INDEX tasks_by_address ON deputize_archivist.tasks USING btree (address, owner, direct, updated_at, id) WHERE (address IS NOT NULL);
CREATE INDEX tasks_by_context ON deputize_archivist.tasks USING btree (context_id, owner, direct, updated_at, id);
CREATE INDEX tasks_by_owner ON deputize_archivist.tasks USING btree (owner, direct, updated_at, id);
CREATE INDEX tasks_by_state ON deputize_archivist.tasks USING btree (state, owner, direct, updated_at, id);
CREATE INDEX tasks_pending ON deputize_archivist.tasks USING btree (pending);
CREATE INDEX tasks_to_summarize ON deputize_archivist.tasks USING btree (owner) WHERE (summarized = false);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON deputize_archivist.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON deputize_archivist.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON deputize_archivist.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON deputize_archivist.workflow_status USING btree (created_at);
CREATE INDEX audit_log_time ON deputize_auth.audit_log USING btree ("time", id);
CREATE INDEX approvals_by_digest ON deputize_orchestrator.approvals USING btree (digest);
CREATE INDEX approvals_by_expire_at ON deputize_orchestrator.approvals USING btree (expire_at);
CREATE INDEX approvals_by_look_at ON deputize_orchestrator.approvals USING btree (look_at);
CREATE INDEX approvals_by_notify_at ON deputize_orchestrator.approvals USING btree (notify_at);
CREATE INDEX approvals_by_role ON deputize_orchestrator.approvals USING btree (role, number);
CREATE UNIQUE INDEX approvals_by_task ON deputize_orchestrator.approvals USING btree (task_id, question);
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
CREATE INDEX ix_chat_turns_at ON deputize_orchestrator.chat_turns USING btree (at);
CREATE INDEX ix_chat_turns_request ON deputize_orchestrator.chat_turns USING btree (request);
CREATE INDEX ix_chat_turns_task_id ON deputize_orchestrator.chat_turns USING btree (task_id);
CREATE INDEX ix_chat_turns_transcript ON deputize_orchestrator.chat_turns USING btree (transcript);
CREATE INDEX ix_triggers_owner ON deputize_orchestrator.triggers USING btree (owner);
CREATE INDEX large_part_uses_by_digest ON deputize_orchestrator.large_part_uses USING btree (digest);
CREATE INDEX messages_by_task ON deputize_orchestrator.messages USING btree (task_id, seq);
CREATE INDEX summaries_by_owner ON deputize_orchestrator.summaries USING btree (owner, created_at, task_id);
CREATE INDEX summaries_by_time ON deputize_orchestrator.summaries USING btree (created_at, task_id);
CREATE INDEX tasks_by_address ON deputize_orchestrator.tasks USING btree (address, owner, direct, updated_at, id) WHERE (address IS NOT NULL);
CREATE INDEX tasks_by_context ON deputize_orchestrator.tasks USING btree (context_id, owner, direct, updated_at, id);
CREATE INDEX tasks_by_owner ON deputize_orchestrator.tasks USING btree (owner, direct, updated_at, id);
CREATE INDEX tasks_by_state ON deputize_orchestrator.tasks USING btree (state, owner, direct, updated_at, id);
CREATE INDEX tasks_pending ON deputize_orchestrator.tasks USING btree (pending);
CREATE INDEX tasks_to_summarize ON deputize_orchestrator.tasks USING btree (owner) WHERE (summarized = false);
CREATE INDEX trigger_firings_by_time ON deputize_orchestrator.trigger_firings USING btree (trigger_id, at);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON deputize_orchestrator.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON deputize_orchestrator.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON deputize_orchestrator.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX usage_by_day ON deputize_orchestrator.usage USING btree (day);
CREATE INDEX workflow_status_created_at_index ON deputize_orchestrator.workflow_status USING btree (created_at);
ALTER TABLE ONLY deputize_archivist.approvals
    ADD CONSTRAINT approvals_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_archivist.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.events
    ADD CONSTRAINT events_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_archivist.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.large_part_uses
    ADD CONSTRAINT large_part_uses_digest_fkey FOREIGN KEY (digest) REFERENCES deputize_archivist.large_parts(digest);
ALTER TABLE ONLY deputize_archivist.large_part_uses
    ADD CONSTRAINT large_part_uses_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_archivist.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.messages
    ADD CONSTRAINT messages_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_archivist.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.results
    ADD CONSTRAINT results_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_archivist.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.webhooks
    ADD CONSTRAINT webhooks_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_archivist.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_archivist.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_archivist.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.approvals
    ADD CONSTRAINT approvals_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_orchestrator.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.events
    ADD CONSTRAINT events_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_orchestrator.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.large_part_uses
    ADD CONSTRAINT large_part_uses_digest_fkey FOREIGN KEY (digest) REFERENCES deputize_orchestrator.large_parts(digest);
ALTER TABLE ONLY deputize_orchestrator.large_part_uses
    ADD CONSTRAINT large_part_uses_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_orchestrator.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.messages
    ADD CONSTRAINT messages_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_orchestrator.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.results
    ADD CONSTRAINT results_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_orchestrator.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.summaries
    ADD CONSTRAINT summaries_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_orchestrator.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.trigger_firings
    ADD CONSTRAINT trigger_firings_trigger_id_fkey FOREIGN KEY (trigger_id) REFERENCES deputize_orchestrator.triggers(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.webhooks
    ADD CONSTRAINT webhooks_task_id_fkey FOREIGN KEY (task_id) REFERENCES deputize_orchestrator.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY deputize_orchestrator.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES deputize_orchestrator.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
