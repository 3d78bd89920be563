import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { describe, test } from 'vitest';
import { Fleet, startFleet, waitFor } from '../support/fleet.ts';

async function fleetWith(settings, files, onFinished) {
  const fleet = new Fleet();
  onFinished(() => fleet.close());
  for (const [name, text] of Object.entries(files)) fleet.write(name, text);
  await fleet.configure(settings(fleet));
  await fleet.startMaster();
  return fleet;
}

const returnOf = async (fleet, ...call) => (await fleet.job('a', ...call)).a.return;

describe.concurrent('a master', () => {
  test('follows the links of a tree, but none into keys, the store or pillar', async ({ expect, onTestFinished }) => {
    const files = {
      'salt/top.sls': '',
      'formulas/vim/init.sls': 'vim: test.nop',
      'formulas/beside': 'not linked',
      'pillar/top.sls': "base: {'*': [linked]}",
      'elsewhere/linked.sls': 'word: sesame',
    };
    const fleet = await startFleet({ minions: ['a'], files }, onTestFinished);
    const links = {
      'salt/vim': 'formulas/vim',
      'pillar/linked.sls': 'elsewhere/linked.sls',
      'salt/secrets': 'pillar',
      'salt/master': 'master',
      'salt/conf': 'etc/master',
    };
    for (const [link, target] of Object.entries(links)) symlinkSync(fleet.path(target), fleet.path(link));
    expect((await fleet.job('a', 'state.apply', 'vim')).a.retcode).toBe(0);
    expect(await returnOf(fleet, 'pillar.items')).toEqual({ word: 'sesame' });
    const listed = await returnOf(fleet, 'cp.list_master');
    expect(listed).toContain('vim/init.sls');
    expect(listed.filter((path) => /^secrets|^conf|pki|store/.test(path))).toEqual([]);
    const [key] = readdirSync(fleet.path('master/etc/salt/pki/master/muster'));
    for (const path of [
      'secrets/top.sls',
      'conf',
      'vim/../beside',
      `master/etc/salt/pki/master/muster/${key}`,
      'master/var/lib/muster/master/store.sqlite',
    ])
      expect(await returnOf(fleet, 'cp.get_file_str', `salt://${path}`), path).toBe(false);
  });

  test('adds the states of master_tops, and stops a highstate if a source fails', async ({
    expect,
    onTestFinished,
  }) => {
    const files = {
      'salt/top.sls': "base: {'*': [common]}",
      'classify.sh': 'echo "classes: {common: , node-$1: }"',
      'ext/tops/roles.py': "def top(opts, grains):\n    return {'base': [grains['role'] + '-' + opts['id']]}\n",
    };
    const fleet = await fleetWith(
      ({ root }) => ({
        master_tops: { ext_nodes: `sh ${root}/classify.sh`, roles: true },
        root_dir: root,
        extension_modules: `${root}/ext`,
      }),
      files,
      onTestFinished,
    );
    await fleet.startMinion('a', { grains: { role: 'web' } });
    expect(await returnOf(fleet, 'state.show_top')).toEqual({ base: ['common', 'node-a', 'web-a'] });
    fleet.write('classify.sh', 'echo the directory is down >&2; exit 1');
    expect((await fleet.job('a', 'state.apply')).a).toMatchObject({
      retcode: 1,
      return: [expect.stringContaining('ext_nodes failed')],
    });
    await waitFor(
      () => fleet.master.stderr.includes('the directory is down'),
      () => fleet.master.stderr,
    );

    fleet.write('ext/runners/own.py', '');
    expect(await fleet.run('salt-master')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('ext/runners is not supported'),
    });
  });

  test("keeps pushed files within the minion's folder and the size limit", async ({ expect, onTestFinished }) => {
    const large = randomBytes(2.5 * 2 ** 20);
    const files = { 'logs/large': large, 'logs/old/empty.log': '', huge: Buffer.alloc(3 * 2 ** 20 + 1) };
    const fleet = await startFleet(
      { master: { file_recv: true, file_recv_max_size: 3 }, minions: ['a'], files },
      onTestFinished,
    );
    const stored = (name) => fleet.path('master/var/cache/salt/master/minions/a/files', name);
    const push = async (...words) => (await fleet.run('salt', 'a', ...words)).code;
    expect(await push('cp.push_dir', fleet.path('logs'), 'glob=*.log', 'upload_path=/all')).toBe(0);
    expect(readdirSync(stored('all'), { recursive: true })).toEqual(['old', 'old/empty.log']);
    expect(await push('cp.push', fleet.path('logs/large'), 'remove_source=True')).toBe(0);
    expect([
      readFileSync(stored(fleet.path('logs/large'))).equals(large),
      existsSync(fleet.path('logs/large')),
    ]).toEqual([true, false]);
    const tooLarge = ['cp.push', fleet.path('huge'), 'remove_source=True'];
    expect(await fleet.run('salt', 'a', '--out=txt', ...tooLarge)).toMatchObject({ code: 0, stdout: 'a: False\n' });
    expect(await fleet.run('salt-call', '-c', fleet.path('a/etc'), ...tooLarge)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('file_recv_max_size'),
    });
    expect(await push('cp.push', fleet.path('missing'))).toBe(1);
    expect([existsSync(stored(fleet.path('huge'))), existsSync(fleet.path('huge'))]).toEqual([false, true]);
  });

  test('accepts a key by a grain that a trusted file lists', async ({ expect, onTestFinished }) => {
    const files = { 'master/grains/serial': '# known machines\r\n\r\n4711\r\n', 'master/grains/rack': 'r1\n' };
    const fleet = await startFleet(
      { master: { auto_accept: false, autosign_grains_dir: 'grains' }, files },
      onTestFinished,
    );
    chmodSync(fleet.path('master/grains/rack'), 0o666);
    await fleet.startMinion('a', { autosign_grains: ['serial'], grains: { serial: 4711 } });
    fleet.launchMinion('b', { autosign_grains: ['serial', 'rack'], grains: { serial: '', rack: 'r1' } });
    await waitFor(
      () => fleet.tagged('salt/auth').some(({ id }) => id === 'b'),
      () => 'b did not sign in',
    );
    expect(fleet.tagged('salt/auth').find(({ id }) => id === 'b').act).toBe('pend');
    const large = fleet.launchMinion('c', { autosign_grains: ['serial'], grains: { serial: 'x'.repeat(600) } });
    await waitFor(
      () => large.stderr.includes('autosign_grains are over 512 bytes'),
      () => large.stderr,
    );
  });
});
