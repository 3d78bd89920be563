import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, until } from './support/fleet.ts';

const fleet = new Fleet();
const RIGHTS = {
  '^filename': fleet.path('users'),
  ann: [{ 'web*': [{ 'state.apply': { args: ['.*'], kwargs: { test: 'True' } } }] }],
  bob: [{ 'web*': ['plan.apply'] }],
};

beforeAll(async () => {
  fleet.write('users', 'ann:ann-pw\nbob:bob-pw\n');
  fleet.write('pillar/top.sls', "base: {'*': [site]}");
  fleet.write('pillar/site.sls', 'db: {password: sesame-1}');
  await fleet.configure({ external_auth: { file: RIGHTS } });
  await fleet.startMaster();
  await Promise.all(['web1', 'web2'].map((id) => fleet.startMinion(id)));
});
afterAll(() => fleet.close());

const as = (name: string): string[] => ['-a', 'file', '--username', name, '--password', `${name}-pw`];
const held = (name: string): string | undefined =>
  existsSync(fleet.path(name)) ? readFileSync(fleet.path(name), 'utf8') : undefined;

/** A state file that gives each minion a file of the same name, after the states in `before`. */
function writeStates(name: string, before = ''): void {
  const path = fleet.path('{{ grains.id }}', name);
  fleet.write(`salt/${name}.sls`, `${before}\n${name}: {file.managed: [name: '${path}', source: salt://${name}.txt]}`);
  fleet.write(`salt/${name}.txt`, 'planned\n');
}

async function plan(...words: string[]): Promise<string> {
  const { stdout, stderr } = await fleet.run('salt', ...words, '--plan');
  return /--apply-plan (\d{20})\s*$/.exec(stdout)?.[1] ?? expect.unreachable(stdout + stderr);
}

async function apply(jid: string, ...options: string[]) {
  const { code, stdout } = await fleet.run('salt', '--apply-plan', jid, '--out=json', '--static', ...options);
  return { code, returns: JSON.parse(stdout) };
}

test('a plan outlasts a restart of the minion, is applied once, and spares a minion that differs', async () => {
  writeStates('motd');
  const jid = await plan('web*', 'state.apply', 'motd');
  expect(held('web1/motd')).toBeUndefined();
  await fleet.minions.web1.stop('SIGKILL');
  await fleet.startMinion('web1');
  fleet.write('web2/motd', 'by hand\n');
  const { code, returns } = await apply(jid);
  expect([code, held('web1/motd'), held('web2/motd')]).toEqual([1, 'planned\n', 'by hand\n']);
  expect(returns.web2).toContain('The state motd (file.managed) has other pending changes than the plan showed.');
  expect((await apply(jid)).returns.web1).toEqual([expect.stringContaining('has already been applied')]);
});

test('a changed file or pillar stops a rollout of the plan at its canary, and shows no value', async () => {
  writeStates('issue');
  const jid = await plan('web*', 'state.apply', 'issue');
  fleet.write('salt/issue.txt', 'edited since\n');
  fleet.write('pillar/site.sls', 'db: {password: sesame-2}');
  const { code, stdout } = await fleet.run('salt', '--apply-plan', jid, '--canary', '1');
  expect(code).not.toBe(0);
  expect(stdout).not.toContain('failed to compile');
  expect(
    stdout.match(/The pillar key db:password has changed|The file salt:..issue.txt has changed|sesame/g),
  ).toHaveLength(2);
  expect([held('web1/issue'), held('web2/issue')]).toEqual([undefined, undefined]);
});

test('a file that changes on the master after the check is applied as it was, though another job has fetched it', async () => {
  const wait = `touch ${fleet.path('began')}; until [ -e ${fleet.path('go')} ]; do sleep 0.02; done`;
  writeStates('hosts', `wait: {cmd.run: [name: '${wait}']}`);
  const applying = apply(await plan('web1', 'state.apply', 'hosts'));
  await until('the real run has begun', () => held('began') !== undefined);
  fleet.write('salt/hosts.txt', 'too new\n');
  await fleet.job('web1', 'cp.cache_file', 'salt://hosts.txt');
  fleet.write('go', '');
  await applying;
  expect(held('web1/hosts')).toBe('planned\n');
});

test('a planned highstate syncs and compares custom modules, and its application leaves the minion compliant', async () => {
  const module = (word: string): string =>
    `import { defineFunction } from 'muster/module';\nexport default [defineFunction({ name: 'shop.word', summary: 'A word.', run: () => '${word}' })];`;
  writeStates('site', 'word: {module.run: [shop.word: []]}\nsync: saltutil.sync_all');
  fleet.write('salt/top.sls', "base: {'*': [site]}");
  fleet.write('salt/_modules/shop.ts', module('one'));
  const jid = await plan('web1', 'state.apply');
  expect((await fleet.runner('drift.report', 'web1')).web1.status).toBe('drifted');
  fleet.write('salt/_modules/shop.ts', module('two'));
  expect((await apply(jid)).returns.web1).toContain('The custom module _modules/shop.ts has changed.');
  expect((await fleet.runner('drift.report', 'web1')).web1.status).toBe('drifted');
  fleet.write('salt/_modules/shop.ts', module('one'));
  expect(await apply(jid)).toMatchObject({ code: 0 });
  expect((await fleet.runner('drift.report', 'web1')).web1.status).toBe('compliant');
});

test('an access list lets one person plan and only another apply', async () => {
  writeStates('banner');
  const jid = await plan(...as('ann'), 'web*', 'state.apply', 'banner');
  const refusals = await Promise.all([
    fleet.run('salt', ...as('ann'), '--apply-plan', jid),
    fleet.run('salt', ...as('ann'), 'web*', 'state.apply', 'banner'),
    fleet.run('salt', ...as('bob'), 'web*', 'state.apply', 'banner', '--plan'),
  ]);
  for (const { stderr } of refusals) expect(stderr).toMatch(/may not/);
  expect(held('web1/banner')).toBeUndefined();
  expect(await apply(jid, ...as('bob'))).toMatchObject({ code: 0 });
  expect([held('web1/banner'), held('web2/banner')]).toEqual(['planned\n', 'planned\n']);
});
