# docker compose up                    one server, on 127.0.0.1:8000
# docker compose --profile scaled up   also three replicas behind nginx, on 127.0.0.1:8080
x-hardened: &hardened
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 4g # see Sizing in docs/operations.md
  restart: unless-stopped
  stop_grace_period: 70s # longer than a request's deadline

services:
  api:
    <<: *hardened
    build: .
    ports: ["127.0.0.1:8000:8000"]

  replica:
    <<: *hardened
    profiles: [scaled]
    build: .
    environment:
      CONJUGATE_API_HTTP_PARSER: httptools # faster, and safe here since nginx strips Upgrade
    deploy:
      replicas: 3

  proxy:
    <<: *hardened
    profiles: [scaled]
    image: nginxinc/nginx-unprivileged:1.28-alpine
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/nginx.conf:ro"]
    tmpfs: ["/tmp:size=16m,mode=1777"]
    mem_limit: 1g
    depends_on:
      replica:
        condition: service_healthy
