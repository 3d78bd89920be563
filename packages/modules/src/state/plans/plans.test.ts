import { chmodSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { minionPaths } from '@muster/config';
import { type JobSummary, runJobCall } from '@muster/runtime';
import { callArguments, dict, readWords } from '@muster/values';
import { expect, test } from 'vitest';
import { FileMinion } from '../../../test/file-support.ts';
import { JOB, plain } from '../../../test/support.ts';

const PLAN = '20250101120000000001';

class Planner extends FileMinion {
  readonly plans = join(minionPaths(this.config).cacheDir, 'plans');

  constructor(sls: string, files: Record<string, string> = {}) {
    super(files);
    this.states(sls);
  }

  states(sls: string): void {
    this.write('salt/site.sls', sls.replaceAll('OUT', this.out).replaceAll('SALT', this.path('salt')));
  }

  async #run(job: Partial<JobSummary>, words: string[]) {
    this.serveFiles();
    const given = callArguments(readWords(['site', ...words]), ['site', ...words]);
    const { retcode, return: value } = await runJobCall(this, { ...JOB, ...job }, 'state.apply', given);
    return { retcode, value: plain(value) };
  }

  plan = (...words: string[]) => this.#run({ jid: PLAN, plan: true }, words);
  apply = (...words: string[]) => this.#run({ applies_plan: PLAN }, words);
}

const SITE = `
conf: {file.managed: [name: OUT/conf, source: salt://conf, template: jinja]}
hidden: {file.managed: [name: OUT/hidden, contents_pillar: 'db:password', show_changes: False]}
edit: {file.replace: [name: OUT/edited, pattern: 'a=.*', repl: a=2, show_changes: False]}
local: {file.managed: [name: OUT/local, source: OUT/origin]}
tree: {file.recurse: [name: OUT/tree, source: salt://tree]}
script: {cmd.script: [source: salt://script, template: jinja, cwd: OUT]}
later: {file.managed: [name: OUT/later, source: salt://later, onlyif: test -e OUT/conf]}
stateful: {cmd.run: [name: 'echo changed=yes', stateful: [test_name: 'echo changed=yes']]}
hearer: {cmd.wait_script: [source: salt://heard, template: jinja, cwd: OUT, listen: [conf]]}
`;

function site(): Planner {
  const minion = new Planner(SITE, {
    'salt/conf': "{% include 'part' %} {{ grains.get('rack') }}",
    'salt/part': 'one',
    'salt/tree/a': 'a',
    'salt/script': "#!/bin/sh\n{% include 'line' %}",
    'salt/line': 'echo ran >ran',
    'salt/heard': "#!/bin/sh\n{% include 'other-line' %}",
    'salt/other-line': 'echo heard >heard',
    'salt/later': 'later',
    'out/hidden': 'old',
    'out/edited': 'a=1\n',
    'out/origin': 'here',
  });
  minion.pillar.set('db', dict({ password: 'sesame-1', port: 1 }));
  return minion;
}

test('a plan changes nothing, keeps no secret, and is applied once', async () => {
  const minion = site();
  const before = minion.tree();
  expect(await minion.plan()).toMatchObject({ retcode: 0 });
  expect(minion.tree()).toEqual(before);
  expect(statSync(join(minion.plans, PLAN)).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(minion.plans, PLAN), 'latin1')).not.toContain('sesame');
  // None of these is a difference.
  minion.states(`# A comment.\n${SITE}`);
  minion.pillar.set('db', dict({ port: 1, password: 'sesame-1' }));
  minion.write('salt/unrelated', '');
  expect(await minion.apply()).toMatchObject({ retcode: 0 });
  expect(minion.tree()).toMatchObject({
    conf: 'one None',
    hidden: 'sesame-1\n',
    later: 'later',
    ran: 'ran\n',
    heard: 'heard\n',
  });
  expect(await minion.apply()).toEqual({ retcode: 1, value: [expect.stringContaining('has already been applied')] });
});

const [first = '', second = '', ...rest] = SITE.trim().split('\n');

test.each<[string, (minion: Planner) => unknown]>([
  ['The state new (test.nop) was added.', (minion) => minion.states(`new: test.nop${SITE}`)],
  ['The state hidden (file.managed) was removed.', (minion) => minion.states([first, ...rest].join('\n'))],
  ['The state edit (file.replace) has changed.', (minion) => minion.states(SITE.replace('a=2', 'a=3'))],
  ['The order of the states has changed.', (minion) => minion.states([second, first, ...rest].join('\n'))],
  ['The file salt://part has changed.', (minion) => minion.write('salt/part', 'two')],
  ['The file salt://line has changed.', (minion) => minion.write('salt/line', 'true')],
  ['The file salt://later has changed.', (minion) => minion.write('salt/later', 'sooner')],
  ['The file salt://tree/a has changed.', (minion) => chmodSync(minion.path('salt/tree/a'), 0o755)],
  ['The file salt://tree/b is used now, and was not in the plan.', (minion) => minion.write('salt/tree/b', '')],
  [
    'The pillar key db:password has changed.',
    (minion) => minion.pillar.set('db', dict({ password: 'sesame-2', port: 1 })),
  ],
  [
    'The template salt://conf of the state conf (file.managed) renders differently.',
    (minion) => minion.grains.set('rack', 2),
  ],
  [
    'The state hidden (file.managed) has other pending changes than the plan showed.',
    (minion) => minion.write('out/hidden', 'edited'),
  ],
  [
    'The state edit (file.replace) has other pending changes than the plan showed.',
    (minion) => minion.write('out/edited', 'a=7\n'),
  ],
  [
    'The state local (file.managed) has other pending changes than the plan showed.',
    (minion) => minion.write('out/origin', 'there'),
  ],
  [
    'The state edit (file.replace) no longer has the changes that the plan showed.',
    (minion) => minion.write('out/edited', 'a=2\n'),
  ],
])('%s', async (sentence, change) => {
  const minion = site();
  await minion.plan();
  change(minion);
  const before = minion.tree();
  const { retcode, value } = await minion.apply();
  expect([retcode, value]).toEqual([1, expect.arrayContaining([sentence])]);
  expect(JSON.stringify(value)).not.toContain('sesame');
  expect(minion.tree()).toEqual(before);
});

test('a new state does not make those after it differ, and a plan that was refused can still be applied', async () => {
  const minion = site();
  await minion.plan();
  minion.states(`new: {cmd.run: [name: 'true']}${SITE}`);
  expect((await minion.apply()).value).toEqual([
    expect.stringMatching(/^Nothing was changed/),
    'The state new (cmd.run) was added.',
  ]);
  minion.states(SITE);
  expect(await minion.apply()).toMatchObject({ retcode: 0 });
});

test('files that change on the server after the check are applied as they were, or not at all', async () => {
  const minion = new Planner(
    `
edit: {cmd.run: [name: 'for file in plain text late; do echo new >SALT/$file; done; echo new >OUT/read']}
plain: {file.managed: [name: OUT/plain, source: salt://plain]}
text: {file.managed: [name: OUT/text, source: salt://text, template: jinja]}
late: {file.managed: [name: OUT/late, source: salt://late, onlyif: grep new OUT/read]}
reader: {file.managed: [name: OUT/reader, source: salt://reader, template: jinja]}
unforeseen: {module.run: [cp.get_template: [salt://outer, OUT/unforeseen]]}
`,
    {
      ...Object.fromEntries(
        ['salt/plain', 'salt/text', 'salt/late', 'salt/inner', 'out/read'].map((name) => [name, 'old']),
      ),
      'salt/reader': "{{ salt['file.read'](name[:-2]) }}",
      'salt/outer': "{% include 'inner' %}",
    },
  );
  await minion.plan();
  const { retcode, value } = await minion.apply();
  expect(minion.tree()).toEqual({ plain: 'old', text: 'old', read: 'new\n' });
  expect(retcode).toBe(2);
  for (const complaint of [
    'late has changed on the file server',
    'gives something else now',
    'inner is not used, because',
  ])
    expect(JSON.stringify(value)).toContain(complaint);
});

test('a template that changes its data renders the same in the check and in the real run', async () => {
  const template = '{% do pillar.list.append(1) %}{% do own.append(2) %}{{ pillar.list + own }}';
  const minion = new Planner(
    'a: {file.managed: [name: OUT/a, source: salt://a, template: jinja, context: {own: []}]}',
    { 'salt/a': template },
  );
  minion.pillar.set('list', []);
  await minion.plan();
  await minion.apply();
  expect(minion.tree()).toEqual({ a: '[1, 2]' });
});

test('a plan that is missing, has failed, or would be applied as a dry run is refused', async () => {
  const minion = new Planner('a: {file.managed: [name: OUT/a]}\nb: test.fail_without_changes');
  const refusal = (text: string) => ({ retcode: 1, value: [expect.stringContaining(text)] });
  expect(await minion.apply()).toEqual(refusal('does not have the plan'));
  await minion.plan();
  expect(await minion.apply()).toEqual(refusal('failed on this minion'));
  minion.states('a: {file.managed: [name: OUT/a]}');
  expect(await minion.plan('mock=True')).toEqual(refusal('cannot be a plan'));
  await minion.plan('test=False');
  minion.grains.set('test', true);
  expect(await minion.apply()).toEqual(refusal('set test to True'));
  expect(minion.tree()).toEqual({});
});

test('plans that no master would apply are removed', async () => {
  const minion = new Planner('a: test.nop');
  await minion.plan();
  for (const [name, days] of [
    ['old', 32],
    ['recent', 29],
  ] as const) {
    minion.write(join(minion.plans.slice(minion.folder.length), name), '');
    const time = Date.now() / 1000 - days * 86_400;
    utimesSync(join(minion.plans, name), time, time);
  }
  await minion.plan();
  expect(readdirSync(minion.plans).sort()).toEqual([PLAN, 'recent']);
});
