import { appendFileSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { describe, test } from 'vitest';
import { childrenOf, freeze, startFleet, until } from './support/fleet.ts';
import { isAlive } from './support/signals.ts';

describe.concurrent('beacons', () => {
  const sent = (fleet, name) =>
    fleet.events.filter(({ tag }) => tag.startsWith(`salt/beacon/a/${name}/`)).map(({ data }) => data);

  test('load, memory, disk, processes and services report, and a bad one does not stop them', async ({
    expect,
    onTestFinished,
  }) => {
    const beacons = {
      load: [{ averages: { '1m': [9000, 9001] } }],
      memusage: [{ percent: '0%' }],
      diskusage: [{ '/': '0%' }],
      ps: [{ processes: { 'no-such-program': 'stopped' } }],
      service: [{ services: { 'no-such-service': { onchangeonly: true } } }],
    };
    // In the configuration, this one would stop the start.
    const files = { 'pillar/top.sls': 'base: {a: [own]}', 'pillar/own.sls': 'beacons: {unknown: [{}]}' };
    const fleet = await startFleet({ minions: { a: { beacons } }, files }, onTestFinished);
    await until(
      'two of each',
      () =>
        ['load', 'memusage', 'diskusage', 'ps'].every((name) => sent(fleet, name).length > 1) &&
        sent(fleet, 'service').length > 0,
    );
    expect(sent(fleet, 'load')[0]).toMatchObject({ id: 'a', '15m': expect.any(Number) });
    expect(sent(fleet, 'diskusage')[0]).toMatchObject({ mount: '/', diskusage: expect.any(Number) });
    expect(sent(fleet, 'ps')[0]).toMatchObject({ 'no-such-program': 'Stopped' });
    expect(sent(fleet, 'service')).toMatchObject([
      { service_name: 'no-such-service', 'no-such-service': { running: false } },
    ]);
    await until('the complaint', () =>
      readFileSync(fleet.path('a/var/log/salt/muster-minion'), 'utf8').includes('there is no beacon unknown'),
    );
    expect((await fleet.job('a', 'beacons.add', 'other', [{ beacon_module: 'memusage' }])).a.return).toContain(
      'percent is required',
    );
  });

  test('inotify and log, added at run time, follow files through replacement and an outage of the master', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({ minions: ['a'], files: { 'app.log': '', 'watched/sub/old': '' } }, onTestFinished);
    const [log, folder] = [fleet.path('app.log'), fleet.path('watched')];
    await fleet.job('a', 'beacons.add', 'inotify', [
      { files: { [folder]: { recurse: true, exclude: ['*.tmp'] } } },
      { interval: 0.1 },
    ]);
    await fleet.job('a', 'beacons.add', 'log', [
      { file: log },
      { tags: { alarm: { regex: 'ALARM' } } },
      { interval: 0.1 },
    ]);
    await until('the beacons watch', () => {
      appendFileSync(log, 'ALARM probe\n');
      return sent(fleet, 'log').length > 0;
    });
    await fleet.master.stop();
    fleet.write('watched/skipped.tmp', '');
    fleet.write('watched/sub/new', '');
    rmSync(`${folder}/sub/old`);
    renameSync(log, `${log}.1`);
    fleet.write('app.log', 'no ALARM here\r\nALARM rotated\r\n');
    await fleet.startMaster();
    await until(
      'the kept events',
      () => sent(fleet, 'inotify').length > 1 && sent(fleet, 'log').at(-1).raw !== 'ALARM probe',
    );
    expect(sent(fleet, 'log').filter(({ raw }) => raw !== 'ALARM probe')).toMatchObject([
      { raw: 'ALARM rotated', match: 'yes' },
    ]);
    expect(sent(fleet, 'inotify')).toMatchObject([
      { path: `${folder}/sub/new`, change: 'IN_CREATE' },
      { path: `${folder}/sub/old`, change: 'IN_DELETE' },
    ]);
  });

  test('adding, changing and removing a beacon leaves the others watching', async ({ expect, onTestFinished }) => {
    const often = { interval: 0.1 };
    const beacons = { service: [{ services: { 'no-such-service': { onchangeonly: true } } }, often] };
    const fleet = await startFleet({ minions: { a: { beacons } } }, onTestFinished);
    const change = async (fun, ...arg) => expect((await fleet.job('a', `beacons.${fun}`, ...arg)).a.retcode).toBe(0);
    const stopped = (program) => [{ processes: { [program]: 'stopped' } }, often];
    await until('the first report', () => sent(fleet, 'service').length > 0);

    await change('add', 'ps', stopped('no-such-one'));
    await until('the added beacon', () => sent(fleet, 'ps').length > 0);
    await change('modify', 'ps', stopped('no-such-two'));
    const changedAt = () => sent(fleet, 'ps').findIndex((data) => 'no-such-two' in data);
    await until('the changed beacon', () => changedAt() > 0 && sent(fleet, 'ps').length > changedAt() + 3);
    await change('delete', 'ps');
    await change('add', 'memusage', [{ percent: '0%' }, often]);
    await until('the last beacon', () => sent(fleet, 'memusage').length > 3);

    expect(sent(fleet, 'service')).toHaveLength(1);
    expect(sent(fleet, 'ps').findLastIndex((data) => 'no-such-one' in data)).toBe(changedAt() - 1);
    const firstOfMemory = fleet.events.findIndex(({ tag }) => tag === 'salt/beacon/a/memusage/');
    expect(fleet.events.findLastIndex(({ tag }) => tag === 'salt/beacon/a/ps/')).toBeLessThan(firstOfMemory);
  });

  test('events that wait for the master outlive a change of the beacons', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'], files: { 'app.log': '' } }, onTestFinished);
    const log = fleet.path('app.log');
    await fleet.job('a', 'beacons.add', 'log', [{ file: log }, { tags: { any: { regex: '.' } } }, { interval: 0.1 }]);
    await until('the beacon watches', () => {
      appendFileSync(log, 'probe\n');
      return sent(fleet, 'log').length > 0;
    });
    await fleet.master.stop();
    appendFileSync(log, 'one\ntwo\n');
    const add = ['beacons.add', 'memusage', '[{percent: 0%}]'];
    expect((await fleet.run('salt-call', '-c', fleet.path('a/etc'), '--local', ...add)).code).toBe(0);
    await fleet.startMaster();
    await until('the added beacon', () => sent(fleet, 'memusage').length > 0);
    const lines = () => sent(fleet, 'log').flatMap(({ raw }) => (raw === 'probe' ? [] : [raw]));
    await expect.poll(lines).toEqual(['one', 'two']);
  });

  test('a process that hangs is replaced when the beacons change', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: { a: { beacons: { memusage: [{ percent: '0%' }] } } } }, onTestFinished);
    await until('the first report', () => sent(fleet, 'memusage').length > 0);
    const hung = childrenOf(fleet.minions.a.pid).find((pid) =>
      readFileSync(`/proc/${pid}/cmdline`, 'latin1').includes('beacons'),
    );
    await freeze(hung);
    await fleet.job('a', 'beacons.add', 'ps', [{ processes: { 'no-such-program': 'stopped' } }]);
    await until('the added beacon', () => sent(fleet, 'ps').length > 0);
    expect(isAlive(hung)).toBe(false);
  });
});
