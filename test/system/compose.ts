import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseYaml } from '@muster/values';
import { expect } from 'vitest';
import { plain } from '../support/fleet.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** As Compose reads it with no variable set. */
export const COMPOSE = plain(
  parseYaml(
    readFileSync(join(ROOT, 'docker-compose.yml'), 'utf8').replace(
      /\$\$|\$\{\w+:-([^}]*)\}/g,
      (_, fallback) => fallback ?? '$',
    ),
  ),
);

/** The folders that a container must not share with another, unless a volume says so. */
const OWN_FOLDERS = '/etc/salt /run /srv /var/cache/salt /var/lib/muster /var/lib/postgresql /var/log';

/** Stands in for the entry point of the image `postgres`, with Debian's server. */
const POSTGRES = `
  PATH=$(ls -d /usr/lib/postgresql/*/bin | tail -1):$PATH data=/var/lib/postgresql/data
  as() { setpriv --reuid=postgres --regid=postgres --clear-groups "$@"; }
  install -d -o postgres /run/postgresql; chown postgres $data; chmod 700 $data; cd /
  if [ ! -s $data/PG_VERSION ]; then
    install -o postgres "$POSTGRES_PASSWORD_FILE" /run/password
    as initdb --no-sync -E UTF8 -U "$POSTGRES_USER" --pwfile /run/password $data
    echo "CREATE DATABASE $POSTGRES_DB" | as postgres --single -D $data postgres
    echo 'host all all all scram-sha-256' >>$data/pg_hba.conf
  fi
  exec setpriv --reuid=postgres --regid=postgres --clear-groups postgres -D $data -h '*'`;

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const namesIn = (listOrMap = []) => (Array.isArray(listOrMap) ? listOrMap : Object.keys(listOrMap));
const networksOf = (service) => (service.network_mode === 'none' ? [] : namesIn(service.networks ?? ['default']));
const SUBNETS = ['default', ...Object.keys(COMPOSE.networks)];

/** Every container that the file describes, whether or not it is started. */
const CONTAINERS = Object.entries(COMPOSE.services)
  .flatMap(([name, service]) =>
    Array.from({ length: service.deploy?.replicas ?? 1 }, (_, index) => ({
      name,
      service,
      id: `${name}-${index + 1}`,
    })),
  )
  .map((container, index) => ({
    ...container,
    links: networksOf(container.service).map((network) => ({
      network,
      address: `10.0.${SUBNETS.indexOf(network)}.${index + 1}`,
    })),
  }));

function containerOf(name) {
  return CONTAINERS.find((container) => container.name === name);
}

/** The names that Docker's resolver would answer for this container. */
function hostsOf({ id, service }) {
  const peers = CONTAINERS.flatMap(({ name, links }) =>
    links.filter(({ network }) => networksOf(service).includes(network)).map(({ address }) => `${address} ${name}`),
  );
  return ['127.0.0.1 localhost', `127.0.1.1 ${id}`, ...peers, ''].join('\n');
}

function mountOf(volume, id) {
  const [source, target, mode = 'rw'] = volume.includes(':') ? volume.split(':') : [`${id}${volume}`, volume];
  const folder = source.startsWith('.') ? join(ROOT, source) : `/volumes/${source}`;
  return `mkdir -p ${quoted(folder)} ${target}; mount --bind -o ${mode} ${quoted(folder)} ${target}`;
}

/** Runs the file's commands and configuration in a test machine, each container in namespaces of its own. */
export class Compose {
  /** By container, the process that holds its namespaces, and its main one. */
  #running = new Map();

  constructor(private readonly machine) {}

