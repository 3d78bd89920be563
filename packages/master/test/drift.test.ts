import { callOf } from '@muster/protocol';
import { dict, dumpJson, toValue } from '@muster/values';
import { expect, test } from 'vitest';
import { reportByMinion } from '../src/drift/by-minion.ts';
import { reportByState } from '../src/drift/by-state.ts';
import { findingsOf } from '../src/drift/findings.ts';
import { DriftHistory } from '../src/drift/history.ts';
import { DriftRecorder } from '../src/drift/recorder.ts';
import { RegularChecks } from '../src/drift/regular-checks.ts';
import { EventBus } from '../src/events/bus.ts';
import { ReturnWrites } from '../src/jobs/return-writes.ts';
import { Database } from '../src/store/sqlite/database.ts';
import { forEachStore, helpersFor, openSqlite } from './stores.ts';
import { temporaryFolder } from './support.ts';

const HOUR = 3_600_000;
const plain = (value) => JSON.parse(dumpJson(value));
const keyOf = (fun, id) => `${fun.split('.')[0]}_|-${id}_|-${id}_|-${fun.split('.')[1]}`;
const state = (fun, id, result, fields = {}) => ({ [keyOf(fun, id)]: { result, comment: '', changes: {}, ...fields } });
const differing = (id, diff = 'x') => state('file.managed', id, null, { changes: { diff } });
const FINE = state('file.managed', 'fine', true);
const WHOLE = { fun: 'state.apply', whole: true, dry: true, always: [] };

function driftOf({ store, time, jobWrite }) {
  const clock = { wall: () => time.now };
  const bus = new EventBus(store, undefined, clock, 1_000_000);
  const parts = { store, bus, clock, maxAgeMs: HOUR };
  const recorder = new DriftRecorder(parts);
  /** Stores a job, and gives a function that makes the write of a minion's return. */
  async function start(ids = ['a']) {
    const write = jobWrite('sent', ids);
    write.job.calls = [callOf('state.apply')];
    await store.write([write]);
    const writes = new ReturnWrites(write.job, bus, recorder);
    return (states, { id = 'a', masked = undefined, ...run } = {}) =>
      writes.of(id, {
        result: { return: toValue(states), retcode: 0, success: true },
        masked: masked && toValue(masked),
        state_runs: [{ ...WHOLE, ...run }],
      });
  }
  return {
    parts,
    recorder,
    start,
    run: async (states, options) => store.write([(await start())(states, options)]),
    report: async (from = store) => plain(await reportByMinion({ ...parts, store: from }, { minions: ['a'] })).a,
    events: async () =>
      (await store.eventsAfter('oldest', (tag) => tag.startsWith('muster/drift/a/'))).events.map(({ data }) =>
        data.get('status'),
      ),
  };
}

function openAlone() {
  const time = { now: 1_000_000 };
  const store = openSqlite(`${temporaryFolder()}/store`, time);
  const opened = { store, time, ...helpersFor(store, time) };
  return { ...opened, ...driftOf(opened) };
}

forEachStore((open) => {
  test('a repeated return changes nothing, and a late one does not replace a newer record', async () => {
    const opened = await open();
    const { store, time } = opened;
    const { start, report, events } = driftOf(opened);
    const [late, first, queued] = [await start(), await start(), await start()];
    const newest = await start();
    const ended = time.now;
    time.now += 1000;
    await store.write([first(FINE, { ended: ended + 20 }), newest(differing('motd'), { ended: ended + 30 })]);
    await store.write([newest(FINE, { ended: ended + 40 }), late(FINE, { ended: ended + 10 })]);
    expect(await events()).toEqual(['compliant', 'drifted']);
    // Its job is older, but it ran last.
    await store.write([queued(FINE, { ended: ended + 50 })]);
    expect([(await report()).status, await events()]).toEqual(['compliant', ['compliant', 'drifted', 'compliant']]);
  });

  test('only a real run clears the real failure of a state that runs every time', async () => {
    const opened = await open();
    const { run, report, events } = driftOf(opened);
    const always = [keyOf('cmd.run', 'migrate')];
    const check = { ...state('cmd.run', 'migrate', null), ...FINE };
    const failure = state('cmd.run', 'migrate', false, { comment: 'It ran', changes: { stderr: 'no database' } });
    await run({ ...state('file.managed', 'fine', false), ...failure }, { dry: false, always });
    const { since } = await report();
    const comment = 'It ran\nIt failed in the last real highstate, and no run since could show that it is mended.';
    const standing = { id: 'migrate', result: false, comment, changes: { stderr: 'no database' }, since };
    for (const returned of [check, ['Rendering failed'], { ...differing('motd'), ...check }]) {
      opened.time.now += 1000;
      await run(returned, { always });
      const { status, differences, always: apart } = await report();
      expect([status, differences[0], apart]).toMatchObject(['failed', standing, []]);
    }
    expect((await report()).differences.map(({ id }) => id)).toEqual(['migrate', 'motd']);
    await run(state('cmd.run', 'migrate', false, { comment: 'No such cwd' }), { always });
    expect((await report()).differences).toMatchObject([{ comment: 'No such cwd', since }]);
    await run(check, { always });
    await run(state('cmd.run', 'migrate', true), { dry: false, always });
    await run(check, { always });
    expect(await events()).toEqual(['failed', 'compliant']);
  });

  test('a record outlives its job, is in a backup, ages once, and goes with the key', async () => {
    const opened = await open();
    const { store, time, prune } = opened;
    const { run, report, events, recorder } = driftOf(opened);
    await run(differing('motd'));
    const { since } = await report();
    time.now += HOUR + 1;
    await prune({ jobsBefore: time.now, historyBefore: time.now });
    const ageing = { op: 'drift', ...recorder.ageingOf('a') };
    await store.write([ageing, ageing]);
    const aged = await report();
    expect([await store.job(aged.jid), await events()]).toEqual([undefined, ['drifted', 'unknown']]);
    expect(aged).toMatchObject({ status: 'unknown', last_status: 'drifted', differences: [{ id: 'motd', since }] });

    const copy = `${temporaryFolder()}/copy`;
    await store.copyTo(copy);
    expect(await report(openSqlite(copy))).toEqual(aged);
    await store.write([{ op: 'forgetMinion', id: 'a' }]);
    expect(await report()).toMatchObject({ status: 'unknown', checked: null });
  });
});

