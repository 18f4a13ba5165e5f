# Refract and its stores on one host, with Prometheus and Grafana. docs/install.md says how to start it.
# The stores publish no port, and all but PostgreSQL trust whoever is on the Compose network.
name: refract

x-refract: &refract
  build: {context: .., dockerfile: deploy/Dockerfile}
  read_only: true
  tmpfs: [/tmp]
  volumes: ["files:/var/lib/refract"]
  cap_drop: [ALL]
  stop_grace_period: 30s
  environment:
    # The postgres image has no certificate. For a server outside this network, leave sslmode out, so that it is verified.
    REFRACT_DATABASE_URL: postgres://refract:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/refract?sslmode=disable
    REFRACT_MONGO_URL: mongodb://mongo
    REFRACT_REDIS_URL: redis://redis:6379
    REFRACT_SEARCH_URL: http://elasticsearch:9200
    REFRACT_KAFKA_BROKERS: kafka:9092
    REFRACT_FILES_URL: /var/lib/refract
    REFRACT_TOKEN_SECRET: ${TOKEN_SECRET:?set it in deploy/.env}
    REFRACT_SEAL_SECRET: ${SEAL_SECRET:?set it in deploy/.env}

# Servers and workers wait for the other stores by themselves.
x-role: &role
  <<: *refract
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}

services:
  migrate:
    <<: *refract
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}

  serve:
    <<: *role
    command: [serve]
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 10s

  work:
    <<: *role
    command: [work]

  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256m
    command: [postgres, -c, max_locks_per_transaction=256, -c, jit=off, -c, random_page_cost=1.1]
    environment:
      POSTGRES_USER: refract
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens on its socket only.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, refract]
      interval: 2s
      start_period: 1m

  mongo:
    image: mongo:8
    restart: unless-stopped
    volumes: ["mongo:/data/db"]

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, "", --maxmemory, 512mb, --maxmemory-policy, allkeys-lru]

  elasticsearch:
    image: elasticsearch:8.19.4
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/refract.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/refract.yml:ro
      - ./dashboard.json:/etc/grafana/dashboards/refract.json:ro

volumes:
  files:
  postgres:
  mongo:
  elasticsearch:
  kafka:
  prometheus:
