import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { silentLogger } from '@muster/config';
import { onTestFinished } from 'vitest';
import { HeldJobs } from '../src/jobs/held-jobs.ts';
import { Journal } from '../src/jobs/journal.ts';
import { Returns } from '../src/jobs/returns.ts';

export const jidOf = (number) => `2025010112000000000${number}`;

export function order(number, fun = 'cmd.run', more = {}) {
  return {
    jid: jidOf(number),
    calls: [{ fun, arg: [] }],
    multi: false,
    tgt: '*',
    tgt_type: 'glob',
    user: 'ops',
    ...more,
  };
}

export function returned(number, value = 'done') {
  return { jid: jidOf(number), interrupted: false, result: { return: value, retcode: 0, success: true } };
}

/** A promise that the test settles. */
export function gate() {
  const handles = {};
  return Object.assign(new Promise((open) => Object.assign(handles, { open })), handles);
}

/** A real journal in a temporary folder. `files` names what it holds, such as `1.job`. */
export function newJournal() {
  const root = mkdtempSync(join(tmpdir(), 'muster-journal-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const folder = join(root, 'journal');
  const files = () => (existsSync(folder) ? readdirSync(folder) : []).map((name) => name.replace(jidOf(''), '')).sort();
  return { root, folder, files, journal: new Journal(folder) };
}

/** The parts that the others report to, with a master that only keeps what it is told. */
export function newDaemon(disk = newJournal()) {
  const { journal } = disk;
  const [acknowledged, sent, reported] = [[], [], []];
  const uplink = {
    isConnected: true,
    /** The master answers once this has resolved. */
    stored: Promise.resolve(),
    async call(method, params) {
      sent.push({ method, ...params });
      await uplink.stored;
      return { jid: jidOf(9) };
    },
  };
  const log = silentLogger;
  const jobs = new HeldJobs(journal, (job) => acknowledged.push(job));
  const returns = new Returns({ jobs, journal, uplink, log, onReported: (...run) => reported.push(run) });
  return { ...disk, log, uplink, jobs, returns, acknowledged, sent, reported };
}
