import { expect, test } from 'vitest';
import { gate, jidOf, newDaemon, order, returned } from './support.ts';

async function daemonRunning(job = order(1)) {
  const daemon = newDaemon();
  const held = { phase: 'started', order: job, pid: 4321 };
  daemon.jobs.add(job.jid, held);
  await daemon.jobs.writeToJournal(held);
  held.order = undefined;
  return daemon;
}

test('a job stays in the journal until the master has stored its first return', async () => {
  const { returns, journal, uplink, sent, files } = await daemonRunning();
  uplink.stored = gate();
  await journal.recordReturn(returned(1));
  returns.collect(jidOf(1), { why: 'it ended' });
  await expect.poll(() => sent).toHaveLength(1);
  expect([returns.finish(returned(1, 'again')), files()]).toEqual([false, ['1.job', '1.return']]);
  uplink.stored.open();
  await expect.poll(files).toEqual([]);
  expect(returns.finish(returned(1, 'again'))).toBe(true);
  expect(sent).toEqual([{ method: 'job.return', ...returned(1) }]);
});

test('a new session is told of the jobs that run', async () => {
  const { returns, jobs, acknowledged } = await daemonRunning();
  jobs.add(jidOf(2), { phase: 'waiting', order: order(2) });
  returns.sendKept();
  expect(acknowledged).toEqual([{ jid: jidOf(1), pid: 4321 }]);
});

test.each([
  ['with its calls', [], { calls: order(1).calls }],
  ['without calls that are too large', ['x'.repeat(40_000)], {}],
])('a return from before this session describes its job, %s', async (_, arg, described) => {
  const { returns, uplink, sent } = await daemonRunning({ ...order(1), calls: [{ fun: 'cmd.run', arg }] });
  uplink.isConnected = false;
  returns.finish(returned(1));
  uplink.isConnected = true;
  returns.sendKept();
  await expect.poll(() => sent.map(({ recalled }) => recalled)).toEqual([{ multi: false, user: 'ops', ...described }]);
});
