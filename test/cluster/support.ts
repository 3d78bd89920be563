import { cpSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { Postgres } from '../support/postgres.ts';

export function usePostgres() {
  const postgres = new Postgres();
  beforeAll(() => postgres.create());
  afterAll(() => postgres.close());
  return postgres;
}

export const addressOf = (master) => `127.0.0.1:${master.ports.ret_port}`;

export function newMaster() {
  const master = new Fleet();
  onTestFinished(() => master.close());
  return master;
}

export function copyKeys(from, to) {
  const keys = (master) => master.path('master/etc/salt/pki/master/muster');
  cpSync(keys(from), keys(to), { recursive: true });
}

/**
 * Each master is a `Fleet` of its own, which records the bus as that master shows it. They share the first one's trees,
 * and the first one leads. `settings` may be a function of the master's index and the database's URL.
 */
export async function startCluster(postgres, count, settings = {}, files = {}) {
  const { url } = await postgres.newDatabase();
  const masters = Array.from({ length: count }, newMaster);
  const [first] = masters;
  for (const [name, text] of Object.entries(files)) first.write(name, text);
  const trees = { file_roots: { base: [first.path('salt')] }, pillar_roots: { base: [first.path('pillar')] } };
  for (const [index, master] of masters.entries()) {
    const own = typeof settings === 'function' ? await settings(index, url) : settings;
    await master.configure({ store: url, ...trees, ...own });
    if (master !== first) copyKeys(first, master);
    await master.startMaster();
  }
  return masters;
}

/** A minion's settings for trying these masters in this order. */
export const preferring = (...masters) => ({ master: masters.map(addressOf), master_type: 'failover' });

export async function heldBy(master) {
  return (await master.runner('master.cluster')).find(({ asked }) => asked).present;
}

export async function untilHolding(master, count) {
  await expect.poll(() => heldBy(master)).toBe(count);
}

/** Each as `id change reason`. */
export async function presenceChanges(master) {
  await master.catchUp();
  const changes = master.events.filter(({ tag }) => tag.startsWith('muster/presence/'));
  return changes.map(({ data }) => `${data.id} ${data.change} ${data.reason}`);
}
