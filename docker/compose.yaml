# nginx over three replicas that share their assets and jobs: docker compose -f docker/compose.yaml up --build
name: rasterd

x-replica: &replica
  build: {context: .., dockerfile: docker/Dockerfile}
  environment:
    RASTERD_DRAIN_DELAY: 5
    RASTERD_TRUSTED_PROXY: 172.30.83.10/32 # the balancer
    # These are passed on if they are set in your shell.
    RASTERD_API_KEY:
    RASTERD_SIGNING_KEY:
    RASTERD_CORS_ORIGIN:
    RASTERD_ALLOW_URL:
  volumes: [assets:/data]
  mem_limit: 4g # rasterd takes its --max-memory from this
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  stop_grace_period: 60s # more than --drain-delay, --timeout and --client-timeout together
  restart: unless-stopped

services:
  # nginx looks a name up only once, so each replica keeps its address.
  replica-1:
    <<: *replica
    networks: {default: {ipv4_address: 172.30.83.11}}
  replica-2:
    <<: *replica
    networks: {default: {ipv4_address: 172.30.83.12}}
  replica-3:
    <<: *replica
    networks: {default: {ipv4_address: 172.30.83.13}}

  balancer:
    image: nginx:stable-alpine
    ports: ["127.0.0.1:8080:8080"] # set a key before you open this to a network
    networks: {default: {ipv4_address: 172.30.83.10}}
    volumes: [./nginx.conf:/etc/nginx/nginx.conf:ro]
    depends_on: [replica-1, replica-2, replica-3]
    stop_grace_period: 60s
    restart: unless-stopped

networks:
  default:
    ipam: {config: [{subnet: 172.30.83.0/24, ip_range: 172.30.83.128/25}]}

volumes:
  assets:
