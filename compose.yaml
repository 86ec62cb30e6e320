# n8n, the gateway and PostgreSQL on one machine. See docs/docker.md.
name: hermes

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?copy .env.example to .env and fill it in}
      GATEWAY_DB_PASSWORD: ${GATEWAY_DB_PASSWORD:?copy .env.example to .env and fill it in}
      N8N_DB_PASSWORD: ${N8N_DB_PASSWORD:?copy .env.example to .env and fill it in}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./docker/postgres.sql:/docker-entrypoint-initdb.d/postgres.sql:ro
    healthcheck:
      # Over TCP, because the server that runs postgres.sql already answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 5s
      start_period: 1m

  gateway:
    build:
      context: .
      target: gateway
    restart: unless-stopped
    init: true
    # A call that is cut off has an unknown outcome. The slowest built-in one may take 2 minutes.
    stop_grace_period: 150s
    depends_on:
      postgres:
        condition: service_healthy
    env_file:
      # The tokens that hermes.yaml refers to.
      - path: docker/gateway.env
        required: false
    environment:
      HERMES_CONFIG: /etc/hermes.yaml
      HERMES_DATABASE_URL: postgres://hermes@postgres:5432/hermes
      PGPASSWORD: ${GATEWAY_DB_PASSWORD}
      # For the links that people open. n8n's credential uses http://gateway:7700.
      HERMES_PUBLIC_URL: http://127.0.0.1:7700
      TZ: ${TIME_ZONE:-UTC}
    ports:
      - 127.0.0.1:7700:7700
    volumes:
      - gateway:/data
      - ./docker/hermes.yaml:/etc/hermes.yaml:ro

  n8n:
    build:
      context: .
      target: n8n
    restart: unless-stopped
    stop_grace_period: 40s
    depends_on:
      postgres:
        condition: service_healthy
      gateway:
        condition: service_healthy
    environment:
      DB_TYPE: postgresdb
      DB_POSTGRESDB_HOST: postgres
      DB_POSTGRESDB_DATABASE: n8n
      DB_POSTGRESDB_USER: n8n
      DB_POSTGRESDB_PASSWORD: ${N8N_DB_PASSWORD}
      N8N_ENCRYPTION_KEY: ${N8N_ENCRYPTION_KEY:?copy .env.example to .env and fill it in}
      N8N_EDITOR_BASE_URL: http://localhost:5678
      # The gateway and the browser both call this address. To the gateway it is the alias below,
      # and a browser takes any name under .localhost for its own machine.
      N8N_WEBHOOK_URL: http://n8n.localhost:5678
      # Safari drops a secure cookie on plain HTTP, even from localhost.
      N8N_SECURE_COOKIE: 'false'
      # n8n 3 loads a node that n8n has not verified only with this.
      N8N_UNVERIFIED_PACKAGES_ENABLED: 'true'
      GENERIC_TIMEZONE: ${TIME_ZONE:-UTC}
      TZ: ${TIME_ZONE:-UTC}
    networks:
      default:
        aliases: [n8n.localhost]
    ports:
      - 127.0.0.1:5678:5678
    volumes:
      - n8n:/home/node/.n8n

volumes:
  postgres:
  gateway:
  n8n:
