import { existsSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, until } from './support/fleet.ts';

const fleet = new Fleet();
const trace = (name: string) => fleet.path(`ran-${name}`);
const run = async (id, fun, ...arg) => (await fleet.job(id, fun, ...arg))[id];
const kwargs = (given) => ({ ...given, __kwarg__: true });
const commentsOf = (states) => Object.fromEntries(Object.values(states).map((s) => [s.__id__, s.result || s.comment]));

beforeAll(async () => {
  const touch = `touch ${trace('{{ grains.id }}')}`;
  fleet.write(
    'salt/commands.sls',
    `state: {cmd.run: [name: "${touch}"]}
unless: {test.succeed_with_changes: [unless: "${touch}"]}
onlyif: {test.succeed_with_changes: [onlyif: [{fun: cmd.run, args: ["${touch}"]}]]}
check: {test.succeed_with_changes: [check_cmd: "${touch}"]}
module: {module.run: [cmd.run: ["${touch}"]]}
slot: {test.nop: [name: '__slot__:salt:cmd.run("${touch}")']}
file: {file.managed: [name: "${fleet.path('checked')}", contents: x, check_cmd: "${touch}"]}
harmless: test.nop`,
  );
  fleet.write('salt/template.sls', `{% do salt['cmd.run']('touch ${trace('template')}') %}`);
  fleet.write('salt/_modules/shop_file.js', 'export const open = () => true;');
  fleet.write('pillar/top.sls', 'base: {globs: [globs]}');
  fleet.write('pillar/globs.sls', "cmd_blacklist_glob: ['touch *']");
  await fleet.configure({
    disable_runners: ['jobs', 'state'],
    disable_wheels: ['config'],
    mine_get: { dis: ['test\\.p'], listed: ['other'] },
  });
  await fleet.startMaster();
  await Promise.all([
    fleet.startMinion('disabled', { disable_modules: ['cmdmod', 'grains', 'hosts', 'shop_file'] }),
    fleet.startMinion('listed', {
      whitelist_modules: ['test', 'state', 'mine.get'],
      disable_states: ['test.fail_with_changes'],
      mine_functions: { 'test.ping': [] },
    }),
    fleet.startMinion('globs', { cmd_whitelist_glob: ['echo *', 'touch *'], grains: { cmd_blacklist_glob: ['x'] } }),
  ]);
});
afterAll(() => fleet.close());

test.for([
  ['disabled', 'disable_modules'],
  ['listed', 'whitelist_modules'],
  ['globs', 'cmd_blacklist_glob'],
])('%s runs no command by any path', async ([id, setting]) => {
  const refusal = expect.stringContaining(setting);
  expect(await run(id, 'cmd.run', `touch ${trace(id)}`)).toMatchObject({ outcome: 'failed', return: refusal });
  const states = await run(id, 'state.apply', 'commands', kwargs({ pillar: { cmd_blacklist_glob: [] } }));
  const barred = ['state', 'unless', 'onlyif', 'check', 'module', 'slot', 'file'].map((name) => [name, refusal]);
  expect(commentsOf(states.return)).toEqual({ ...Object.fromEntries(barred), harmless: true });
  expect((await run(id, 'state.apply', 'template')).outcome).toBe('failed');
  expect([id, 'template'].map(trace).filter(existsSync)).toEqual([]);
});

test('a whitelist of commands lets through only what it names', async () => {
  expect((await run('globs', 'cmd.run', 'echo yes')).return).toBe('yes');
  expect((await run('globs', 'cmd.run', 'id')).return).toContain('cmd_whitelist_glob');
});

test('a disabled module is gone from the daemon and from the lists, and takes its states along', async () => {
  expect((await run('disabled', 'grains.get', 'os')).return).toContain('barred by disable_modules');
  expect((await run('disabled', 'saltutil.sync_modules')).return).toEqual(['modules.shop_file']);
  expect((await run('disabled', 'sys.list_modules', 'gr*', 'shop*')).return).toEqual(['group']);
  const host = await run('disabled', 'state.single', 'host.absent', 'x', kwargs({ ip: '192.0.2.1', test: true }));
  expect(JSON.stringify(host.return)).toContain('barred by disable_modules');
  const state = await run('listed', 'state.single', 'test.fail_with_changes', 'x');
  expect(JSON.stringify(state.return)).toContain('barred by disable_states');
});

test('mine_get gives a minion only the entries that it is granted', async () => {
  await until('the mine is filled', async () => (await fleet.runner('mine.get', '*', 'test.ping')).listed);
  const read = await fleet.job('*', 'mine.get', '*', 'test.ping');
  expect([read.disabled.return, read.listed.return, read.globs.return]).toEqual([{ listed: true }, {}, {}]);
});

test('barred runners and wheel functions are refused', async () => {
  await expect(fleet.runner('jobs.active')).rejects.toThrow('barred by disable_runners');
  await expect(fleet.client.wheel({ fun: 'config.values', arg: [] })).rejects.toThrow('barred by disable_wheels');
  expect((await fleet.run('salt-run', 'state.event')).stderr).toContain('barred by disable_runners');
});
