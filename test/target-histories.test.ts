import { cpSync, mkdirSync } from 'node:fs';
import { connect } from '@muster/client';
import fc from 'fast-check';
import { describe, test } from 'vitest';
import { Fleet, waitFor } from './support/fleet.ts';

const ROLES = ['postgres', 'nginx'];
/** Each target, with whether it holds for a role. */
const TARGETS = {
  'I@role:postgres': (role) => role === 'postgres',
  'not I@role:postgres': (role) => role !== 'postgres',
  'not N@web': (role) => role !== 'nginx',
  'm and not ( I@role:nginx or G@os:none )': (role) => role !== 'nginx',
};
const STEPS = ['postgres', 'nginx', 'break', 'break', 'mend', 'mask', 'compile', 'rekey', 'failover', 'restart'];

/** One minion with two masters that share a pillar tree and a key, but no store. One of them runs at a time. */
class World {
  fleets = [new Fleet(), new Fleet()];
  file = { role: 'postgres', isBroken: false, isMasked: false };
  /** The role in the last good pillar that the minion's daemon was given. */
  trueRole = 'postgres';

  async start() {
    const [first, second] = this.fleets;
    this.home = first;
    const sk_file = first.path('nacl');
    for (const fleet of this.fleets) {
      await fleet.configure({
        pillar_roots: { base: [first.path('pillar')] },
        nodegroups: { web: 'I@role:nginx' },
        'nacl.config': { sk_file, pk_file: `${sk_file}.pub` },
      });
    }
    await this.startMaster();
    mkdirSync(second.path('master'));
    cpSync(first.path('master/etc/salt/pki'), second.path('master/etc/salt/pki'), {
      recursive: true,
      filter: (path) => !path.includes('store'),
    });
    await this.client.runner({ fun: 'nacl.keygen', arg: [sk_file] });
    this.sealed = (await this.client.runner({ fun: 'nacl.enc', arg: ['postgres'] })).result.return;
    first.write('pillar/top.sls', "base: {'*': [role]}");
    this.writePillar();
    const master = this.fleets.map(({ ports }) => `127.0.0.1:${ports.ret_port}`);
    first.launchMinion('m', { master, master_type: 'failover', acceptance_wait_time: 0.01 });
    await this.answers();
  }

  writePillar() {
    const { role, isBroken, isMasked } = this.file;
    const lines = ['#!yaml|nacl', `role: ${role}`, isMasked && `password: NACL[${this.sealed}]`, isBroken && 'a: [b'];
    this.home.replace('pillar/role.sls', lines.filter(Boolean).join('\n'));
  }

  async startMaster() {
    await this.fleets[0].startMaster({ recordsEvents: false });
    this.client = await connect({ configDir: this.fleets[0].configDir });
  }

  async run(tgt, fun) {
    try {
      return (await this.client.run({ tgt, tgt_type: 'compound', calls: [{ fun }] })).outcomes.get('m').outcome;
    } catch (error) {
      if (error.code === 'NO_MATCH') return 'not selected';
      throw error;
    }
  }

  answers() {
    return waitFor(
      async () => (await this.run('m', 'pillar.ls')) === 'returned',
      () => `the minion does not answer: ${this.home.minions.m.stderr}`,
    );
  }

  async edit(change) {
    Object.assign(this.file, change);
    this.writePillar();
    await this.run('m', 'saltutil.refresh_pillar');
    if (!this.file.isBroken) this.trueRole = this.file.role;
  }

  async take(step) {
    if (ROLES.includes(step)) await this.edit({ role: step });
    if (step === 'break' || step === 'mend') await this.edit({ isBroken: step === 'break' });
    if (step === 'mask') await this.edit({ isMasked: !this.file.isMasked });
    if (step === 'compile') await this.run('m', 'pillar.items');
    if (step === 'rekey') await this.client.changeKeys('delete', await this.client.listKeys());
    if (step === 'failover') {
      this.client.close();
      await this.fleets[0].master.stop();
      this.fleets.reverse();
      await this.startMaster();
    }
    if (step === 'restart') {
      await this.home.minions.m.stop();
      this.home.launchMinion('m');
      if (this.file.isBroken) this.trueRole = undefined;
    }
    await this.answers();
  }

  async close() {
    this.client?.close();
    await Promise.all(this.fleets.map((fleet) => fleet.close()));
  }
}

describe.concurrent('under any history of compiles, failures, re-keys and failovers', () => {
  test.for([1, 2, 3])(
    'no job reaches a minion that its target does not hold for (seed %i)',
    { timeout: 180_000 },
    async (seed, { expect, onTestFinished }) => {
      const world = new World();
      onTestFinished(() => world.close());
      await world.start();
      const history = [];
      for (const step of fc.sample(fc.noBias(fc.constantFrom(...STEPS)), { seed, numRuns: 24 })) {
        history.push(step);
        await world.take(step);
        const { trueRole, file } = world;
        for (const [target, holdsFor] of Object.entries(TARGETS)) {
          const outcome = await world.run(target, 'test.ping');
          const about = `${target} after ${history.join(', ')}`;
          const holds = trueRole !== undefined && holdsFor(trueRole);
          const isAllKnown = !file.isBroken && !(file.isMasked && trueRole === 'postgres');
          if (isAllKnown) expect(outcome, about).toBe(holds ? 'returned' : 'not selected');
          else expect(holds ? ['returned', 'undecided'] : ['not selected', 'undecided'], about).toContain(outcome);
        }
      }
    },
  );
});
