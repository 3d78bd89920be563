import { createRequire } from 'node:module';
import { join } from 'node:path';
import { inject } from 'vitest';
import { BIN, Fleet } from '../support/fleet.ts';

type Build = 'released' | 'new';
const RELEASED = join(inject('release'), 'dist');

/** A fleet whose programs start from either build. The commands and the client library go with the master's. */
export class MixedFleet extends Fleet {
  constructor(readonly builds: { master: Build; minion: Build }) {
    super();
  }

  override launch(command, args, options) {
    const build = /^salt-(minion|call)$/.test(command) ? this.builds.minion : this.builds.master;
    return super.launch(join(build === 'new' ? BIN : join(RELEASED, 'bin'), command), args, options);
  }

  override connect() {
    if (this.builds.master === 'new') return super.connect();
    return createRequire(import.meta.url)(join(RELEASED, 'lib/client.cjs')).connect({ configDir: this.configDir });
  }

  /** Starts the new master on the files of one that has ended, and records the events again from the oldest. */
  async startNewMaster() {
    this.client.close();
    this.client = undefined;
    this.builds.master = 'new';
    await new Promise(setImmediate);
    this.events = [];
    await this.startMaster();
  }
}

export async function startMixed(builds, onFinished, { master = {}, files = {} } = {}) {
  const fleet = new MixedFleet({ ...builds });
  onFinished(() => fleet.close());
  for (const [name, text] of Object.entries(files)) fleet.write(name, text);
  await fleet.configure(master);
  await fleet.startMaster();
  return fleet;
}

/** What a job of `heldJob` returned, once it is known to have run once and to have one return event. */
export async function onlyReturn(fleet, expect, job, outcome = 'returned') {
  await expect.poll(job.outcome).toBe(outcome);
  await fleet.catchUp();
  expect([fleet.tagged(`salt/job/${job.jid}/ret/a`).length, job.marks()]).toEqual([1, 1]);
  return (await fleet.runner('jobs.lookup_jid', job.jid)).a;
}