test('a store of version 2 gains the table', async () => {
  const path = `${temporaryFolder()}/store`;
  const old = Database.open(path, false);
  for (const sql of ['DROP TABLE drift', 'PRAGMA user_version = 2', `INSERT INTO meta VALUES ('mark:kept', 'yes')`])
    old.run(sql);
  old.close();
  const store = openSqlite(path);
  expect([await store.drift.read(['a'], ['head']), await store.mark('kept')]).toEqual([[], 'yes']);
});

test("a minion's clock that is set back does not freeze its record", async () => {
  const { time, run, report } = openAlone();
  await run(FINE, { ended: time.now + HOUR });
  time.now += 1000;
  await run(differing('motd'), { ended: 5 });
  expect((await report()).status).toBe('drifted');
});

test.each([
  ['was found by a dry run', true, state('cmd.run', 'x', null), 'compliant'],
  ['is of a state that has gone', false, FINE, 'compliant'],
  ['is of a state that now has nothing to do', false, state('cmd.run', 'x', true), 'compliant'],
  ['is of a state that compares first', false, state('cmd.run', 'x', null), 'drifted'],
])('a dry run clears a failure that %s', async (_name, dry, returned, status) => {
  const { run, report } = openAlone();
  await run(state('cmd.run', 'x', false), { dry });
  await run(returned, { always: dry ? [keyOf('cmd.run', 'x')] : [] });
  expect((await report()).status).toBe(status);
});

test('a record holds only what the masked return shows, and a huge diff only in part', async () => {
  const { run, report } = openAlone();
  await run(
    { ...differing('hunter2', 'hunter2'), ...differing('big', 'y'.repeat(100_000)) },
    {
      masked: { ...differing('***', '***'), ...differing('big', 'y'.repeat(100_000)) },
    },
  );
  const [hidden, big] = (await report()).differences;
  expect([hidden.name, hidden.changes, big.changes.diff.slice(32_768)]).toEqual([
    '***',
    { diff: '***' },
    '... VALUE_TRIMMED from 100000 characters',
  ]);
  await run(differing('hunter2'), { masked: 'VALUE_TRIMMED' });
  expect(await report()).toMatchObject({ status: 'drifted' });
  expect(JSON.stringify(await report())).not.toContain('hunter2');
});

test('minions are grouped by state, and within it by how they differ', async () => {
  const { store, start, parts } = openAlone();
  const diffs = { a: '1', b: '2', c: '2', d: '3', e: '4', f: '2', g: '4' };
  const minions = Object.keys(diffs);
  const returnOf = await start(minions);
  await store.write(minions.map((id) => returnOf({ ...FINE, ...differing('motd', diffs[id]) }, { id })));
  const { states, counts } = plain((await reportByState(parts, { minions: [...minions, 'new'] })).report);
  expect(counts).toEqual({ compliant: 0, drifted: 7, failed: 0, unknown: 1 });
  expect(states).toMatchObject([{ name: 'motd', count: 7, minions, variant_count: 4 }]);
  expect(states[0].variants).toMatchObject([
    { minions: ['b', 'c', 'f'], changes: { diff: '2' } },
    { minions: ['e', 'g'], changes: { diff: '4' } },
    { count: 1 },
  ]);
});

const HELD_BACK = 'Not run, because this minion does not meet the global state conditions';
const COMMAND = state('cmd.run', 'date', null);
const SERVICE = state('service.running', 'nginx', null);

function kindsIn(call, returned, state_runs = undefined, retcode = 0) {
  const value = toValue(returned);
  const found = findingsOf({ calls: [call], multi: false }, { result: { return: value, retcode }, state_runs }, value);
  return found && (found.error ?? found.states.map(({ kind }) => kind).join());
}

test.each([
  ['a preview in pchanges', {}, state('user.present', 'ada', null, { pchanges: { new: true } }), 'drifted'],
  ['a change that a dry run calls a success', {}, state('x.y', 'z', true, { changes: { a: 1 } }), 'drifted'],
  ['a change that a real run has made', { dry: false }, state('x.y', 'z', true, { changes: { a: 1 } }), ''],
  ['a failure in a dry run', {}, state('file.managed', 'motd', false), 'failed'],
  ['a failure of one that always runs', { always: [keyOf('cmd.run', 'x')] }, state('cmd.run', 'x', false), 'failed'],
  ['a state that the configuration holds back', {}, state('pkg.installed', 'vim', null, { comment: HELD_BACK }), ''],
  ['errors', {}, ['No matching sls'], 'No matching sls'],
  ['a partial run', { whole: false }, FINE, undefined],
])('a described run: %s', (_name, run, returned, expected) => {
  expect(kindsIn(callOf('state.apply'), returned, [{ ...WHOLE, ...run }])).toBe(expected);
});

test.each([
  ['state.apply', [], FINE, ''],
  ['state.highstate', [true], differing('motd'), 'drifted'],
  ['state.apply', ['test=True'], SERVICE, 'drifted'],
  ['state.apply', [dict({ test: true, __pub_jid: '1' })], { ...COMMAND, ...SERVICE }, 'undecided,undecided'],
  ['state.test', [], { ...COMMAND, ...differing('motd') }, 'undecided,drifted'],
  ['state.apply', [], ['Rendering SLS failed'], 'Rendering SLS failed'],
  ['state.apply', [], ['The function "state.apply" is running as PID 12 and was started at noon'], undefined],
  ['state.apply', [], 'The minion is in blackout', undefined],
  ['state.apply', [], { result: true, comment: 'Job queued', queued: true }, undefined],
  ['state.apply', ['nginx'], FINE, undefined],
  ['state.sls', [], FINE, undefined],
  ...['mock=True', 'exclude=nginx', 'mods=nginx', 'saltenv=dev', 'pillar={a: 1}'].map((word) => [
    'state.apply',
    [word],
    FINE,
    undefined,
  ]),
])('an inferred run: %s %j', (fun, arg, returned, expected) => {
  expect(kindsIn({ fun, arg }, returned)).toBe(expected);
});

test('regular checks are spread, and a new leader neither repeats nor bunches them', async () => {
  const { store, time, parts, run, jobWrite } = openAlone();
  const ids = ['a', 'busy', 'absent', ...Array.from({ length: 600 }, (_, index) => `web${index}`)];
  const busy = jobWrite('running', ['busy']);
  busy.job.calls = [callOf('state.sls')];
  await store.write([busy]);
  const jobs = [];
  const publish = ({ tgt }, alongside) => store.write(alongside).then(() => jobs.push(tgt));
  const around = {
    ...parts,
    fleet: { ids: () => ids },
    presence: { isPresent: (id) => id !== 'absent' },
    dispatcher: { publish },
  };
  for (let minute = 0; minute < 60; minute++) {
    const startedAt = time.now;
    if (minute % 20 === 0) await run(FINE);
    time.now = startedAt + HOUR / 60;
    await new RegularChecks(around, HOUR).step();
  }
  expect(jobs.flat().sort()).toEqual(ids.slice(3).sort());
  time.now += 10 * HOUR;
  await new RegularChecks(around, HOUR).step();
  expect(Math.max(...jobs.map(({ length }) => length))).toBeLessThan(60);
});

test('the history has a point for each change, and fewer of the old ones', async () => {
  const marks = new Map();
  const history = new DriftHistory({
    mark: async (name) => marks.get(name),
    write: async ([{ name, value }]) => marks.set(name, value),
  });
  const note = (drifted, now) => history.note({ compliant: 0, drifted, failed: 0, unknown: 1 }, now);
  for (const [now, drifted] of [0, 1, 1, 2].entries()) await note(drifted, now);
  expect((await history.read()).map(({ drifted }) => drifted)).toEqual([1, 2]);
  for (let minute = 1; minute <= 620; minute++) await note(minute + 2, minute * 60_000);
  expect(await history.read()).toHaveLength(502);
});
