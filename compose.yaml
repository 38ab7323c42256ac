# POSTGRES_PASSWORD=... docker compose up --build --detach
# docker compose exec web-1 terralabel link

name: terralabel

x-terralabel: &terralabel
  build: .
  init: true
  restart: unless-stopped
  environment:
    TERRALABEL_DATABASE_URL: postgresql://terralabel@database/terralabel
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
    TERRALABEL_DASK_SCHEDULER: tcp://scheduler:8786
    TERRALABEL_PUBLIC_URL: ${TERRALABEL_PUBLIC_URL:-http://localhost:8000}
    # Only the proxy is published, and it sets this header itself.
    FORWARDED_ALLOW_IPS: "*"
  volumes:
    - workspace:/data
    - ${TERRALABEL_IMAGES:-images}:/images:ro
  depends_on:
    database:
      condition: service_healthy

x-without-pages: &without-pages
  <<: *terralabel
  healthcheck:
    disable: true

services:
  database:
    image: postgres:17
    restart: unless-stopped
    command: ["postgres", "-c", "max_connections=300", "-c", "shared_buffers=512MB"]
    shm_size: 512m
    environment:
      POSTGRES_USER: terralabel
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image first sets itself up with a server on a socket only.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "terralabel"]
      interval: 2s
      retries: 60

  web-1: &web
    <<: *terralabel
    command: ["serve", "--host", "0.0.0.0", "--port", "8000", "--no-browser", "--no-worker"]

  web-2: *web

  worker:
    <<: *without-pages
    command: ["worker"]

  # Whoever reaches a Dask port can run code there. Never publish one.
  scheduler:
    <<: *without-pages
    entrypoint: ["dask"]
    command: ["scheduler", "--host", "scheduler", "--port", "8786", "--no-dashboard"]

  dask-worker:
    <<: *without-pages
    entrypoint: ["dask"]
    command: ["worker", "tcp://scheduler:8786", "--nthreads", "1", "--no-dashboard"]
    scale: ${DASK_WORKERS:-2}

  proxy:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports:
      - ${TERRALABEL_LISTEN:-127.0.0.1:8000}:8000
    configs:
      - source: proxy
        target: /etc/nginx/conf.d/default.conf
    depends_on:
      web-1: &looked-up-at-start
        condition: service_started
        restart: true
      web-2: *looked-up-at-start

configs:
  proxy:
    content: |
      upstream terralabel {
          server web-1:8000 fail_timeout=2s;
          server web-2:8000 fail_timeout=2s;
      }
      server {
          listen 8000;
          # Sign-in and invitation links are secrets, and both logs would hold them.
          access_log off;
          error_log stderr crit;
          client_max_body_size 20g;
          location / {
              proxy_pass http://terralabel;
              proxy_http_version 1.1;
              proxy_set_header Host $$http_host;
              proxy_set_header X-Forwarded-For $$remote_addr;
              proxy_request_buffering off;
              proxy_connect_timeout 2s;
              proxy_read_timeout 1h;
          }
      }

volumes:
  database:
  workspace:
  images:
