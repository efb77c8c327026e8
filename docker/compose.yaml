# No secret has a default. docs/docker.md shows how to write them to docker/.env.
name: answercache

services:
  answercache:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: ["serve", "--host", "0.0.0.0", "--workers", "${WORKERS:-1}"]
    environment:
      ANSWERCACHE_DATABASE_URL: postgresql://answercache@postgres/answercache
      # Outside the URL, so that a password may hold any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?see docs/docker.md}
      ANSWERCACHE_SECRET: ${ANSWERCACHE_SECRET:?see docs/docker.md}
      ANSWERCACHE_ADMIN_KEY: ${ANSWERCACHE_ADMIN_KEY:?see docs/docker.md}
      ANSWERCACHE_WEBHOOK_SECRET: ${ANSWERCACHE_WEBHOOK_SECRET:-}
    ports:
      - "${LISTEN:-127.0.0.1:8080}:8080"
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # The service gives requests 20 seconds to finish.
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: answercache
      POSTGRES_DB: answercache
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/docker.md}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it sets itself up, the image runs a temporary server that listens only on a socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "answercache"]
      interval: 2s
      retries: 30
    shm_size: 256mb
    restart: unless-stopped

volumes:
  postgres:
