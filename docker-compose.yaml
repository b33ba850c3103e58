# Airflow with Nilus: CeleryExecutor with two workers, PostgreSQL and Redis.
# `make up` writes new secrets to .env, starts all this and prints the login.
name: nilus

x-database: &database postgresql+psycopg://airflow:${NILUS_POSTGRES_PASSWORD:?run `make .env`}@postgres:5432/airflow

x-settings: &settings
  AIRFLOW__API__BASE_URL: http://localhost:${NILUS_PORT:-8080}
  AIRFLOW__API__SECRET_KEY: ${NILUS_API_SECRET:?run `make .env`}
  AIRFLOW__API_AUTH__JWT_SECRET: ${NILUS_JWT_SECRET:?run `make .env`}
  AIRFLOW__CELERY__BROKER_URL: redis://:${NILUS_REDIS_PASSWORD:?run `make .env`}@redis:6379/0
  AIRFLOW__CELERY__WORKER_CONCURRENCY: "4"
  AIRFLOW__CORE__AUTH_MANAGER: airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  AIRFLOW__CORE__FERNET_KEY: ${NILUS_FERNET_KEY:?run `make .env`}
  AIRFLOW__CORE__LOAD_EXAMPLES: "false"
  AIRFLOW__DAG_PROCESSOR__REFRESH_INTERVAL: "10"
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: *database
  AIRFLOW__NILUS__CATALOG_URL: *database # the catalog keeps to the schema `nilus`

x-airflow: &airflow
  build: .
  environment: *settings
  volumes:
    - ./dags:/opt/airflow/dags:ro
    # The lakehouse holds absolute paths, so the one that `make demo` builds would not do here.
    - samples:/opt/airflow/dags/data
    - logs:/opt/airflow/logs
  depends_on:
    init: { condition: service_completed_successfully }
  restart: unless-stopped

x-health: &health
  interval: 30s
  timeout: 30s
  retries: 5
  start_period: 2m

services:
  postgres:
    image: postgres:16
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${NILUS_POSTGRES_PASSWORD:?run `make .env`}
      POSTGRES_DB: airflow
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      interval: 5s
      # Over TCP, which the server that sets up a new database does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airflow]
    restart: unless-stopped

  redis:
    image: redis:7.2
    command: [redis-server, --requirepass, "${NILUS_REDIS_PASSWORD:?run `make .env`}"]
    environment:
      REDISCLI_AUTH: ${NILUS_REDIS_PASSWORD:?run `make .env`}
    healthcheck:
      <<: *health
      interval: 5s
      test: [CMD, redis-cli, -e, ping]
    restart: unless-stopped

  # Runs before each start, and keeps the user and the data that exist.
  init:
    <<: *airflow
    command:
      - bash
      - -ec
      - |
        airflow db migrate
        airflow users create --role Admin --username admin --password "$$ADMIN_PASSWORD" \
          --firstname Airflow --lastname Admin --email admin@example.com
        python -m airflow_provider_nilus.demo.samples "$$AIRFLOW_HOME/dags"
    environment:
      <<: *settings
      ADMIN_PASSWORD: ${NILUS_ADMIN_PASSWORD:?run `make .env`}
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    restart: "no"

  api-server:
    <<: *airflow
    command: [airflow, api-server]
    ports:
      - 127.0.0.1:${NILUS_PORT:-8080}:8080
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, "http://localhost:8080/api/v2/monitor/health"]

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --local, --job-type, DagProcessorJob]

  scheduler:
    <<: *airflow
    command: [airflow, scheduler]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --local, --job-type, SchedulerJob]

  worker:
    <<: *airflow
    command: [airflow, celery, worker]
    deploy:
      replicas: 2
    environment:
      <<: *settings
      DUMB_INIT_SETSID: "0" # a stop signals the worker alone, which lets its tasks end
    stop_grace_period: 2m
    healthcheck:
      <<: *health
      test:
        - CMD-SHELL
        - >-
          celery --app airflow.providers.celery.executors.celery_executor.app
          inspect ping --timeout 10 --destination "celery@$$HOSTNAME"
    depends_on:
      api-server: { condition: service_healthy } # a task fails without it

volumes:
  database:
  logs:
  samples:
