# Two servers on one PostgreSQL queue, reached from this machine alone. See docs/deploy.md.
name: nadir

x-server: &server
  build: {context: .., dockerfile: deploy/Dockerfile}
  command: [--store, "postgresql://nadir@postgres/nadir"]
  environment:
    NADIR_TOKEN: ${NADIR_TOKEN:?set it to a secret of 16 characters or more}
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it to a secret}
  depends_on:
    postgres: {condition: service_healthy}
  cpus: ${NADIR_CPUS:-2}
  mem_limit: ${NADIR_MEMORY:-4g}
  volumes: ["cache:/var/lib/nadir"]  # Each server takes a folder of its own in it.
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  restart: unless-stopped

services:
  server-1:
    <<: *server
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]

  server-2:
    <<: *server
    ports: ["127.0.0.1:50052:50051", "127.0.0.1:8081:8080"]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: nadir
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the image first sets the database up on a local socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, nadir]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

volumes:
  database:
  cache:
