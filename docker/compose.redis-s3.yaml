# Moves the jobs of compose.yaml to Valkey, and its assets and results to SeaweedFS:
# docker compose -f docker/compose.yaml -f docker/compose.redis-s3.yaml up --build
x-credentials: &credentials # of a server that only these containers can reach
  AWS_ACCESS_KEY_ID: rasterd
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:-local-only}

x-replica: &replica
  environment:
    <<: *credentials
    RASTERD_REDIS_URL: redis://valkey
    RASTERD_S3_URL: http://s3:8333/rasterd
  depends_on:
    valkey: {condition: service_started}
    bucket: {condition: service_completed_successfully}

services:
  replica-1: *replica
  replica-2: *replica
  replica-3: *replica

  valkey:
    image: valkey/valkey:8-alpine
    command: [valkey-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes: [valkey:/data]
    restart: unless-stopped

  s3:
    image: chrislusf/seaweedfs:4.18
    command: [server, -s3, -ip=s3, -master.telemetry=false]
    environment: *credentials
    volumes: [s3:/data]
    restart: unless-stopped

  bucket:
    image: chrislusf/seaweedfs:4.18
    entrypoint:
      - sh
      - -c
      - until echo s3.bucket.list | weed shell -master=s3:9333 -filer=s3:8888 | grep -w rasterd; do
        echo s3.bucket.create -name rasterd | weed shell -master=s3:9333 -filer=s3:8888; sleep 1; done
    depends_on: [s3]

volumes:
  valkey:
  s3:
