# The bundled asset library in production. See docs/deployment.md.
name: provenance

x-site: &site
  restart: unless-stopped
  environment:
    SECRET_KEY: ${SECRET_KEY:?}
    ALLOWED_HOSTS: ${ALLOWED_HOSTS:?}
    DATABASE_URL: postgres://library@postgres/library
    DATABASE_PASSWORD: ${POSTGRES_PASSWORD:?}
    CELERY_BROKER_URL: redis://redis/0
    GPU_QUEUE: ${GPU_QUEUE:-}
  volumes: ["media:/media-storage"] # the only disk that they share
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *site
    build: { context: .., dockerfile: deploy/Dockerfile, target: web }
    ports: ["127.0.0.1:8000:8000"] # for a proxy that ends TLS

  worker:
    <<: *site
    build: { context: .., dockerfile: deploy/Dockerfile, target: worker }

  gpu-worker:
    <<: *site
    profiles: [gpu]
    build: { context: .., dockerfile: deploy/Dockerfile, target: worker }
    command: ["env", "DEVICE=cuda", "python", "-m", "workers", "--queues=${GPU_QUEUE:-}"]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: library
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck: { test: ["CMD", "pg_isready", "-U", "library"], interval: 2s, retries: 30 }

  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""] # it holds only wake-up calls

volumes:
  database:
  media:
