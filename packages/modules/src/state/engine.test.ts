import { readFileSync } from 'node:fs';
import { runJobCall } from '@muster/runtime';
import { dict } from '@muster/values';
import { expect, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';
import { JOB, plain } from '../../test/support.ts';

function minionWith(files = {}) {
  const minion = new FileMinion(files);
  minion.serveFiles();
  return minion;
}

/** The results by ID, in the order in which the states ran. */
async function apply(sls, minion = minionWith()) {
  const returned = plain((await runJobCall(minion, JOB, 'state.template_str', { args: [sls], kwargs: dict() })).return);
  if (Array.isArray(returned)) return returned;
  const results = Object.values(returned).sort((a, b) => a.__run_num__ - b.__run_num__);
  return Object.fromEntries(results.map((result) => [result.__id__, result]));
}

test('to onchanges, a state that failed has not changed', async () => {
  const results = await apply(`
    broken: test.fail_with_changes
    fine: test.succeed_with_changes
    skipped: {test.succeed_with_changes: [onchanges: [broken]]}
    ran: {test.succeed_with_changes: [onchanges: [broken, fine]]}`);
  expect(results.skipped).toMatchObject({ result: true, __state_ran__: false });
  expect(results.ran.changes).not.toEqual({});
});

test('a prereq may name states that require each other, but not one that requires it', async () => {
  const chain = `
    first: test.succeed_without_changes
    between: {test.nop: [require: [first]]}
    last: {test.succeed_with_changes: [require: [between]]}
    drain: {test.succeed_with_changes: [prereq: [first, last]]}`;
  const results = await apply(chain);
  expect(Object.keys(results)).toEqual(['drain', 'first', 'between', 'last']);
  expect(results.drain.changes).not.toEqual({});
  expect(await apply('a: {test.nop: [prereq: [b]]}\nb: {test.nop: [prereq: [a]]}')).toEqual([
    expect.stringContaining('cycle'),
  ]);
});

test('a boolean condition counts, and text that spells no switches nothing on', async () => {
  const results = await apply(`
    never: {test.succeed_with_changes: [onlyif: false]}
    done: {test.succeed_with_changes: [unless: true]}
    broken: {test.fail_without_changes: [failhard: 'False']}
    always: {test.succeed_with_changes: [onlyif: true, unless: false]}`);
  expect(Object.values(results).map(({ changes }) => 'testing' in changes)).toEqual([false, false, false, true]);
});

test('no_log leaves the shape of a result', async () => {
  const { login } = await apply('login: {cmd.run: [name: echo swordfish, no_log: True]}');
  expect(login).toMatchObject({ result: true, changes: { stdout: '**********' } });
  expect(JSON.stringify(login)).not.toContain('swordfish');
});

test('a collection that is printed as a value of YAML reads back the same', async () => {
  const data = { key: 'one\ntwo\n', lines: ['a\nb', 'c:\\dir', `it's "so"`], nested: [{ 'k\tk': '\u0007é' }] };
  const minion = minionWith();
  const render = async (string, default_renderer) => {
    const kwargs = dict({ string, default_renderer, d: data });
    return plain((await runJobCall(minion, JOB, 'slsutil.renderer', { args: [], kwargs })).return);
  };
  for (const template of ['d: {{ d }}', 'd:\n  {{ d }}', '{% macro m() %}d: {{ d }}{% endmacro %}{{ m() }}'])
    expect(await render(template, 'jinja|yaml')).toEqual({ d: data });
  expect(await render('x: {{ d.lines[:1] }} {{ {1: d.key} }}', 'jinja')).toBe(
    String.raw`x: ['a\nb'] {1: "one\ntwo\n"}`,
  );
});

test('a requested run changes nothing until it is carried out, once', async () => {
  const minion = minionWith();
  minion.write('salt/app.sls', `${minion.out}/{{ pillar.name }}: file.touch`);
  await minion.job('state.request', 'app', 'pillar={name: made}');
  await minion.job('state.request', 'app', 'pillar={name: other}', 'name=later');
  await minion.job('state.run_request', 'test=True');
  expect([minion.tree(), Object.keys(await minion.returnOf('state.check_request'))]).toEqual([
    {},
    ['default', 'later'],
  ]);
  await minion.job('state.run_request');
  expect([minion.tree(), await minion.returnOf('state.run_request')]).toEqual([{ made: '' }, {}]);
  expect(await minion.returnOf('state.clear_request', 'later')).toBe(true);
  expect(await minion.returnOf('state.check_request')).toEqual({});
});

test('jinja functions give what a file comes to', async () => {
  const minion = minionWith({
    'salt/app/defaults.yaml': 'port: {{ 8 * 10 }}',
    'salt/app/map.jinja': "{% import_yaml tpldir ~ '/defaults.yaml' as app %}{% set all = {'app': app} %}",
  });
  expect(await minion.returnOf('jinja.import_yaml', 'app/defaults.yaml')).toEqual({ port: 80 });
  expect(await minion.returnOf('jinja.load_map', 'app/map.jinja', 'all')).toEqual({ app: { port: 80 } });
  expect((await minion.job('jinja.load_map', 'app/map.jinja', 'absent')).success).toBe(false);
});

test('stored data loses no update, outlasts clear_cache, and is not taken for empty when it is damaged', async () => {
  const minion = minionWith();
  await Promise.all(['a', 'b', '007'].map((key) => minion.job('data.update', key, '1')));
  expect([await minion.returnOf('data.cas', 'a', '2', '1'), await minion.returnOf('data.cas', 'b', '2', '5')]).toEqual([
    true,
    false,
  ]);
  await minion.job('saltutil.clear_cache');
  expect(await minion.returnOf('data.get', '[a, b, c]')).toEqual([2, 1]);
  expect([await minion.returnOf('data.pop', '007'), await minion.returnOf('data.get', '007', 'gone')]).toEqual([
    1,
    'gone',
  ]);
  minion.write('var/cache/salt/minion/muster/data', 'junk');
  expect((await minion.job('data.update', 'a', '3')).success).toBe(false);
  expect([await minion.returnOf('data.clear'), await minion.returnOf('data.items')]).toEqual([true, {}]);
});

test('cp.get_template copies an image as it is', async () => {
  const image = Buffer.from('\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff', 'latin1');
  const minion = minionWith({ 'salt/logo.png': image });
  await minion.job('cp.get_template', 'salt://logo.png', minion.path('out/logo.png'));
  expect(readFileSync(minion.path('out/logo.png'))).toEqual(image);
});

test('a wrong umask refuses the run before any state acts', async () => {
  const minion = minionWith();
  const refusal = await apply(`${minion.out}/first: file.touch\nlater: {test.nop: [umask: 999]}`, minion);
  expect([refusal, minion.tree()]).toEqual([[expect.stringContaining('umask: 999')], {}]);
});

test('terse leaves out the states that succeeded without changes', async () => {
  const minion = minionWith({
    'salt/mixed.sls': 'same: test.nop\nchanged: test.succeed_with_changes\nbroken: test.fail_without_changes',
    'salt/calm.sls': 'same: test.nop',
  });
  const results = await minion.returnOf('state.apply', 'mixed', 'terse=True');
  expect(Object.values(results).map(({ __id__ }) => __id__)).toEqual(['changed', 'broken']);
  expect(await minion.job('state.sls', 'calm', 'terse=True')).toMatchObject({ return: new Map(), retcode: 0 });
});

test('a test state reports its own comment and changes for a watch', async () => {
  const { watcher } = await apply(`
    source: test.succeed_with_changes
    watcher: {test.nop: [comment: Seen, changes: {a: 1}, watch: [source]]}`);
  expect([watcher.comment, watcher.changes]).toEqual(['Seen', { a: 1 }]);
});
