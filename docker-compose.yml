# A master with the API and the dashboard, and three minions. docs/getting-started/docker.md says more, and what has not been run.
#
#   docker compose up --build --detach
#   docker compose exec master salt-key -A            # lists the keys that wait, and asks
#   docker compose exec master salt '*' test.ping
#   docker compose exec api cat /etc/salt/api/users   # the login for http://127.0.0.1:8000/
name: muster

x-daemon: &daemon
  build: .
  # Reaps the processes that jobs leave behind.
  init: true
  restart: unless-stopped
  # A daemon takes up to 30 s to stop.
  stop_grace_period: 35s

x-health: &health
  interval: 15s
  timeout: 15s
  retries: 3
  start_period: 60s

x-master: &master
  <<: *daemon
  command: [salt-master, --log-level, info]
  healthcheck:
    <<: *health
    test: [CMD, muster, doctor, master]

x-api: &api
  <<: *daemon
  command:
    - sh
    - -ec
    - |
      users=/etc/salt/api/users
      [ -s $$users ] || (umask 077; echo "admin:$$(head -c 18 /dev/urandom | basenc --base64url)" >$$users)
      exec salt-api --log-level info
  configs:
    - { source: logs, target: /etc/salt/master.d/logs.conf }
    - { source: api, target: /etc/salt/master.d/api.conf }
  # It reaches its master through a socket in a volume, so no minion needs a way to it.
  networks: [web]
  healthcheck:
    <<: *health
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8000/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]

x-minion: &minion
  <<: *daemon
  command: [salt-minion, --log-level, info]
  deploy:
    replicas: 3
  # Unnamed, so that each replica has its own id, key and journal. They outlast a rebuild, but not `down`.
  volumes:
    - /etc/salt/pki
    - /var/cache/salt
  healthcheck:
    <<: *health
    test: [CMD, muster, doctor, minion, --local]

x-states: &states ${MUSTER_STATES:-./examples/salt}:/srv/salt:ro
x-pillar: &pillar ${MUSTER_PILLAR:-./examples/pillar}:/srv/pillar:ro

x-cluster-master: &cluster-master
  <<: *master
  profiles: [cluster]
  depends_on:
    postgres: { condition: service_healthy }
  configs:
    - { source: logs, target: /etc/salt/master.d/logs.conf }
    - { source: cluster-master, target: /etc/salt/master.d/cluster.conf }
  networks: [cluster, database]

services:
  master:
    <<: *master
    configs:
      - { source: logs, target: /etc/salt/master.d/logs.conf }
    networks:
      default:
        # The name that a minion without a configuration looks for.
        aliases: [salt]
    volumes:
      - master-keys:/etc/salt/pki
      - master-store:/var/lib/muster
      - master-sockets:/run/salt/master
      - *states
      - *pillar

  api:
    <<: *api
    depends_on:
      master: { condition: service_healthy }
    ports: ["127.0.0.1:${MUSTER_API_PORT:-8000}:8000"]
    volumes:
      - api-logins:/etc/salt/api
      - master-sockets:/run/salt/master

  minion:
    <<: *minion
    depends_on: [master]
    configs:
      - { source: logs, target: /etc/salt/minion.d/logs.conf }
      - { source: minion, target: /etc/salt/minion.d/master.conf }

  # A second fleet, with two masters on PostgreSQL:
  #
  #   docker compose --profile cluster up --build --detach cluster-api cluster-minion

  # Makes the database's password and the masters' one key, unless they are there.
  cluster-setup:
    build: .
    profiles: [cluster]
    network_mode: none
    command:
      - sh
      - -ec
      - |
        umask 077
        cd /etc/salt/database
        [ -s password ] || head -c 24 /dev/urandom | basenc --base64url >password
        [ -s store.conf ] || echo "store: postgres://muster:$$(cat password)@postgres/muster" >store.conf
        mkdir -p /keys/1/master /keys/2/master
        [ -s /keys/1/master/master.pem ] || salt-key --gen-keys master --gen-keys-dir /keys/1/master
        [ -s /keys/2/master/master.pem ] || cp /keys/1/master/master.p* /keys/2/master
    volumes:
      - database-login:/etc/salt/database
      - master1-keys:/keys/1
      - master2-keys:/keys/2

  postgres:
    image: postgres:15-bookworm
    profiles: [cluster]
    restart: unless-stopped
    depends_on:
      cluster-setup: { condition: service_completed_successfully }
    environment:
      POSTGRES_USER: muster
      POSTGRES_DB: muster
      POSTGRES_PASSWORD_FILE: /run/login/password
    networks: [database]
    volumes:
      - database:/var/lib/postgresql/data
      - database-login:/run/login:ro
    healthcheck:
      <<: *health
      # By TCP, since the server that makes the database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, muster]

  master1:
    <<: *cluster-master
    volumes:
      - master1-keys:/etc/salt/pki
      - master1-sockets:/run/salt/master
      - database-login:/etc/salt/database:ro
      - *states
      - *pillar

  master2:
    <<: *cluster-master
    volumes:
      - master2-keys:/etc/salt/pki
      - database-login:/etc/salt/database:ro
      - *states
      - *pillar

  cluster-api:
    <<: *api
    profiles: [cluster]
    depends_on:
      master1: { condition: service_healthy }
    ports: ["127.0.0.1:${MUSTER_CLUSTER_API_PORT:-8001}:8000"]
    volumes:
      - cluster-api-logins:/etc/salt/api
      - master1-sockets:/run/salt/master

  cluster-minion:
    <<: *minion
    profiles: [cluster]
    depends_on: [master1, master2]
    configs:
      - { source: logs, target: /etc/salt/minion.d/logs.conf }
      - { source: cluster-minion, target: /etc/salt/minion.d/master.conf }
    networks: [cluster]

configs:
  logs:
    content: |
      # Docker keeps standard error, and nothing would rotate a file.
      log_level_logfile: quiet
  api:
    content: |
      rest_cherrypy: {port: 8000, disable_ssl: True}
      netapi_enable_clients: [local, local_async, local_batch, local_subset, runner, runner_async, wheel, wheel_async]
      external_auth:
        file:
          ^filename: /etc/salt/api/users
          admin: ['.*', '@runner', '@wheel', '@jobs']
  minion:
    content: |
      master: master
  cluster-master:
    content: |
      include: /etc/salt/database/store.conf
  cluster-minion:
    content: |
      master: [master1, master2]

networks:
  web:
  cluster:
  database:
    internal: true

volumes:
  master-keys:
  master-store:
  master-sockets:
  api-logins:
  database:
  database-login:
  master1-keys:
  master1-sockets:
  master2-keys:
  cluster-api-logins:
