import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decode, replaceFileDurably } from '@muster/protocol';
import { dict } from '@muster/values';
import { expect, test } from 'vitest';
import { isAlive, signalProcess } from '../../../test/support/signals.ts';
import { ProcessPool } from '../src/jobs/process-pool.ts';
import { Spawner } from '../src/jobs/spawning.ts';
import { gate, jidOf, newDaemon, order, returned } from './support.ts';

/** The job's program saves its input as `input`, and then runs `script`. */
async function newSpawner(script = '') {
  const daemon = newDaemon();
  const [jobProgram, inputFile] = ['job.cjs', 'input'].map((name) => join(daemon.root, name));
  const save = `const fs = require('fs'); fs.writeFileSync(${JSON.stringify(inputFile)}, fs.readFileSync(0));`;
  writeFileSync(jobProgram, save + script);
  const inherited = () => ({ opts: dict(), grains: dict({ os: 'Debian' }) });
  const processes = new ProcessPool(jobProgram);
  const spawner = new Spawner({
    ...daemon,
    jobProgram,
    nodes: processes,
    inherited,
    execute: async () => returned(1),
    supervise() {},
  });
  const held = { phase: 'waiting', order: order(1) };
  daemon.jobs.add(jidOf(1), held);
  await daemon.jobs.writeToJournal(held);
  return { ...daemon, spawner, held, inputFile, processes, jobProgram };
}

test('a process is journalled and acknowledged before the first wait, and is given its job', async () => {
  const { spawner, held, journal, acknowledged, inputFile } = await newSpawner();
  const ended = spawner.runInProcess(order(1), held, undefined);
  expect([held.phase, journal.livingProcess(jidOf(1))]).toEqual(['started', held.pid]);
  expect(acknowledged).toEqual([{ jid: jidOf(1), pid: expect.any(Number) }]);
  await ended;
  const input = decode(readFileSync(inputFile));
  expect([input.get('job').get('jid'), input.get('grains')]).toEqual([jidOf(1), dict({ os: 'Debian' })]);
});

test('a process that the journal cannot record gets no input', async () => {
  const { spawner, held, journal, acknowledged, inputFile } = await newSpawner();
  const pid = gate();
  journal.recordProcess = (_jid, given) => {
    pid.open(given);
    throw new Error('the disk is full');
  };
  await expect(spawner.runInProcess(order(1), held, undefined)).rejects.toThrow('the disk is full');
  await expect.poll(async () => existsSync(inputFile) && !isAlive(await pid)).toBe(true);
  expect([readFileSync(inputFile, 'utf8'), acknowledged, held.phase]).toEqual(['', [], 'waiting']);
});

test.each([
  ['exits', 'process.exit(3)', () => {}, 'exited with code 3', 1],
  ['is killed', 'setTimeout(() => {}, 60_000)', (pid) => signalProcess(pid, 'SIGKILL'), 'ended by SIGKILL', 137],
])('a process that %s without a result is reported as interrupted', async (_, script, end, why, retcode) => {
  const { spawner, held, sent } = await newSpawner(script);
  void spawner.runInProcess(order(1), held, undefined);
  end(held.pid);
  const result = { return: expect.stringContaining(why), retcode };
  await expect.poll(() => sent).toMatchObject([{ interrupted: true, result }]);
});

/** It journals no return, but says that it stands by, and ends when it is dismissed. */
const STANDS_BY = 'fs.writeSync(3, "x"); fs.readFileSync(3);';

test('a process that stands by is no longer the process of its job, and takes the next', async () => {
  const { spawner, held, journal, processes } = await newSpawner(STANDS_BY);
  await spawner.runInProcess(order(1), held, undefined);
  expect([isAlive(held.pid), journal.livingProcess(jidOf(1))]).toEqual([true, undefined]);
  const next = processes.take(() => undefined);
  next.dismiss();
  expect(next.child.pid).toBe(held.pid);
});

test.each([
  ['it was dismissed while it worked', ({ processes }) => processes.dismissAll()],
  ['its program has been replaced', ({ jobProgram }) => replaceFileDurably(jobProgram, readFileSync(jobProgram))],
  ['the journal cannot forget it', ({ journal }) => Object.assign(journal, { forgetProcess: () => false })],
])('a process does not stand by if %s', async (_, disturb) => {
  const parts = await newSpawner(STANDS_BY);
  const { spawner, held, processes } = parts;
  const ended = spawner.runInProcess(order(1), held, undefined);
  disturb(parts);
  await ended;
  const next = processes.take(() => undefined);
  expect(next).toBeUndefined();
  await expect.poll(() => isAlive(held.pid)).toBe(false);
});

test('a job in the daemon keeps its turn until its return is stored', async () => {
  const { spawner, held, uplink, sent } = await newSpawner();
  uplink.stored = gate();
  let isOver = false;
  void spawner.runInline(order(1), held, true).then(() => {
    isOver = true;
  });
  expect(held.phase).toBe('started');
  await expect.poll(() => sent).toMatchObject([returned(1)]);
  expect(isOver).toBe(false);
  uplink.stored.open();
  await expect.poll(() => isOver).toBe(true);
});

test('a job without a turn is over before its return is stored, and stays held until then', async () => {
  const { spawner, held, uplink, sent, jobs } = await newSpawner();
  uplink.stored = gate();
  await spawner.runInline(order(1), held, false);
  await expect.poll(() => sent).toMatchObject([returned(1)]);
  expect(jobs.size).toBe(1);
  uplink.stored.open();
  await expect.poll(() => jobs.size).toBe(0);
});
