import { copyFileSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { networkInterfaces } from 'node:os';
import { zmtpFrame, zmtpOpening } from '@muster/protocol';
import { describe, test } from 'vitest';
import { Fleet, startFleet } from './support/fleet.ts';

const PKI = { master: 'master/etc/salt/pki/master', a: 'a/etc/salt/pki/minion' };
const MANUAL = { auto_accept: false };
const states = async (fleet) => (await fleet.client.listKeys()).map(({ id, state }) => `${id} ${state}`);

describe.concurrent('keys', () => {
  test('acceptance takes effect without a retry, and deletion ends that session alone', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({ master: MANUAL }, onTestFinished);
    for (const id of ['a', 'b']) fleet.launchMinion(id, { acceptance_wait_time: 600 });
    await expect.poll(() => states(fleet)).toEqual(['a pending', 'b pending']);
    await fleet.run('salt-key', '-y', '-A');
    await expect.poll(() => fleet.runner('manage.present')).toEqual(['a', 'b']);
    await fleet.run('salt-key', '-y', '-d', 'a');
    await fleet.catchUp();
    expect(fleet.tagged('muster/presence/a/lost')).toMatchObject([{ reason: 'key_removed' }]);
    expect(await fleet.job('*', 'test.ping')).toEqual({ b: { outcome: 'returned', return: true, retcode: 0 } });
    expect(fleet.tagged('salt/auth').filter(({ id, act }) => id === 'b' && act === 'accept')).toHaveLength(1);
  });

  test('a pre-seeded key is accepted, and stays deleted once deleted', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ master: MANUAL }, onTestFinished);
    for (const folder of [PKI.a, `${PKI.master}/minions`]) mkdirSync(fleet.path(folder), { recursive: true });
    await fleet.run('salt-key', '--gen-keys=minion', `--gen-keys-dir=${fleet.path(PKI.a)}`);
    copyFileSync(fleet.path(PKI.a, 'minion.pub'), fleet.path(PKI.master, 'minions/a'));
    await fleet.startMinion('a', { acceptance_wait_time: 1 });
    await fleet.run('salt-key', '-y', '-d', 'a');
    await expect.poll(() => states(fleet)).toEqual(['a pending']);
  });

  test("Salt's own keys in the same folders are neither used nor touched", async ({ expect, onTestFinished }) => {
    const rsa = (kind) =>
      `-----BEGIN ${kind} KEY-----\nMIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEA\n-----END ${kind} KEY-----\n`;
    const files = {
      [`${PKI.master}/master.pem`]: rsa('RSA PRIVATE'),
      [`${PKI.master}/minions/a`]: rsa('PUBLIC'),
      [`${PKI.a}/minion.pem`]: rsa('RSA PRIVATE'),
      [`${PKI.a}/minion_master.pub`]: rsa('PUBLIC'),
    };
    const fleet = await startFleet({ files, minions: ['a'] }, onTestFinished);
    await fleet.run('salt-key', '-y', '-D');
    for (const [name, text] of Object.entries(files)) expect(readFileSync(fleet.path(name), 'utf8')).toBe(text);
    const secrets = [
      `${PKI.a}/muster/minion.pem`,
      `${PKI.master}/muster/master.pem`,
      'master/var/lib/muster/master/store.sqlite',
    ];
    expect(secrets.map((name) => statSync(fleet.path(name)).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
  });

  test('master_finger admits only that master, and a wrong one never shows its id', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({}, onTestFinished);
    const finger = JSON.parse((await fleet.run('salt-key', '-F', '--out=json')).stdout).local['master.pub'];
    await fleet.startMinion('a', { master_finger: finger });
    const wrong = fleet.launchMinion('b', { master_finger: `${finger.slice(3)}:00` });
    await expect.poll(() => wrong.stderr).toMatch('master_finger');
    expect(await states(fleet)).toEqual(['a accepted']);
  });

  test('a minion refuses a master whose key is not the one it met first', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    await fleet.master.stop();
    rmSync(fleet.path(PKI.master, 'muster/master.pem'));
    await fleet.startMaster();
    await expect.poll(() => fleet.minions.a.stderr).toMatch('minion_master.pub');
  });

  test('salt-key works while the master is down', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ master: MANUAL }, onTestFinished);
    fleet.launchMinion('a');
    await expect.poll(() => states(fleet)).toEqual(['a pending']);
    await fleet.master.stop();
    expect((await fleet.run('salt-key', '-y', '-a', 'a')).code).toBe(0);
    await fleet.startMaster();
    await expect.poll(() => fleet.runner('manage.present')).toEqual(['a']);
  });

  test('a master whose store has gone refuses to start empty', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({}, onTestFinished);
    await fleet.master.stop();
    rmSync(fleet.path('master/var/lib'), { recursive: true });
    expect(await fleet.run('salt-master')).toMatchObject({ code: 1, stderr: expect.stringContaining('Restore it') });
  });
});

describe.concurrent('the link', () => {
  test('works over IPv6', async ({ expect, onTestFinished, skip }) => {
    skip(
      !Object.values(networkInterfaces())
        .flat()
        .some(({ address }) => address === '::1'),
      'no IPv6 loopback',
    );
    const fleet = await startFleet(
      { master: { ipv6: true, interface: '::1' }, minions: { a: { master: '::1', ipv6: true } } },
      onTestFinished,
    );
    expect(await fleet.runner('manage.present', null, true)).toEqual({ a: '::1' });
  });

  test('a minion that starts first finds its master, past a dead entry in its list', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = new Fleet();
    onTestFinished(() => fleet.close());
    await fleet.configure();
    const minion = fleet.launchMinion('a', { master: ['127.0.0.2', 'localhost'] });
    await expect.poll(() => minion.stderr).toMatch('No master can be reached');
    await fleet.startMaster();
    await expect.poll(() => fleet.runner('manage.present')).toEqual(['a']);
  });

  test('a stranger that sends nonsense is dropped, and minions do not notice', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    const hugeFrame = Buffer.concat([zmtpOpening('ROUTER'), Buffer.from('02000000000c000000', 'hex')]);
    const wrongToken = Buffer.concat([zmtpOpening('ROUTER'), zmtpFrame(Buffer.alloc(17, 1))]);
    for (const port of Object.values(fleet.ports)) {
      for (const bytes of ['GET / HTTP/1.1\r\n\r\n', hugeFrame, wrongToken]) {
        const stranger = connect(port, '127.0.0.1')
          .on('error', () => {})
          .resume();
        stranger.write(bytes);
        await expect.poll(() => stranger.destroyed, { timeout: 20_000 }).toBe(true);
      }
    }
    expect(await fleet.job('a', 'test.ping')).toMatchObject({ a: { return: true } });
    expect(fleet.tagged('salt/presence/change')).toHaveLength(1);
  });
});
