# `make up` writes a random password to .env and starts this. Other settings go in .env too.

include:
  - docker-compose.cluster.yml

services:
  oncoserve:
    build:
      context: .
      target: serve
    env_file:
      - path: .env
        required: false
    environment:
      ONCOSERVE_HOME: /var/lib/oncoserve
      ONCOSERVE_DATABASE_URL: postgresql://oncoserve@db/oncoserve
      # Not in the URL, where some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?put a password in .env, or run make up}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - home:/var/lib/oncoserve
    networks: [default, database]
    depends_on:
      db:
        condition: service_healthy
    init: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    restart: unless-stopped
    # A minute for requests to drain, and time for a delivery under way.
    stop_grace_period: 90s

  db:
    image: postgres:15
    environment:
      POSTGRES_USER: oncoserve
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password in .env, or run make up}
    # A failed statement's details would put a row into the container's log.
    command: [postgres, -c, log_error_verbosity=terse]
    volumes:
      - database:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # By TCP: the server that first fills the volume listens on a socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, oncoserve]
      interval: 2s
      retries: 30
    restart: unless-stopped

  train:
    profiles: [train]
    build:
      context: .
      target: train
    volumes:
      - ./work:/data

networks:
  database:
    internal: true

volumes:
  database:
  home:
