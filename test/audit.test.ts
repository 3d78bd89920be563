import { chmodSync } from 'node:fs';
import { userInfo } from 'node:os';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Fleet, plain, startFleet } from './support/fleet.ts';

let fleet: Fleet;
const closers = [];
beforeAll(async () => {
  fleet = await startFleet({ minions: ['web1'] }, (close) => closers.push(close));
});
afterAll(() => Promise.all(closers.map((close) => close())));

const runner = async (fun, kwarg) => plain((await fleet.client.runner({ fun, kwarg })).result.return);
const trail = (filters) => runner('audit.list', filters);
const user = userInfo().username;

test('a job is recorded with its user, its machines and its metadata, and without secrets', async () => {
  const metadata = '{ticket: OPS-1, api_token: swordfish}';
  await fleet.run('salt', 'web*', 'test.arg', '1.10', 'password=hunter22', '--metadata', metadata);
  const Metadata = { ticket: 'OPS-1', api_token: expect.not.stringContaining('swordfish') };
  const entries = await trail({ function: 'test.arg', minion: 'web1', user });
  expect(entries).toMatchObject([
    { kind: 'job', user, tgt: 'web*', words: ['1.10', expect.any(String)], minions: ['web1'], metadata: Metadata },
  ]);
  expect(JSON.stringify(entries)).not.toContain('hunter22');

  const [{ jid }] = entries;
  const search = (search_metadata) => runner('jobs.list_jobs', { search_metadata });
  expect(await search({ ticket: 'OPS-1', other: 1 })).toEqual({ [jid]: expect.objectContaining({ Metadata }) });
  for (const wrong of [{ ticket: 'OPS-2' }, { api_token: 'swordfish' }]) expect(await search(wrong)).toEqual({});
  expect(Object.keys(await runner('jobs.last_run', { metadata: { ticket: 'OPS-1' } }))).toEqual([jid]);
  await fleet.catchUp();
  expect(fleet.tagged(`salt/job/${jid}/ret/web1`)).toMatchObject([{ metadata: Metadata }]);
});

test("salt-call, a runner's job and an automatic acceptance are recorded too", async () => {
  await fleet.run('salt-call', '-c', fleet.path('web1/etc'), 'test.echo', 'hi', '--set-metadata', '{n: 1}');
  await fleet.runner('salt.execute', 'web1', 'test.true');
  expect(await trail({ minion: 'web1', function: 'test.echo,test.true' })).toMatchObject([
    { kind: 'call', origin: 'minion web1', arg: ['hi'], metadata: { n: 1 } },
    { kind: 'job', user, fun: 'test.true' },
  ]);
  expect(await trail({ kind: 'runner', function: 'salt.*' })).toMatchObject([{ arg: ['web1', 'test.true'] }]);
  expect(await trail({ kind: 'key' })).toMatchObject([{ action: 'accept', origin: 'auto_accept', minions: ['web1'] }]);
  for (const none of [{ user: 'nobody-at-all' }, { end_time: '2001-01-01' }, { start_time: '2999-01-01' }])
    expect(await trail(none)).toEqual([]);
  expect(await trail({ kind: 'jobs' })).toContain('must be some of');
});

test('an export has every entry once, as a line of JSON', async () => {
  const before = await trail({ limit: 0 });
  const { code, stdout } = await fleet.run('salt-run', 'audit.list', 'limit=0', '--out=jsonl');
  const exported = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([code, exported.slice(0, before.length)]).toEqual([0, before]);
  expect(exported.map(({ id }) => id)).toEqual(exported.map((_, index) => index + 1));
  expect(await trail({ after: 1, limit: 2 })).toEqual(before.slice(1, 3));
});

describe.concurrent('a Saltfile', () => {
  const ping = (folder, ...args) =>
    fleet.launch('salt', ['web1', 'test.ping', ...args], {
      cwd: fleet.path(folder),
      env: { SALT_CONFIG_DIR: fleet.path('none') },
    }).done;
  const project = (folder, mode) => {
    fleet.write(`${folder}/Saltfile`, `salt: {config_dir: ${fleet.configDir}, output: txt, static: true}`);
    chmodSync(fleet.path(folder), mode);
  };

  test('gives defaults, which the command line overrides', async ({ expect }) => {
    project('own', 0o755);
    expect(await ping('own')).toMatchObject({ code: 0, stdout: 'web1: True\n' });
    expect(await ping('own', '--out=yaml')).toMatchObject({ code: 0, stdout: 'web1: true\n' });
  });

  test('that another user could have written counts only if it is named', async ({ expect }) => {
    project('open', 0o777);
    expect(await ping('open')).toMatchObject({ stdout: '', stderr: expect.stringContaining('another user') });
    expect(await ping('open', '--saltfile', 'Saltfile')).toMatchObject({ code: 0, stdout: 'web1: True\n' });
    project('sticky', 0o1777);
    expect(await ping('sticky', '-c', fleet.configDir)).toMatchObject({ code: 0, stdout: 'web1:\n    True\n' });
  });
});
