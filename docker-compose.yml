# docs/deployment.md has the steps. Both passwords come from the environment or from .env, and have no default.
name: lssfit

x-lssfit: &lssfit
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 45s # Longer than LSSFIT_DRAIN_SECONDS and the last writes.
  logging: {driver: local} # It rotates, and each request writes a line.
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  env_file:
    - path: lssfit.env # Any further LSSFIT_ settings.
      required: false
  environment:
    LSSFIT_DATABASE_URL: postgresql://lssfit@postgres:5432/lssfit
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    LSSFIT_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env, to letters and digits}@redis:6379/0
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  api:
    <<: *lssfit
    command: [lssfit, serve, --host, 0.0.0.0]
    ports: ["${PUBLISH_AT:-127.0.0.1:8000}:8000"]
    networks: [outside, inside]
    volumes: ["backups:/backups"]

  worker:
    <<: *lssfit
    command: [lssfit, worker, --host, 0.0.0.0] # For its metrics, on the inner network only.
    networks: [inside]

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: lssfit
      POSTGRES_DB: lssfit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    healthcheck:
      # Over TCP: while the image sets the database up, a server that will be stopped answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lssfit]
      interval: 3s
      start_period: 60s
    networks: [inside]
    volumes: ["database:/var/lib/postgresql"]

  redis:
    image: redis:8
    restart: unless-stopped
    # It saves nothing: the database knows which jobs are queued.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env, to letters and digits}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env, to letters and digits}
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 3s
    networks: [inside]

networks:
  outside:
  inside:
    internal: true

volumes:
  database:
  backups:
