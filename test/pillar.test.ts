import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { connectLocal, method } from '@muster/protocol';
import { t } from '@muster/values';
import { describe, test } from 'vitest';
import { Fleet, plain, startFleet } from './support/fleet.ts';
import { rawMinion } from './support/raw-minion.ts';
import { isAlive } from './support/signals.ts';

const SECRET = 'correct horse battery';
const TOP = { 'pillar/top.sls': 'base:\n  a: [own]\n' };
const hasGpg = spawnSync('gpg', ['--version']).status === 0;

async function sealWithNacl(fleet) {
  mkdirSync(fleet.path('master/etc/salt/pki/master/master'));
  await fleet.runner('nacl.keygen', fleet.path('master/etc/salt/pki/master/master/nacl'));
  return `#!yaml|nacl\npassword: NACL[${await fleet.runner('nacl.enc', SECRET)}]\n`;
}

function sealWithGpg(fleet, onFinished) {
  const home = fleet.path('etc/gpgkeys');
  mkdirSync(home, { mode: 0o700 });
  onFinished(() => void spawnSync('gpgconf', ['--homedir', home, '--kill', 'all']));
  const gpg = (args, input) =>
    execFileSync('gpg', ['--homedir', home, '--batch', ...args], { input, stdio: 'pipe', encoding: 'utf8' });
  gpg(['--passphrase', '', '--quick-generate-key', 'pillar', 'future-default']);
  return `#!yaml|gpg\npassword: |\n${gpg(['--armor', '--encrypt', '--recipient', 'pillar'], SECRET).replace(/^/gm, '  ')}`;
}

describe.concurrent('pillar', () => {
  test.for([
    ['nacl', sealWithNacl],
    ['gpg', sealWithGpg],
  ])(
    'a secret from %s reaches its file, and no result, event or log',
    async ([name, seal], { expect, onTestFinished, skip }) => {
      skip(name === 'gpg' && !hasGpg, 'gpg is not installed');
      const fleet = await startFleet(
        { files: TOP, master: { state_events: true, log_level: 'debug' } },
        onTestFinished,
      );
      fleet.replace('pillar/own.sls', await seal(fleet, onTestFinished));
      fleet.write('out', 'old\n');
      fleet.write(
        'salt/use.sls',
        `{% do salt['log.error'](pillar.password) %}
${fleet.path('out')}: {file.managed: [contents_pillar: password]}
echo {{ pillar.password }}: cmd.run
`,
      );
      fleet.write('salt/broken.sls', 'a: [{{ pillar.password }}\nb: }\n');
      await fleet.startMinion('a', { log_level: 'debug' });

      const results = [await fleet.job('a', 'state.apply', 'use'), await fleet.job('a', 'state.apply', 'broken')];
      expect(results.map(({ a }) => a.outcome)).toEqual(['returned', 'failed']);
      expect(readFileSync(fleet.path('out'), 'utf8')).toBe(`${SECRET}\n`);
      expect((await fleet.job('a', 'pillar.get', 'password')).a.return).toBe(SECRET);
      expect(await fleet.runner('pillar.show_pillar', 'a')).toEqual({ password: SECRET });
      await fleet.catchUp();
      expect(fleet.events.filter(({ tag }) => tag.includes('/prog/a/'))).toHaveLength(2);
      const log = readFileSync(fleet.path('a/var/log/salt/muster-minion'), 'utf8');
      expect(log).toContain('**********');
      const cached = await fleet.runner('cache.pillar', 'a');
      expect(JSON.stringify([results, fleet.events, cached, log, fleet.master.stderr])).not.toContain(SECRET);
    },
  );

  test("a minion that claims another's id in its grains still gets its own pillar", async ({
    expect,
    onTestFinished,
  }) => {
    const files = {
      'pillar/top.sls': "base:\n  'G@id:a': [own]\n  '*': [who]\n",
      'pillar/own.sls': 'key: 1',
      'pillar/who.sls': 'who: {{ grains.id }}',
    };
    const fleet = await startFleet({ files, minions: { b: { grains: { id: 'a' } } } }, onTestFinished);
    expect((await fleet.job('b', 'pillar.items')).b.return).toEqual({ who: 'b' });
  });

  test('the pillar follows a grain that is set, and a state run keeps its own', async ({ expect, onTestFinished }) => {
    const files = {
      ...TOP,
      'pillar/own.sls': "role: {{ grains.get('role', 'unset') }}",
      'salt/role.sls':
        'role: {grains.present: [value: cache]}\ngiven: {test.check_pillar: [present: given, require: [grains: role]]}',
    };
    const fleet = await startFleet({ files, minions: ['a'] }, onTestFinished);
    const roleAfter = async (...call) => {
      expect((await fleet.job('a', ...call)).a.retcode).toBe(0);
      return (await fleet.job('a', 'pillar.get', 'role')).a.return;
    };
    expect(await roleAfter('grains.setval', 'role', 'web')).toBe('web');
    expect(await roleAfter('grains.setval', 'role', 'db', { __kwarg__: true, refresh_pillar: false })).toBe('web');
    expect(await roleAfter('state.apply', 'role', { __kwarg__: true, pillar: { given: 1 } })).toBe('cache');
  });

  test('a fault in a pillar file tells the minion where, and only the master what is around it', async ({
    expect,
    onTestFinished,
  }) => {
    const files = { ...TOP, 'pillar/own.sls': `other: ${SECRET}\nbad: {{ nowhere }}\n` };
    const fleet = await startFleet({ files, minions: ['a'] }, onTestFinished);
    const [error] = (await fleet.job('a', 'pillar.items')).a.return._errors;
    expect(error).toMatch(/own\.sls.*2.*nowhere|nowhere.*own\.sls.*2/);
    expect(error).not.toContain(SECRET);
  });

  test('a pillar that hangs holds up neither presence, pings nor other minions, and is killed', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet(
      {
        master: { pillar_timeout: 15 },
        files: { 'pillar/top.sls': 'base:\n  a: [own]\n  b: [quick]\n', 'pillar/quick.sls': 'ok: 1' },
      },
      onTestFinished,
    );
    fleet.replace('pillar/own.sls', `x: {{ salt['cmd.shell']('echo $$ >${fleet.path('pid')}; exec sleep 600') }}`);
    await fleet.startMinion('a');
    await expect.poll(() => existsSync(fleet.path('pid'))).toBe(true);
    await fleet.startMinion('b');
    expect((await fleet.job('a', 'test.ping')).a.return).toBe(true);
    expect((await fleet.job('b', 'pillar.get', 'ok')).b.return).toBe(1);
    const pid = readFileSync(fleet.path('pid'), 'utf8').trim();
    expect(isAlive(pid)).toBe(true);
    expect((await fleet.job('a', 'pillar.get', '_errors')).a.return).toEqual([
      expect.stringContaining('pillar_timeout'),
    ]);
    await expect.poll(() => isAlive(pid)).toBe(false);
    expect(fleet.tagged('salt/presence/change').flatMap(({ lost }) => lost)).toEqual([]);
  });

  test('a burst of compiles queues, also when every pillar waits for a runner that compiles another', async ({
    expect,
    onTestFinished,
  }) => {
    const files = {
      'pillar/top.sls': "base: {'outer*': [outer], inner: [inner]}",
      'pillar/inner.sls': 'from: inner',
      'pillar/outer.sls': `n: {{ grains.n }}
inner: {{ salt['saltutil.runner']('pillar.show_pillar', minion='inner') | json }}`,
    };
    const fleet = await startFleet({ files }, onTestFinished);
    const minions = await Promise.all([0, 1].map((n) => rawMinion(fleet, `outer${n}`)));
    onTestFinished(() => minions.forEach((minion) => void minion.close()));
    const numbers = Array.from({ length: 38 }, (_, n) => n);
    const answers = await Promise.all(
      numbers.map((n) => minions[n < 2 ? 0 : 1].call('pillar.compile', { grains: { n } })),
    );
    expect(answers.map((answer) => plain(answer).pillar)).toEqual(
      numbers.map((n) => ({ n, inner: { from: 'inner' } })),
    );
  });

  test('a pillar whose runner starts a job by a pillar target does not wait for itself', async ({
    expect,
    onTestFinished,
  }) => {
    const own =
      "up: {{ salt['saltutil.runner']('salt.execute', tgt='up:*', fun='test.ping', tgt_type='pillar') | json }}";
    const fleet = await startFleet({ files: { ...TOP, 'pillar/own.sls': own }, minions: ['a'] }, onTestFinished);
    expect((await fleet.job('a', 'pillar.raw')).a.return).toEqual({ up: {} });
  });

  test('minion_blackout in the pillar stops jobs until a refresh lifts it', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet(
      { files: { ...TOP, 'pillar/own.sls': 'minion_blackout: true' }, minions: ['a'] },
      onTestFinished,
    );
    expect((await fleet.job('a', 'cmd.run', 'true')).a).toMatchObject({
      outcome: 'failed',
      return: expect.stringContaining('blackout'),
    });
    fleet.replace('pillar/own.sls', '');
    await fleet.job('a', 'saltutil.refresh_pillar');
    expect((await fleet.job('a', 'cmd.run', 'true')).a.outcome).toBe('returned');
  });

  test.for([
    ['with a master', {}, true],
    ['while its master is unreachable', {}, false],
    ['with master_type: disable', { master_type: 'disable' }, false],
    ['with file_client: local', { file_client: 'local' }, false],
  ])(
    'a minion takes refreshes from the first instant of its start, %s',
    async ([, settings, hasMaster], { expect, onTestFinished }) => {
      const fleet = new Fleet();
      onTestFinished(() => fleet.close());
      await fleet.configure();
      if (hasMaster) await fleet.startMaster();
      const minion = fleet.launchMinion('a', settings);
      const socket = fleet.path('a/var/run/salt/minion/muster/minion.sock');
      let daemon = await connectLocal(socket, { refresh: method(t.any, t.any) }).catch(() => undefined);
      // No pause between tries, so that the first refresh arrives with the first turn of the daemon's loop.
      while (!daemon) daemon = await connectLocal(socket, { refresh: method(t.any, t.any) }).catch(() => undefined);
      const isUnreachable = !hasMaster && Object.keys(settings).length === 0;
      const refreshes = ['grains', 'grains', ...(isUnreachable ? [] : ['pillar'])].map((what) =>
        daemon.call('refresh', { what }),
      );
      expect(await Promise.all(refreshes)).toEqual(refreshes.map(() => null));
      daemon.close();
      const call = await fleet.run('salt-call', '-c', fleet.path('a/etc'), '--local', 'saltutil.refresh_modules');
      expect(call.code).toBe(0);
      expect(await minion.stop()).toMatchObject({
        code: 0,
        stderr: expect.not.stringMatching(/"level":"(error|fatal)"/),
      });
    },
  );
});
