import { writeFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Admission } from '../src/jobs/admission.ts';
import { laneOf } from '../src/jobs/lanes.ts';
import { ScheduledJobs } from '../src/jobs/scheduled-jobs.ts';
import { Turns } from '../src/jobs/turns.ts';
import { gate, jidOf, newDaemon, order, returned } from './support.ts';

const isQuick = (fun) => ['test.ping', 'pillar.get'].includes(fun);
const ON_GRAINS = { condition: { targets: [] } };

/** One job process at a time. `started` has the journal's files at each start, and `end` ends that job. */
function newAdmission(parts = {}) {
  const daemon = newDaemon();
  const started = [];
  const start = (where) => async (job, held) => {
    held.phase = 'started';
    const ended = gate();
    started.push({ jid: job.jid, where, files: daemon.files(), end: ended.open });
    await ended;
    daemon.returns.finish({ ...returned(0), jid: job.jid });
  };
  const stopping = new AbortController();
  const admission = new Admission(
    {
      ...daemon,
      turns: new Turns({ process_count_max: 1 }),
      spawner: { runInline: start('daemon'), runInProcess: start('process') },
      laneOf: (job) => laneOf(job, isQuick),
      pillar: async () => undefined,
      refusalOf: async () => undefined,
      ...parts,
    },
    stopping.signal,
  );
  const untilStarted = (...numbers) => expect.poll(() => started.map(({ jid }) => jid)).toEqual(numbers.map(jidOf));
  return { ...daemon, admission, started, stopping, untilStarted };
}

test.each([
  [['test.ping'], {}, 'quick'],
  [['test.ping', 'pillar.get'], {}, 'pillar'],
  [['test.ping', 'cmd.run'], {}, 'process'],
  [['test.sleep'], {}, 'process'],
  [['saltutil.kill_job'], {}, 'urgent'],
  [['saltutil.kill_job', 'cmd.run'], {}, 'process'],
  [['test.ping'], { tgt_type: 'own', tgt: null, schedule: 'often' }, 'process'],
  [['state.apply'], { tgt_type: 'own', tgt: 'web' }, 'process'],
  [['pillar.items'], { tgt_type: 'own', tgt: null }, 'urgent'],
])('%j with %j waits in the lane %s', (functions, more, lane) => {
  expect(laneOf({ ...order(1), calls: functions.map((fun) => ({ fun })), ...more }, isQuick)).toBe(lane);
});

describe('at most once', () => {
  test.each([
    ['cmd.run', 'process', ['1.job']],
    ['test.ping', 'daemon', []],
    ['pillar.get', 'daemon', []],
  ])('%s starts in a %s with %j in the journal', async (fun, where, files) => {
    const { admission, started, acknowledged, untilStarted } = newAdmission();
    admission.take(order(1, fun));
    await untilStarted(1);
    expect([started, acknowledged]).toMatchObject([[{ where, files }], []]);
  });

  test('a copy is ignored while the job is held, and after its return is stored', async () => {
    const { admission, started, jobs, sent, untilStarted } = newAdmission();
    for (let copies = 0; copies < 2; copies++) admission.take(order(1));
    await untilStarted(1);
    started[0].end();
    await expect.poll(() => jobs.size).toBe(0);
    admission.take(order(1));
    admission.take(order(2));
    await untilStarted(1, 2);
    expect(sent).toHaveLength(1);
  });

  test('a job that cannot be journalled is refused', async () => {
    const { admission, started, sent, folder } = newAdmission();
    writeFileSync(folder, 'not a folder');
    admission.take(order(1));
    await expect.poll(() => sent[0]?.result.return).toContain('The minion did not run the job');
    expect(started).toEqual([]);
  });

  test('a daemon that stops while it journals a job takes the job out again', async () => {
    const { admission, journal, stopping, started, files } = newAdmission();
    const [written, recordJob] = [gate(), journal.recordJob.bind(journal)];
    journal.recordJob = async (job) => {
      await recordJob(job);
      stopping.abort();
      written.open(files());
    };
    admission.take(order(1));
    expect(await written).toEqual(['1.job']);
    await expect.poll(files).toEqual([]);
    expect(started).toEqual([]);
  });
});

describe('the queue', () => {
  test('a job waits as queued and unjournalled, while quick and urgent ones pass it', async () => {
    const { admission, started, acknowledged, files, untilStarted } = newAdmission();
    for (const job of [order(1), order(2)]) admission.take(job);
    await untilStarted(1);
    for (const job of [order(3, 'test.ping'), order(4, 'saltutil.kill_job')]) admission.take(job);
    await untilStarted(1, 3, 4);
    expect([acknowledged, files()]).toEqual([[{ jid: jidOf(2), queued: true }], ['1.job', '4.job']]);
    expect([1, 2].map((number) => admission.isWaiting(jidOf(number)))).toEqual([false, true]);
    started[0].end();
    await untilStarted(1, 3, 4, 2);
  });

  test('only a ping starts before the first pillar', async () => {
    const pillar = gate();
    const { admission, untilStarted } = newAdmission({ pillar: () => pillar });
    for (const job of [order(1, 'pillar.get'), order(2, 'test.ping')]) admission.take(job);
    await untilStarted(2);
    pillar.open();
    await untilStarted(2, 1);
  });

  test.each([
    ['one', jidOf(2), [2], [1, 3]],
    ['all', undefined, [2, 3], [1, 4]],
  ])('withdrawing %s leaves a return in the journal, and such a job never starts', async (_, jid, gone, ran) => {
    const { admission, started, journal, uplink, untilStarted } = newAdmission();
    uplink.isConnected = false;
    for (const number of [1, 2, 3]) admission.take(order(number));
    await untilStarted(1);
    expect(await admission.withdraw(jidOf(1))).toEqual([]);
    expect(await admission.withdraw(jid)).toEqual(gone.map(jidOf));
    for (const number of gone) expect(journal.readReturn(jidOf(number))).toMatchObject({ interrupted: true });
    admission.take(order(4));
    started[0].end();
    await untilStarted(...ran);
  });
});

describe('a target on grains or pillar', () => {
  test.each([
    ['not_matched', 'contradict'],
    ['undecided', 'cannot confirm'],
  ])('that is %s ends the job', async (refused, words) => {
    const { admission, started, sent, files } = newAdmission({ refusalOf: async () => refused });
    admission.take(order(1, 'cmd.run', ON_GRAINS));
    await expect.poll(() => sent).toMatchObject([{ refused, result: { return: expect.stringContaining(words) } }]);
    expect([started, files()]).toEqual([[], []]);
  });

  test('is checked again after a wait', async () => {
    const verdicts = [undefined, 'not_matched'];
    const { admission, started, sent, untilStarted } = newAdmission({ refusalOf: async () => verdicts.shift() });
    for (const job of [order(1), order(2, 'cmd.run', ON_GRAINS)]) admission.take(job);
    await untilStarted(1);
    admission.take(order(3));
    started[0].end();
    await untilStarted(1, 3);
    expect(sent.find(({ jid }) => jid === jidOf(2))).toMatchObject({ refused: 'not_matched' });
  });
});

describe('a scheduled job', () => {
  const nightly = { calls: order(0).calls, user: 'root', schedule: 'nightly' };
  const scheduledIn = (daemon, more = {}) =>
    new ScheduledJobs({ ...daemon, secrets: { foundIn: () => ['hunter2'] }, reportsAs: 'web', ...more });

  test.each([
    ['is reported', true, 'web', 1],
    ['is not reported unless it asks', false, 'web', 0],
    ['is not reported without a master', true, null, 0],
  ])('%s', async (_, isReported, reportsAs, reports) => {
    const daemon = newAdmission();
    const ended = scheduledIn(daemon, { reportsAs }).run(nightly, isReported);
    await expect.poll(() => daemon.started).toHaveLength(1);
    const [{ jid, end }] = daemon.started;
    expect([daemon.jobs.openJobs(), daemon.acknowledged]).toEqual([[], []]);
    end();
    expect((await ended).result.return).toBe('done');
    await expect.poll(daemon.files).toEqual([]);
    const report = { method: 'job.report', origin: jid, schedule: 'nightly', secrets: ['hunter2'] };
    expect(daemon.sent).toMatchObject(Array(reports).fill(report));
    expect(daemon.reported).toEqual(Array(reports).fill(['nightly', jidOf(9)]));
  });

  test('is journalled before it waits, under an id of its own', async () => {
    const daemon = newAdmission({ pillar: gate });
    const scheduled = scheduledIn(daemon);
    for (let count = 0; count < 3; count++) void scheduled.run(nightly, true);
    await Promise.all(daemon.jobs.entries().map(([, { journalling }]) => journalling));
    await nextTurn();
    expect([daemon.journal.recover().length, daemon.started, daemon.acknowledged]).toEqual([3, [], []]);
    expect(scheduled.adoptedRunsOf('nightly')).toBe(0);
  });

  test('is not kept for a master that is owed too many returns', () => {
    const admitted = [];
    const admission = { admit: ({ tgt }) => admitted.push(tgt) };
    for (const size of [9999, 10_000]) void scheduledIn(newDaemon(), { admission, jobs: { size } }).run(nightly, true);
    expect(admitted).toEqual(['web', null]);
  });
});
