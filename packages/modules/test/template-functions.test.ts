import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TestMinion } from './support.ts';

async function rendered(minion: TestMinion, template: string): Promise<unknown> {
  return minion.returnOf('slsutil.renderer', `string=${JSON.stringify(template)}`, 'default_renderer=jinja');
}

test.each([
  ["{% set a = {'x': {'y': 1}} %}{% do salt.defaults.merge(a, {'x': {'z': 2}}) %}{{ a }}", "{'x': {'y': 1, 'z': 2}}"],
  ["{% set a = {'x': 1} %}{{ salt.defaults.merge(a, {'x': 2}, in_place=false) }} {{ a }}", "{'x': 2} {'x': 1}"],
  ["{{ salt.defaults.merge({'x': [1]}, {'x': [1, 2]}, merge_lists=true) }}", "{'x': [1, 2]}"],
  ["{{ salt.defaults.merge(none, {'x': 1}, in_place=false) }} {{ salt.defaults.merge({}, none) }}", "{'x': 1} {}"],
  ["{{ salt.defaults.update({'a': {'x': 1}, 'b': none}, {'x': 0}) }}", "{'a': {'x': 1}, 'b': {'x': 0}}"],
  ['{% set a = [[1]] %}{% do salt.defaults.deepcopy(a)[0].append(2) %}{{ a }}', '[[1]]'],
  ["{{ ifelse('web*', 'web', 'm* and not L@m2', 'mine', 'other') }}", 'mine'],
  [
    "{{ ifelse(false, 1, true, 2, 3) }} {{ ifelse('web*', 1, 2) }} {{ ifelse('web*', 1, 2, minion_id='web1') }}",
    '2 2 1',
  ],
  ["{{ 'root' | get_uid }} {{ 'no-such-user' | get_uid }} {{ 'no-such-program' | which }}", '0 None None'],
  ["{{ ('sh' | which).endswith('/sh') }} {{ '127.0.0.1' | dns_check(80) }}", 'True 127.0.0.1'],
])('%s', async (template, output) => {
  expect(await rendered(new TestMinion(), template)).toBe(output);
});

test.each([
  ['jinja_trim_blocks: true', 'a\n {% if 1 %}\nb{% endif %}', 'a\n b'],
  ['jinja_lstrip_blocks: true', 'a\n {% if 1 %}\nb{% endif %}', 'a\n\nb'],
  ['allow_undefined: true', 'a{{ absent }}', 'a'],
])('the option %s reaches Jinja', async (options, template, output) => {
  expect(await rendered(new TestMinion({ options }), template)).toBe(output);
});

test('a merge into None is refused, since its result would be lost', async () => {
  expect(await rendered(new TestMinion(), '{% do salt.defaults.merge(none, {}) %}')).toContain('in_place=False');
});

test("the time, and a zone's serial number, follow the clock", async () => {
  vi.setSystemTime(new Date(2021, 2, 4, 15, 30));
  onTestFinished(() => void vi.useRealTimers());
  const minion = new TestMinion({ grainsFile: "dnsserial_old: '2020010107'" });
  expect(await minion.returnOf('status.time')).toBe('Thursday, 04. March 2021 03:30PM');
  const serials = [];
  for (const words of [['new'], ['old'], ['old', 'True'], ['old', 'True'], ['old']]) {
    serials.push(await minion.returnOf('dnsutil.serial', ...words));
  }
  expect(serials).toEqual(['2021030401', '2020010107', '2021030401', '2021030402', '2021030402']);
});

test('filters look at files', async () => {
  const minion = new TestMinion();
  const folder = join(minion.folder, 'files');
  mkdirSync(folder);
  for (const [name, contents] of Object.entries({ binary: 'a\0', empty: '', text: 'a' })) {
    writeFileSync(join(folder, name), contents);
  }
  const template = `{% set paths = '${folder}' | list_files %}{{ paths | map('replace', paths[0], '') | list }}
{% for name in ['is_empty', 'is_text_file', 'is_bin_file'] %}{{ paths[1:] | map(name) | list }}
{% endfor %}{{ paths[3] | file_hashsum('md5') }}`;
  expect(String(await rendered(minion, template)).split('\n')).toEqual([
    "['', '/binary', '/empty', '/text']",
    '[False, True, False]',
    '[False, True, True]',
    '[True, False, False]',
    '0cc175b9c0f1b6a831c399e269772661',
  ]);
});

test.each(['/none', '/grains/none', ''])('rendering %j, which is no file, gives nothing and logs it', async (name) => {
  const minion = new TestMinion({ grainsFile: '' });
  const logged = vi.spyOn(minion.log, 'error');
  onTestFinished(() => logged.mockRestore());
  const path = minion.folder + name;
  expect(await minion.returnOf('slsutil.renderer', path)).toEqual({});
  expect(logged.mock.calls).toEqual([[`slsutil.renderer: there is no file ${path}`]]);
});
