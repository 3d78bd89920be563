import { cpSync, existsSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { ephemeralKeyPair, readVouchers, writeVouchers } from '@muster/protocol';
import { describe, expect, test } from 'vitest';
import { startFleet } from '../support/fleet.ts';
import { newIdentity } from '../support/raw-minion.ts';

const restartMaster = async (fleet) => {
  await fleet.master.stop();
  await fleet.startMaster();
};

test('a voucher holds for one successor and one handshake', () => {
  const [former, successor, other] = [newIdentity(), newIdentity(), newIdentity()];
  const ephemeral = ephemeralKeyPair();
  const payload = writeVouchers([former], successor.publicKey, ephemeral.publicKey);
  expect(readVouchers(payload, successor.publicKey, ephemeral)).toEqual([former.publicKey]);
  expect(readVouchers(payload, other.publicKey, ephemeral)).toEqual([]);
  expect(readVouchers(payload, successor.publicKey, ephemeralKeyPair())).toEqual([]);
  const claimed = Buffer.concat([
    former.publicKey,
    writeVouchers([other], other.publicKey, ephemeral.publicKey).subarray(32),
  ]);
  expect(readVouchers(claimed, other.publicKey, ephemeral)).toEqual([]);
});

describe.concurrent("the master's key", () => {
  test('rotates under minions that are present, absent, or tied to a fingerprint', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({ minions: ['present', 'absent'] }, onTestFinished);
    const first = (await fleet.runner('master.key_status')).current;
    await fleet.startMinion('tied', { master_finger: first });
    await fleet.minions.absent.stop();
    const waitingFor = async () => (await fleet.runner('master.key_status')).waiting_for;

    await fleet.runner('master.rotate_key');
    await expect.poll(waitingFor).toEqual(['absent']);
    const { current, former } = await fleet.runner('master.rotate_key');
    expect(former).toEqual([expect.any(String), first]);
    await expect.poll(waitingFor).toEqual(['absent']);
    expect(await fleet.runner('master.retire_keys')).toContain('absent would be locked out');

    await fleet.startMinion('absent');
    expect(await fleet.runner('master.retire_keys')).toEqual({ current, former: [], waiting_for: [] });
    await restartMaster(fleet);
    const fingers = Object.values(await fleet.job('*', 'key.finger_master')).map((each) => each.return);
    expect(fingers).toEqual([current, current, current]);
    expect((await fleet.run('salt-key', '-f', 'master.pub')).stdout).toContain(current);
    expect([...fleet.tagged('muster/presence/present/lost'), ...fleet.tagged('muster/presence/tied/lost')]).toEqual([]);
  });

  test('is not trusted again once it has been replaced', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    const keys = fleet.path('master/etc/salt/pki/master/muster');
    cpSync(keys, fleet.path('stolen'), { recursive: true });
    await fleet.runner('master.rotate_key');
    await expect.poll(async () => (await fleet.runner('master.key_status')).waiting_for).toEqual([]);
    expect(existsSync(`${keys}/master.pem`)).toBe(false);

    await fleet.master.stop();
    rmSync(keys, { recursive: true });
    cpSync(fleet.path('stolen'), keys, { recursive: true });
    await fleet.startMaster();
    await expect.poll(() => fleet.minions.a.stderr).toContain('it has been replaced');
    // Nor can it name a successor of its own.
    await fleet.runner('master.rotate_key');
    await fleet.minions.a.stop();
    fleet.launchMinion('a');
    await expect.poll(() => fleet.minions.a.stderr).toContain("The master's key has the fingerprint");
    expect((await fleet.runner('master.key_status')).waiting_for).toEqual(['a']);
  });
});

describe.concurrent('a backup', () => {
  test('of a busy master brings back keys and jobs, and runs nothing twice', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a', 'late'] }, onTestFinished);
    const before = await fleet.publish('a', 'test.echo', 'before');
    await expect.poll(() => fleet.runner('jobs.lookup_jid', before)).toEqual({ a: 'before' });
    await fleet.minions.late.stop();
    const calls = [{ fun: 'cmd.run', arg: [`echo ran >> ${fleet.path('marks')}`] }];
    const held = (await fleet.client.publish({ tgt: 'late', calls, deliverWithin: 3600 })).jid;
    const cursor = await fleet.client.eventCursor();
    expect((await fleet.client.wheel({ fun: 'key.invite', arg: ['new'] })).result.success).toBe(true);

    let backup: { code: number } | undefined;
    void fleet.run('muster', 'backup', fleet.path('backup')).then((result) => {
      backup = result;
    });
    while (!backup) expect((await fleet.job('a', 'test.ping')).a.return).toBe(true);
    expect(backup.code).toBe(0);
    expect((await fleet.run('muster', 'backup', fleet.path('backup'))).stderr).toContain('needs a new folder');
    expect((await fleet.run('muster', 'restore', fleet.path('backup'))).stderr).toContain('Stop the master');
    await fleet.startMinion('late');
    await expect.poll(() => fleet.runner('jobs.outcomes', held)).toEqual({ late: 'returned' });

    await fleet.master.stop('SIGKILL');
    rmSync(fleet.path('master'), { recursive: true });
    await fleet.configure({ auto_accept: false });
    expect((await fleet.run('muster', 'restore', fleet.path('backup'))).code).toBe(0);
    await fleet.startMaster();
    await expect
      .poll(async () => Object.values(await fleet.job('*', 'cmd.run', 'echo')).map(({ outcome }) => outcome))
      .toEqual(['returned', 'returned']);
    expect(await fleet.runner('jobs.lookup_jid', before)).toEqual({ a: 'before' });
    expect(await fleet.runner('jobs.outcomes', held)).toEqual({ late: 'lost' });
    expect((await fleet.client.runner({ fun: 'audit.list', kwarg: { jid: before } })).result.return).toHaveLength(1);
    expect((await fleet.client.wheel({ fun: 'key.list_invitations' })).result.return).toEqual(new Map());
    expect(readFileSync(fleet.path('marks'), 'utf8')).toBe('ran\n');
    await expect(fleet.client.events({ since: cursor }).next()).rejects.toMatchObject({ code: 'EVENT_GAP' });
  });

  test('that is damaged is refused, and changes nothing', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    await fleet.run('muster', 'backup', fleet.path('backup'));
    await fleet.master.stop();
    truncateSync(fleet.path('backup/store.sqlite'), 10_000);
    expect(await fleet.run('muster', 'restore', fleet.path('backup'))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('cannot be restored'),
    });
    expect((await fleet.run('muster', 'restore', fleet.path('nowhere'))).stderr).toContain('not a whole backup');
    await fleet.startMaster();
    expect((await fleet.job('a', 'test.ping')).a.return).toBe(true);
  });
});