  /** As `docker compose up`. A service that is up is left alone. */
  async up(...names) {
    for (const name of names) {
      const { depends_on: needs } = COMPOSE.services[name];
      for (const need of namesIn(needs)) {
        await this.up(need);
        if (needs[need]?.condition === 'service_healthy') await this.untilHealthy(need);
      }
      for (const container of CONTAINERS) {
        if (container.name === name && !this.#running.has(container.id)) await this.#start(container);
      }
    }
  }

  /** Removes the containers and keeps their volumes. */
  async remove(name) {
    for (const { id } of CONTAINERS.filter((container) => container.name === name)) {
      const { holder, main } = this.#running.get(id);
      // The image `postgres` stops on SIGINT. After SIGTERM the server would wait for its clients.
      const signal = COMPOSE.services[name].image ? 'INT' : 'TERM';
      await this.machine.sh(main ? `kill ${holder}; kill -${signal} ${main}` : `kill ${holder}`);
      await expect.poll(async () => (await this.machine.attempt(`kill -0 ${main ?? holder}`)).status).not.toBe(0);
      this.#running.delete(id);
    }
  }

  /** In the service's first container. */
  exec(name, ...command) {
    return this.machine.attempt(this.#inside(containerOf(name), command));
  }

  health(name) {
    return this.exec(name, ...COMPOSE.services[name].healthcheck.test.slice(1));
  }

  async untilHealthy(name) {
    const state = async () => ({ ...(await this.health(name)), log: await this.machine.sh(`cat /tmp/${name}-1.log`) });
    await expect
      .poll(state, { interval: 250 })
      .toEqual({ status: 0, stdout: expect.anything(), stderr: '', log: expect.anything() });
  }

  /** Where a published port leads. */
  addressOf(name) {
    const { links, service } = containerOf(name);
    return `${links[0].address}:${service.ports[0].split(':').at(-1)}`;
  }

  #inside({ id, service }, command) {
    const environment = Object.entries(service.environment ?? {}).map(([name, value]) => `${name}=${value}`);
    return `nsenter -t ${this.#running.get(id).holder} -m -n -u env ${[...environment, ...command].map(quoted).join(' ')}`;
  }

  async #start(container) {
    const { id, service, links } = container;
    const number = CONTAINERS.indexOf(container);
    const holder = await this.machine.sh(`
      unshare --mount --net --uts sleep infinity </dev/null &>/dev/null &
      until [[ $(</proc/$!/comm) == sleep ]]; do :; done; echo $!`);
    this.#running.set(id, { holder });
    const inside = (script) => this.#inside(container, ['bash', '-ec', script]);
    const cables = links.map(({ network, address }, index) => {
      const [bridge, cable] = [`net${SUBNETS.indexOf(network)}`, `c${holder}n${index}`];
      return `
        ip link show ${bridge} &>/dev/null || { ip link add ${bridge} up type bridge; ip address add ${address.replace(/\d+$/, '254')}/24 dev ${bridge}; }
        ip link add ${cable} up master ${bridge} type veth peer eth${index} address 02:00:00:00:0${index}:${10 + number} netns ${holder}
        ${inside(`ip address add ${address}/24 dev eth${index}; ip link set eth${index} up`)}`;
    });
    const files = (service.configs ?? []).map(
      ({ source, target }) =>
        `mkdir -p $(dirname ${target}); printf %s ${quoted(COMPOSE.configs[source].content)} >${target}`,
    );
    const layout = `
      hostname ${id}; ip link set lo up
      for folder in ${OWN_FOLDERS}; do mkdir -p $folder; mount -t tmpfs -o mode=755 tmpfs $folder; done
      printf %s ${quoted(hostsOf(container))} >/run/hosts; mount --bind /run/hosts /etc/hosts
      touch /etc/salt/master /etc/salt/minion
      ${[...(service.volumes ?? []).map((volume) => mountOf(volume, id)), ...files].join('\n')}`;
    await this.machine.sh([...cables, inside(layout)].join('\n'));

    const command = this.#inside(container, service.image ? ['bash', '-ec', POSTGRES] : service.command);
    if (service.restart)
      this.#running.get(id).main = await this.machine.sh(`${command} </dev/null &>/tmp/${id}.log & echo $!`);
    else await this.machine.sh(command);
  }
}
