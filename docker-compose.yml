# A master and three minions. This file has been checked with `docker compose config`, but neither it nor the
# Dockerfile has been run under Docker.
#
#   docker compose up --build --detach
#   docker compose exec master salt-key -A            # lists the keys that wait, and asks
#   docker compose exec master salt '*' test.ping
#   docker compose up --detach --scale minion=10      # then accept the new keys
#   docker compose down --volumes                     # removes all keys and the store too
#
# No key is accepted automatically, and no port is published. For minions on other machines, add
# `ports: ['4505:4505', '4506:4506']` to the master.
name: muster

x-daemon: &daemon
  build: .
  # Reaps the processes that jobs leave behind.
  init: true
  restart: unless-stopped

services:
  master:
    <<: *daemon
    command: [salt-master, --log-level, info]
    networks:
      default:
        # The name that a minion looks for by default.
        aliases: [salt]
    volumes:
      - master-keys:/etc/salt/pki
      - master-store:/var/lib/muster

  minion:
    <<: *daemon
    command: [salt-minion, --log-level, info]
    depends_on: [master]
    deploy:
      replicas: 3
    # Unnamed, so that each replica has its own id, key and journal. They outlast a rebuild, but not `down`.
    volumes:
      - /etc/salt/pki
      - /var/cache/salt

volumes:
  master-keys:
  master-store:
