import { existsSync, readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, test } from 'vitest';
import { Fleet, startFleet, waitFor } from '../support/fleet.ts';
import { isAlive } from '../support/signals.ts';

const EXAMPLES = fileURLToPath(new URL('../../examples/salt', import.meta.url));
const API = "import { defineFunction, defineGrains, defineState, t, unchanged } from 'muster/module';\n";

/** Source for a module with functions that take no arguments, given as `{ name: body }`. */
const functions = (bodies, preamble = '') =>
  `${API}${preamble}\nexport default [${Object.entries(bodies).map(
    ([name, body]) => `defineFunction({ name: '${name}', summary: 'About ${name}.', run: (_, context) => ${body} })`,
  )}];`;
const grains = (body, preamble = '') => `${API}${preamble}\nexport default defineGrains((context) => ${body});`;
const marker = () => readFileSync(`${EXAMPLES}/_states/marker.ts`, 'utf8');
const byId = (results) => Object.fromEntries(Object.values(results).map((state) => [state.__id__, state]));

function masterless(files, onFinished, settings = {}) {
  const fleet = new Fleet();
  onFinished(() => fleet.close());
  const trees = { file_roots: { base: [fleet.path('salt')] }, pillar_roots: { base: [fleet.path('pillar')] } };
  const write = (name, text) => fleet.write(name, text.replaceAll('@T@', fleet.root));
  write(
    'etc/minion',
    JSON.stringify({ id: 'solo', root_dir: fleet.root, file_client: 'local', ...trees, ...settings }),
  );
  for (const [name, text] of Object.entries(files)) write(name, text);
  async function run(...args) {
    const { code, stdout, stderr } = await fleet.run('salt-call', '--retcode-passthrough', '--out=json', ...args);
    return { code, stderr, text: stdout + stderr, returned: stdout && JSON.parse(stdout).local };
  }
  return { fleet, write, run, call: async (...args) => (await run(...args)).returned };
}

describe.concurrent('syncing', { timeout: 180_000 }, () => {
  test('reports what changed, and removes what the tree has lost', async ({ expect, onTestFinished }) => {
    const files = {
      'salt/_modules/shop.ts': functions({ 'shop.price': 'price' }, "import { price } from '../_utils/prices.js';"),
      'salt/_modules/README.md': 'Not a module.',
      'salt/_utils/prices.ts': 'export const price: number = 3;',
    };
    const { fleet, write, run, call } = masterless(files, onTestFinished);
    expect(await call('saltutil.sync_all')).toMatchObject({
      modules: ['modules.shop'],
      utils: ['utils.prices'],
      states: [],
      returners: [],
    });
    expect(await call('saltutil.sync_modules')).toEqual([]);
    expect(await call('saltutil.list_extmods')).toEqual({ modules: ['shop'], utils: ['prices'] });
    write('salt/_utils/prices.ts', 'export const price = 4;');
    expect(await call('shop.price')).toBe(3);
    expect(await call('saltutil.sync_utils')).toEqual(['utils.prices']);
    expect(await call('shop.price')).toBe(4);
    rmSync(fleet.path('salt/_modules/shop.ts'));
    expect(await call('saltutil.sync_modules')).toEqual([]);
    expect((await run('shop.price')).text).toContain("'shop.price' is not available");
    expect(await call('saltutil.list_extmods')).toEqual({ utils: ['prices'] });
  });

  test("follows the top file's environments, saltenv and the lists of names", async ({ expect, onTestFinished }) => {
    const files = {
      'salt/top.sls': "dev: {'*': [nothing]}",
      'salt/_modules/a.js': functions({ 'a.env': "'base'" }),
      'dev/_modules/a.js': functions({ 'a.env': "'dev'" }),
      'dev/_modules/b.js': functions({ 'b.env': "'dev'" }),
      'dev/_modules/c.js': functions({ 'c.env': "'dev'" }),
    };
    const settings = { file_roots: { base: ['@T@/salt'], dev: ['@T@/dev'] }, extmod_blacklist: { modules: ['c'] } };
    const { call } = masterless(files, onTestFinished, settings);
    expect(await call('saltutil.sync_modules')).toEqual(['modules.a', 'modules.b']);
    expect(await call('saltutil.sync_modules', 'saltenv=dev,base')).toEqual(['modules.a']);
    expect(await call('a.env')).toBe('base');
    await call('saltutil.sync_modules', 'extmod_whitelist=b,c');
    expect(await call('saltutil.list_extmods')).toEqual({ modules: ['b'] });
  });

  test('without clean_dynamic_modules, keeps what the tree has lost', async ({ expect, onTestFinished }) => {
    const files = { 'salt/_modules/a.ts': functions({ 'a.one': '1' }) };
    const { fleet, call } = masterless(files, onTestFinished, { clean_dynamic_modules: false });
    await call('saltutil.sync_modules');
    rmSync(fleet.path('salt/_modules/a.ts'));
    await call('saltutil.sync_modules');
    expect(await call('a.one')).toBe(1);
  });

  test('by several jobs at once is done by one of them', async ({ expect, onTestFinished }) => {
    const { call } = masterless({ 'salt/_modules/a.ts': functions({ 'a.one': '1' }) }, onTestFinished);
    const reports = await Promise.all([1, 2, 3].map(() => call('saltutil.sync_modules')));
    expect(reports.flat()).toEqual(['modules.a']);
    expect(await call('a.one')).toBe(1);
  });

  test('replaces a manifest of another version', async ({ expect, onTestFinished }) => {
    const { fleet, write, call } = masterless({ 'salt/_modules/a.ts': functions({ 'a.one': '1' }) }, onTestFinished);
    await call('saltutil.sync_modules');
    const name = 'var/cache/salt/minion/muster/extmods/manifest.json';
    write(name, JSON.stringify({ ...JSON.parse(readFileSync(fleet.path(name), 'utf8')), version: 99 }));
    expect(await call('saltutil.sync_modules')).toEqual(['modules.a']);
    expect(await call('a.one')).toBe(1);
  });

  test('comes before a highstate, which sees the new functions, states and grains', async ({
    expect,
    onTestFinished,
  }) => {
    const files = {
      'salt/_modules/shop.ts': functions({ 'shop.name': "'corner'" }),
      'salt/_states/marker.ts': marker(),
      'salt/_grains/rack.ts': grains("({ rack: 'r12' })"),
      'pillar/top.sls': "base: {'rack:r12': [{match: grain}, rack]}",
      'pillar/rack.sls': 'row: north',
      'salt/top.sls': "base: {'rack:r12': [{match: grain}, shop]}",
      'salt/shop.sls': "@T@/{{ salt['shop.name']() }}-{{ grains.rack }}-{{ pillar.row }}: marker.present",
    };
    const { fleet, call } = masterless(files, onTestFinished);
    const path = fleet.path('corner-r12-north');
    const apply = async (...args) => byId(await call('state.apply', ...args))[path];
    expect(await apply('test=True')).toMatchObject({ result: null, changes: { created: path } });
    expect(existsSync(path)).toBe(false);
    expect(await apply()).toMatchObject({ result: true, changes: { created: path } });
    expect(await apply()).toMatchObject({ result: true, comment: `${path} exists` });
  });

  test('without autoload_dynamic_modules, waits for sync_mods', async ({ expect, onTestFinished }) => {
    const files = {
      'salt/_states/marker.ts': marker(),
      'salt/top.sls': "base: {'*': [a]}",
      'salt/a.sls': '@T@/a: marker.present',
    };
    const { run } = masterless(files, onTestFinished, { autoload_dynamic_modules: false });
    expect((await run('state.apply')).text).toContain("'marker.present' does not exist");
    expect((await run('state.sls', 'a', 'sync_mods=modules')).code).toBe(2);
    expect((await run('state.sls', 'a', 'sync_mods=modules,states')).code).toBe(0);
  });

  test('within a run serves its later states, and so does reload_modules', async ({ expect, onTestFinished }) => {
    const files = {
      'salt/marker.txt': marker(),
      'salt/_modules/needy.ts': functions({ 'needy.one': '1' }, "require('node:fs').readFileSync('@T@/library');"),
      'salt/a.sls': `
@T@/salt/_states/marker.ts: {file.managed: [{source: 'salt://marker.txt'}, {makedirs: true}]}
sync: saltutil.sync_states
@T@/library: {marker.present: [{reload_modules: true}]}
needy.one: module.run`,
    };
    const { run } = masterless(files, onTestFinished);
    const { code, returned } = await run('state.apply', 'a', 'sync_mods=all');
    expect(Object.values(returned).map(({ result, comment }) => result || comment)).toEqual([true, true, true, true]);
    expect(byId(returned).sync.changes).toEqual({ states: ['states.marker'] });
    expect(code).toBe(0);
  });
});

describe.concurrent('a script', { timeout: 180_000 }, () => {
  test('of the examples has checked arguments and a manual', async ({ expect, onTestFinished }) => {
    const files = { 'releases/v9': '', 'releases/v10': '', 'releases/v2': '' };
    const { fleet, run, call } = masterless(files, onTestFinished, { file_roots: { base: [EXAMPLES] } });
    await call('saltutil.sync_all');
    expect(await call('release.newest', fleet.path('releases'), 'count=2')).toEqual(['v10', 'v9']);
    expect((await run('release.newest', '/', 'count=many')).text).toContain('count must be a whole number');
    expect((await run('sys.doc', 'release')).text).toContain('release.newest(folder, count=1)');
    expect(await call('sys.list_state_functions', 'marker')).toEqual(['marker.present']);
  });

  test('may have any ending, and is loaded only when it is called', async ({ expect, onTestFinished }) => {
    const noted = (name) => `require('node:fs').appendFileSync('@T@/loads', '${name} '); console.log('noise');`;
    const files = {
      'salt/_modules/a.mts': functions({ 'a.f': "context.call('b.f', { args: [], kwargs: new Map() })" }, noted('a')),
      'salt/_modules/b.mjs': functions({ 'b.f': 'data.word' }, `import data from './_data.json'; ${noted('b')}`),
      'salt/_modules/_data.json': '{"word": "hello"}',
      'salt/_modules/c.cjs': `${noted('c')} module.exports = require('muster/module').defineFunction({ name: 'c.f', summary: '', run() {} });`,
    };
    const { fleet, write, call } = masterless(files, onTestFinished);
    await call('saltutil.sync_modules');
    write('loads', '');
    expect(await call('a.f')).toBe('hello');
    expect(readFileSync(fleet.path('loads'), 'utf8')).toBe('a b ');
    expect(await call('c.f')).toBe(null);
  });

  test('with a state reacts to what it watches', async ({ expect, onTestFinished }) => {
    const files = {
      'salt/_states/bell.ts': `${API}export default defineState({ name: 'bell.hung', summary: '', params: { name: t.text },
        plan: () => unchanged('quiet'), react: ({ name }) => unchanged(name + ' rang') });`,
      'salt/a.sls':
        'door: test.succeed_with_changes\nfront: {bell.hung: [{watch: [door]}]}\nback: {bell.hung: [{nmae: x}]}',
    };
    const { call } = masterless(files, onTestFinished);
    expect(byId(await call('state.apply', 'a', 'sync_mods=True'))).toMatchObject({
      front: { comment: 'front rang' },
      back: { comment: 'quiet', warnings: [expect.stringContaining("no argument 'nmae'")] },
    });
  });

  test('that cannot be loaded says why, and spares the others', async ({ expect, onTestFinished }) => {
    const files = {
      'salt/_modules/a_exits.ts': 'process.exit(3);',
      'salt/_modules/b_imports.ts': functions({ 'b_imports.f': 'pad' }, "import pad from 'left-pad';"),
      'salt/_modules/c_works.ts': functions({ 'c_works.f': '1', 'c_works.waits': 'new Promise(() => {})' }),
      'salt/_states/typo.ts': 'export const = 1;',
      'salt/a.sls': "{{ salt['a_exits.f']() }}",
    };
    const { run, call } = masterless(files, onTestFinished);
    await call('saltutil.sync_all');
    expect(await call('c_works.f')).toBe(1);
    const exited = '_modules/a_exits.ts was not loaded: its process ended with code 3';
    expect((await run('a_exits.f')).text).toContain(exited);
    expect((await run('state.apply', 'a')).text).toContain(exited);
    expect((await run('b_imports.f')).text).toContain("Cannot find module 'left-pad'");
    expect((await run('state.single', 'typo.f', 'x')).text).toMatch(
      /_states\/typo.ts was not loaded: Unexpected token/,
    );
    expect(await run('c_works.waits')).toMatchObject({ code: 1, text: expect.stringContaining('nothing will settle') });
  });

  test('that hangs while it loads is ended, even if the sync is killed first', async ({ expect, onTestFinished }) => {
    const files = {
      'salt/_modules/spins.js': "require('node:fs').writeFileSync('@T@/pid', String(process.pid)); for (;;);",
    };
    const { fleet } = masterless(files, onTestFinished, { custom_module_timeout: 600 });
    const sync = fleet.launch('salt-call', ['saltutil.sync_modules']);
    const pid = await waitFor(
      () => Number(readFileSync(fleet.path('pid'), 'utf8')),
      () => 'the module was not loaded',
    );
    expect(isAlive(pid)).toBe(true);
    await sync.stop('SIGKILL');
    await waitFor(
      () => !isAlive(pid),
      () => 'the module still runs',
    );
  });
});

describe.concurrent('in a fleet', { timeout: 180_000 }, () => {
  test('a function overrides a quick one, and its crash or hang costs only its job', async ({
    expect,
    onTestFinished,
  }) => {
    const bodies = {
      'test.ping': 'process.pid',
      'bad.crash': "new Promise(() => setTimeout(() => { throw new Error('late'); }))",
      'bad.spin': "{ require('node:fs').writeFileSync(context.config.root_dir + '/spinning', ''); for (;;); }",
      'bad.leak': '{ setInterval(() => {}, 1000); return process.pid; }',
    };
    const fleet = await startFleet(
      { minions: ['web'], files: { 'salt/_modules/bad.ts': functions(bodies) } },
      onTestFinished,
    );
    const job = async (...call) => (await fleet.job('web', ...call)).web;
    expect((await job('saltutil.sync_modules')).return).toEqual(['modules.bad']);
    const { return: pid } = await job('test.ping');
    expect(pid).toEqual(expect.any(Number));
    expect(pid).not.toBe(fleet.minions.web.pid);

    expect(await job('bad.crash')).toMatchObject({ retcode: 1, return: expect.stringContaining('exited with code 1') });
    const { return: leaker } = await job('bad.leak');
    await waitFor(
      () => !isAlive(leaker),
      () => 'the leak has outlived its job',
    );
    const jid = await fleet.publish('web', 'bad.spin');
    await waitFor(
      () => existsSync(fleet.path('web/spinning')),
      () => 'the job did not start',
    );
    expect((await job('test.echo', 'here')).return).toBe('here');
    expect((await job('saltutil.kill_job', jid)).return).toContain('Signal 9');

    rmSync(fleet.path('salt/_modules/bad.ts'));
    await job('saltutil.sync_modules');
    expect((await job('test.ping')).return).toBe(true);
    await fleet.catchUp();
    expect(fleet.tagged('salt/presence/change').flatMap(({ lost }) => lost)).toEqual([]);
  });

  test('grains reach the master in their order, whatever other grains do', async ({ expect, onTestFinished }) => {
    const files = {
      'salt/_grains/a_exits.ts': grains('process.exit(1)'),
      'salt/_grains/b_spins.ts': grains(
        "{ while (require('node:fs').existsSync(context.config.root_dir + '/spin')); return {}; }",
      ),
      'salt/_grains/c_works.ts': grains(
        "({ kernel: context.grains.get('kernel') + '!', file: 'custom', option: 'custom', loader: process.pid })",
      ),
      'web/etc/grains': 'file: file',
    };
    const settings = { grains: { option: 'option' }, custom_module_timeout: 10 };
    const fleet = await startFleet({ minions: { web: settings }, files }, onTestFinished);
    const expected = { kernel: 'Linux!', file: 'file', option: 'option', id: 'web' };
    await fleet.job('web', 'saltutil.sync_grains');
    const { web } = await fleet.runner('cache.grains');
    expect(web).toMatchObject(expected);
    expect(web.loader).not.toBe(fleet.minions.web.pid);

    await fleet.minions.web.stop();
    fleet.write('web/spin', '');
    const minion = await fleet.startMinion('web');
    expect((await fleet.job('web', 'grains.items')).web.return).toMatchObject(expected);
    expect(minion.stderr).toContain('_grains/a_exits.ts gave no grains: its process ended with code 1');
    expect(minion.stderr).toContain('_grains/b_spins.ts gave no grains: it took more than custom_module_timeout');
  });

  test("pillar templates call the master's modules, which remember nothing", async ({ expect, onTestFinished }) => {
    const source = (word) =>
      functions({ 'vault.read': `'${word} ' + context.config.id + ' ' + ++calls` }, 'let calls = 0;');
    const files = {
      'salt/_modules/vault.ts': source('old'),
      'pillar/top.sls': "base: {'*': [keys]}",
      'pillar/keys.sls': "key: {{ salt['vault.read']() }}",
    };
    const fleet = await startFleet({ minions: ['web'], files }, onTestFinished);
    const pillar = async () => (await fleet.job('web', 'pillar.items')).web.return;
    expect(await fleet.runner('saltutil.sync_modules')).toEqual(['modules.vault']);
    expect([await pillar(), await pillar()]).toEqual([{ key: 'old web 1' }, { key: 'old web 1' }]);
    fleet.write('salt/_modules/vault.ts', source('new'));
    await fleet.runner('saltutil.sync_modules');
    expect(await pillar()).toEqual({ key: 'new web 1' });
  });

  test('a runner has a process of its own, and calls other runners', async ({ expect, onTestFinished }) => {
    const bodies = {
      'ops.pid': 'process.pid',
      'ops.present': "context.call('manage.present', { args: [], kwargs: new Map() })",
      'ops.exit': 'process.exit(7)',
      'ops.fail': "{ throw new Error('no luck'); }",
    };
    const files = {
      'salt/_runners/ops.ts': functions(bodies),
      'salt/_runners/broken.ts': "throw new Error('at once');",
    };
    const fleet = await startFleet({ minions: ['web'], files }, onTestFinished);
    expect(await fleet.runner('saltutil.sync_all')).toMatchObject({
      runners: ['runners.broken', 'runners.ops'],
      modules: [],
    });
    expect(new Set([fleet.master.pid, await fleet.runner('ops.pid'), await fleet.runner('ops.pid')]).size).toBe(3);
    expect(await fleet.run('salt-run', 'ops.exit')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('code 7'),
    });
    expect(await fleet.run('salt-run', 'ops.fail')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('ops.fail: no luck'),
    });
    expect(await fleet.runner('ops.present')).toEqual(['web']);
    expect((await fleet.run('salt-run', '-d', 'ops')).stdout).toContain('About ops.present.');
    expect((await fleet.run('salt-run', 'broken.f')).stderr).toContain('_runners/broken.ts was not loaded: at once');
  });
});
