import { cpSync } from 'node:fs';
import { describe, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { relayTo } from './support/relay.ts';

// These check what happens and why. The tracker's own tests check when, and `npm run bench:presence` measures it.
const changesOf = (fleet, id) =>
  fleet.events
    .filter(({ tag }) => tag.startsWith(`muster/presence/${id}/`))
    .map(({ data }) => `${data.change} ${data.reason}`);

/** Every source of presence, which must all say the same. */
async function presentEverywhere(fleet, expect) {
  const present = await fleet.runner('manage.present');
  await fleet.catchUp();
  const replayed = new Set();
  for (const change of fleet.tagged('salt/presence/change')) {
    for (const id of change.lost) replayed.delete(id);
    for (const id of change.new) replayed.add(id);
  }
  expect([...replayed].sort()).toEqual(present);
  for (const name of ['alived', 'joined', 'allowed', 'list_state', 'up']) {
    expect(await fleet.runner(`manage.${name}`)).toEqual(present);
  }
  return present;
}

describe.concurrent('presence', () => {
  test.for([
    ['SIGTERM', 'goodbye'],
    ['SIGKILL', 'connection_closed'],
  ])('%s loses a minion without a timeout, though another shares its address', async ([signal, reason], context) => {
    const { expect, onTestFinished } = context;
    // No heartbeat is missed within this test, so only the close can explain the loss.
    const fleet = await startFleet({ master: { heartbeat_interval: 600 }, minions: ['a', 'b'] }, onTestFinished);
    await fleet.minions.a.stop(signal);
    await expect.poll(() => changesOf(fleet, 'a')).toEqual(['new connected', `lost ${reason}`]);
    expect(await presentEverywhere(fleet, expect)).toEqual(['b']);
    expect(await fleet.runner('manage.not_present')).toEqual(['a']);
    expect(await fleet.job('*', 'test.ping')).toMatchObject({ a: { outcome: 'not_connected' }, b: { return: true } });

    await fleet.startMinion('a');
    expect(await presentEverywhere(fleet, expect)).toEqual(['a', 'b']);
    const history = (await fleet.runner('manage.history', 'a')).a;
    expect(history.map((entry) => entry.reason)).toEqual(['connected', reason, 'connected']);
  });

  test('a frozen minion is lost by its silence, and is new when it thaws', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a', 'b'] }, onTestFinished);
    fleet.minions.a.signal('SIGSTOP');
    await expect.poll(() => changesOf(fleet, 'a')).toEqual(['new connected', 'lost silence']);
    expect(await presentEverywhere(fleet, expect)).toEqual(['b']);
    fleet.minions.a.signal('SIGCONT');
    await expect.poll(() => changesOf(fleet, 'a')).toEqual(['new connected', 'lost silence', 'new connected']);
    expect(changesOf(fleet, 'b')).toEqual(['new connected']);
    expect(fleet.tagged('salt/minion/a/start')).toHaveLength(1);
  });

  test.for([[['request', 'publish']], [['request']], [['publish']]])(
    'behind a port mapping, a cut of %j loses the minion until it heals',
    async ([ports], { expect, onTestFinished }) => {
      const fleet = await startFleet({}, onTestFinished);
      const relay = await relayTo(fleet, onTestFinished);
      await fleet.startMinion('a', relay.settings);
      for (const port of ports) relay[port].isCut = true;
      await expect.poll(() => changesOf(fleet, 'a')).toHaveLength(2);
      expect(await presentEverywhere(fleet, expect)).toEqual([]);
      for (const port of ports) relay[port].isCut = false;
      await expect.poll(() => changesOf(fleet, 'a')).toHaveLength(3);
      expect(await fleet.job('a', 'test.ping')).toMatchObject({ a: { return: true } });
    },
  );

  test.for(['SIGTERM', 'SIGKILL'])(
    'a master restarted after %s announces only the minion that died meanwhile',
    async (signal, { expect, onTestFinished }) => {
      const fleet = await startFleet({ minions: ['a', 'b'] }, onTestFinished);
      await fleet.master.stop(signal);
      await fleet.minions.b.stop('SIGKILL');
      await fleet.startMaster();
      expect(await fleet.job('*', 'test.ping')).toMatchObject({ a: { return: true }, b: { outcome: 'not_delivered' } });
      expect(await presentEverywhere(fleet, expect)).toEqual(['a']);
      expect(changesOf(fleet, 'a')).toEqual(['new connected']);
      expect(changesOf(fleet, 'b')).toEqual(['new connected', 'lost not_back']);
      expect(await fleet.runner('cache.grains', '*')).toMatchObject({ a: { id: 'a' }, b: { id: 'b' } });
    },
  );

  test('a master that stalls until its minions give up announces nothing', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a', 'b'] }, onTestFinished);
    fleet.master.signal('SIGSTOP');
    for (const minion of Object.values(fleet.minions)) await expect.poll(() => minion.stderr).toMatch('fallen silent');
    fleet.master.signal('SIGCONT');
    // Past the grace period: a minion that is frozen only now takes as long to be lost.
    await fleet.startMinion('witness');
    await fleet.minions.witness.signal('SIGSTOP');
    await expect.poll(() => changesOf(fleet, 'witness')).toHaveLength(2);
    expect(await fleet.job('?', 'test.ping')).toMatchObject({ a: { return: true }, b: { return: true } });
    expect(await presentEverywhere(fleet, expect)).toEqual(['a', 'b']);
    expect([changesOf(fleet, 'a'), changesOf(fleet, 'b')]).toEqual([['new connected'], ['new connected']]);
  });

  test('a clone is refused while the first answers, and takes over when it does not', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet(
      { master: { heartbeat_interval: 600 }, minions: { a: { grains: { copy: 1 } } } },
      onTestFinished,
    );
    cpSync(fleet.path('a/etc/salt'), fleet.path('clone/etc/salt'), { recursive: true });
    fleet.launchMinion('clone', { id: 'a', grains: { copy: 2 }, acceptance_wait_time: 1 });
    await expect.poll(() => fleet.tagged('muster/auth/a/duplicate')).not.toEqual([]);
    expect((await fleet.job('a', 'grains.get', 'copy')).a.return).toBe(1);
    fleet.minions.a.signal('SIGSTOP');
    await expect.poll(() => fleet.tagged('salt/minion/a/start')).toHaveLength(2);
    expect((await fleet.job('a', 'grains.get', 'copy')).a.return).toBe(2);
    expect(changesOf(fleet, 'a')).toEqual(['new connected']);
  });

  test('salt-call neither makes a minion present nor loses it', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    for (const configDir of [fleet.path('a/etc'), fleet.configureMinion('b')]) {
      expect(await fleet.run('salt-call', '-c', configDir, 'test.ping')).toMatchObject({ code: 0 });
    }
    expect(await presentEverywhere(fleet, expect)).toEqual(['a']);
    expect(fleet.tagged('salt/presence/change')).toHaveLength(1);
  });
});
