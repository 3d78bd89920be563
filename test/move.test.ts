import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { describe, test } from 'vitest';
import { Fleet, freePort, plain, startFleet, waitFor } from './support/fleet.ts';
import { relayTo } from './support/relay.ts';

const PKI = 'a/etc/salt/pki/minion/muster';
const MODULE = `
import { defineFunction } from 'muster/module';
export default [defineFunction({ name: 'old.hello', summary: 'A test.', run: () => 'hello' })];
`;

const treeOf = (name) => ({
  'pillar/top.sls': "base:\n  '*': [site]\n",
  'pillar/site.sls': `home: ${name}\n`,
  'salt/home.txt': name,
});
const addressOf = (fleet) => `127.0.0.1:${fleet.ports.ret_port}`;
const ask = async (fleet, ...call) => (await fleet.job('a', ...call)).a;
const keywords = (values) => ({ __kwarg__: true, ...values });
const fingerOf = async (fleet) => (await fleet.run('salt-key', '-f', 'master.pub')).stdout.match(/(..:){31}../)[0];
const until = (condition) => waitFor(condition, () => `never true: ${condition}`);
const isPresent = async (fleet) => (await fleet.runner('manage.present')).includes('a');
const untilPending = (fleet) => until(() => fleet.tagged('salt/auth').some(({ act }) => act === 'pend'));

async function endOf(fleet, jid) {
  const { outcome, result } = await until(async () => {
    const { outcomes } = await fleet.client.connection.call('jobs.outcomes', { jid });
    return outcomes.find((each) => each.result);
  });
  return { outcome, return: plain(result.return) };
}

describe.concurrent('minion.move', () => {
  test('each master gets what is its own, across a restart', async ({ expect, onTestFinished }) => {
    const files = { ...treeOf('old'), 'salt/_modules/old.ts': MODULE };
    const minions = { a: { mine_functions: { 'pillar.get': ['home'] } } };
    const [old, next] = await Promise.all([
      startFleet({ minions, files }, onTestFinished),
      startFleet({ master: { auto_accept: false }, files: treeOf('new') }, onTestFinished),
    ]);
    const written = readFileSync(old.path('a/etc/minion'), 'utf8');
    await ask(old, 'saltutil.sync_modules');
    const wait = `until [ -e ${old.path('go')} ]; do sleep 0.05; done`;
    const calls = [
      { fun: 'cmd.run', arg: [wait] },
      { fun: 'cp.get_file_str', arg: ['salt://home.txt'] },
    ];
    const { jid } = await old.client.publish({ tgt: 'a', calls, multi: true });

    const master_finger = await fingerOf(next);
    const moving = old.run('salt', '--out=json', 'a', 'minion.move', addressOf(next), `master_finger=${master_finger}`);
    await untilPending(next);
    expect((await ask(old, 'old.hello')).return).toBe('hello');
    await next.run('salt-key', '-y', '-a', 'a');
    const { code, stdout } = await moving;
    expect([code, JSON.parse(stdout).a]).toMatchObject([0, { moved: true, master_finger }]);
    expect((await ask(next, 'pillar.get', 'home')).return).toBe('new');
    expect((await ask(next, 'old.hello')).outcome).toBe('failed');
    expect((await ask(old, 'cmd.run', 'true')).return).toMatch('belongs to another master');
    await expect.poll(() => next.runner('mine.get', 'a', 'pillar.get')).toEqual({ a: 'new' });

    await old.minions.a.stop('SIGKILL');
    old.launchMinion('a');
    await until(() => next.tagged('salt/minion/a/start').length === 2);
    old.write('go', '');
    expect(await endOf(old, jid)).toEqual({ outcome: 'returned', return: { 'cmd.run': '', 'cp.get_file_str': 'old' } });
    await until(() => !existsSync(old.path('a/var/cache/salt/minion/muster/journal')));
    await until(async () => !(await isPresent(old)));
    expect(next.events.filter(({ tag }) => tag.includes(jid))).toEqual([]);

    const local = (command, ...words) => old.run(command, ...words, '-c', old.path('a/etc'));
    const [configured, called, doctor] = await Promise.all([
      ask(next, 'config.get', 'master'),
      local('salt-call', 'cp.get_file_str', 'salt://home.txt', '--out=txt'),
      local('muster', 'doctor'),
    ]);
    expect([configured.return, called.stdout]).toEqual([addressOf(next), 'local: new\n']);
    expect(doctor.stdout).toMatch(`connected to ${addressOf(next)}`);
    expect(doctor.stdout).toMatch('since minion.move');
    expect(readFileSync(old.path('a/etc/minion'), 'utf8')).toBe(written);
  });

  test('a minion that is not taken stays as it was', async ({ expect, onTestFinished }) => {
    const [old, next] = await Promise.all([
      startFleet({}, onTestFinished),
      startFleet({ master: { auto_accept: false } }, onTestFinished),
    ]);
    const [oldFinger, master_finger] = await Promise.all([old, next].map(fingerOf));
    await old.startMinion('a', { master_finger: oldFinger });
    const keys = readdirSync(old.path(PKI));
    const move = (given, master = addressOf(next)) => ask(old, 'minion.move', master, keywords(given));
    const expectRefusal = async (words, ...request) =>
      expect(await move(...request)).toMatchObject({ outcome: 'failed', return: expect.stringMatching(words) });

    await expectRefusal('must be a host', {}, 'two words');
    await expectRefusal('must be a sha256 fingerprint', { master_finger: '' });
    await expectRefusal("Give the new master's fingerprint", {});
    await expectRefusal('which is not master_finger', { master_finger: oldFinger });
    expect((await move({ master_finger, test: true })).return).toMatchObject({ moved: false, master_finger });
    await next.catchUp();
    expect(next.tagged('salt/auth')).toEqual([]);

    const jid = await old.publish('a', 'minion.move', addressOf(next), keywords({ master_finger }));
    await untilPending(next);
    await old.minions.a.stop('SIGKILL');
    await old.startMinion('a');
    expect(await endOf(old, jid)).toEqual({
      outcome: 'failed',
      return: expect.stringMatching('ended during the move'),
    });

    const asked = next.tagged('salt/auth').length;
    const killed = await old.publish('a', 'minion.move', addressOf(next), keywords({ master_finger }));
    await until(() => next.tagged('salt/auth').length > asked);
    await ask(old, 'saltutil.kill_job', killed);
    await until(() => old.minions.a.stderr.includes('called off'));

    await expectRefusal(/stays with.*within 0.5 s/, { master_finger, timeout: 0.5 });
    await next.run('salt-key', '-y', '-a', 'a');
    await expectRefusal('did not take it', { master_finger, publish_port: await freePort(), timeout: 1 });
    await next.run('salt-key', '-y', '--include-accepted', '-r', 'a');
    await expectRefusal('has rejected', { master_finger });

    expect((await ask(old, 'key.finger_master')).return).toBe(oldFinger);
    expect(readdirSync(old.path(PKI))).toEqual(keys);
    expect(next.tagged('muster/presence/a/new')).toEqual([]);
  });

  test('its own master is told from another with the same key', async ({ expect, onTestFinished }) => {
    const old = await startFleet({ minions: ['a'] }, onTestFinished);
    const { settings } = await relayTo(old, onTestFinished);
    const move = async (given) => endOf(old, await old.publish('a', 'minion.move', 'localhost', keywords(given)));
    expect((await move({ publish_port: await freePort(), timeout: 0.5 })).return).toMatch('stays with 127.0.0.1');
    expect(await move(settings)).toMatchObject({ outcome: 'returned', return: { moved: true } });
    expect((await ask(old, 'config.get', 'master_port')).return).toBe(settings.master_port);
    expect((await ask(old, 'minion.move', 'localhost')).return).toMatchObject({ moved: false });

    const twin = new Fleet();
    onTestFinished(() => twin.close());
    await twin.configure();
    cpSync(old.path('master/etc/salt/pki'), twin.path('master/etc/salt/pki'), { recursive: true });
    rmSync(twin.path('master/etc/salt/pki/master/muster/store.created'));
    await twin.startMaster();
    const moved = await ask(old, 'minion.move', addressOf(twin), keywords({ publish_port: twin.ports.publish_port }));
    expect(moved).toMatchObject({ outcome: 'returned', return: { moved: true } });
    await until(async () => !(await isPresent(old)));
    expect(await isPresent(twin)).toBe(true);

    // A later edit of the configuration wins.
    await old.minions.a.stop();
    await old.startMinion('a', { master: addressOf(old) });
  });
});
