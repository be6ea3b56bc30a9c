# The four services and PostgreSQL. Variables come from the file .env beside this one: see
# docs/deployment.md.

x-service: &service
  image: deputize
  pull_policy: never
  init: true
  restart: unless-stopped
  read_only: true
  # The home holds nothing that must last: tasks, keys and clients are all in PostgreSQL.
  tmpfs: [/tmp, "/var/lib/deputize:uid=10001,gid=10001,mode=700"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Longer than DEPUTIZE_DRAIN_SECONDS.
  stop_grace_period: 30s
  depends_on:
    postgres: {condition: service_healthy}

x-shared: &shared
  DEPUTIZE_DATABASE_URL: postgresql://deputize:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/deputize
  DEPUTIZE_SECRET_KEY: ${DEPUTIZE_SECRET_KEY:?set it in .env}
  DEPUTIZE_PREVIOUS_SECRET_KEY: ${DEPUTIZE_PREVIOUS_SECRET_KEY:-}
  # Between containers. TLS ends at a proxy in front of the orchestrator.
  DEPUTIZE_ALLOW_HTTP: "true"
  DEPUTIZE_DRAIN_SECONDS: "20"

x-agent: &agent
  <<: *shared
  DEPUTIZE_ISSUER: http://orchestrator:8400
  DEPUTIZE_MODEL: ${DEPUTIZE_MODEL:?set it in .env}
  DEPUTIZE_MODEL_URL: ${DEPUTIZE_MODEL_URL:-}
  DEPUTIZE_MODEL_KEY: ${DEPUTIZE_MODEL_KEY:-}
  OPENAI_API_KEY: ${OPENAI_API_KEY:-}
  ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
  GOOGLE_API_KEY: ${GOOGLE_API_KEY:-}

services:
  orchestrator:
    <<: *service
    # The image of all four.
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [serve, orchestrator]
    ports: ["127.0.0.1:8400:8400"]
    environment:
      <<: *shared
      DEPUTIZE_PUBLIC_URL: ${DEPUTIZE_PUBLIC_URL:-http://localhost:8400}
      DEPUTIZE_AGENTS: http://planner:8400 http://worker:8400 http://reviewer:8400
      # Docker's gateway, which a proxy on the host connects from.
      DEPUTIZE_TRUSTED_PROXIES: 172.16.0.0/12
      # For commands that are run in this container.
      DEPUTIZE_URL: http://localhost:8400
    # So it also stops first, and does not take its agents' leaving for their failure.
    depends_on:
      planner: {condition: service_healthy}
      worker: {condition: service_healthy}
      reviewer: {condition: service_healthy}

  planner:
    <<: *service
    command: [serve, planner]
    environment:
      <<: *agent
      DEPUTIZE_PUBLIC_URL: http://planner:8400

  worker:
    <<: *service
    command: [serve, worker]
    volumes: ["${DEPUTIZE_DOCS:-../examples/docs}:/srv/docs:ro"]
    environment:
      <<: *agent
      DEPUTIZE_PUBLIC_URL: http://worker:8400
      DEPUTIZE_DOCS: /srv/docs

  reviewer:
    <<: *service
    command: [serve, reviewer]
    environment:
      <<: *agent
      DEPUTIZE_PUBLIC_URL: http://reviewer:8400

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: deputize
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that makes a new database listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, deputize]
      interval: 2s
      retries: 30

volumes:
  postgres:
