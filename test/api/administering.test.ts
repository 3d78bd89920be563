import { generateIdentity } from '@muster/protocol';
import { afterAll, describe, expect, test } from 'vitest';
import { ADMIN, addApi, startApiFleet } from '../support/api.ts';
import { until } from '../support/fleet.ts';

const users = {
  admin: ADMIN,
  keeper: [{ '@wheel': ['key.list_all', { 'key.(accept|delete)': { kwargs: { match: 'web.*' } } }] }],
  auditor: [{ '@runner': [{ 'audit.list': { kwargs: { user: 'keeper' }, others: true } }] }],
};
const master = { auto_accept: false, disable_wheels: ['key.reject'] };
const fleet = await startApiFleet({ users, master }, afterAll);
const tokens = {};
for (const name of Object.keys(users)) tokens[name] = await fleet.login(name);

const ask = async (user, path, body = undefined) => (await fleet.request(path, { token: tokens[user], body })).body;
const keysOf = async (pattern) => (await ask('admin', '/muster/keys')).keys.filter(({ id }) => pattern.test(id));

describe('many keys', () => {
  test('change together, each as it was listed, and only if all are allowed', async () => {
    const minions = ['web1', 'web2', 'web3', 'db1'].map((id) => fleet.launchMinion(id));
    await until('they have applied', async () => (await keysOf(/./)).length === 4);
    await Promise.all(minions.map((minion) => minion.stop('SIGKILL')));
    const [db1, web1, web2, web3] = await keysOf(/./);
    const change = (action, ...keys) => ask('keeper', '/muster/keys', { action, keys });
    expect(await change('accept', web1, db1)).toMatchObject({ status: 401 });
    expect(await change('accept', web1, web1, { ...web2, fingerprint: web3.fingerprint })).toEqual({
      changed: ['web1'],
      unchanged: [{ id: 'web2', reason: 'The key of web2 is gone or has been replaced.' }],
    });
    expect(await change('delete', web1, web2, web3)).toEqual({
      changed: ['web2', 'web3'],
      unchanged: [{ id: 'web1', reason: 'The key of web1 is accepted now, and not pending.' }],
    });
    expect((await ask('admin', '/muster/keys', { action: 'reject', keys: [db1] })).return).toContain('disable_wheels');
    expect(await keysOf(/./)).toEqual([db1, { ...web1, state: 'accepted' }]);
  });

  test('may be 10,000, although they need more than max_request_body_size', async () => {
    const [{ fingerprint }] = await keysOf(/db1/);
    const keys = Array.from({ length: 10_001 }, (_, index) => ({ id: String(index).padStart(40, 'm'), fingerprint }));
    expect((await ask('admin', '/muster/keys', { action: 'delete', keys: keys.slice(1) })).unchanged).toHaveLength(
      10_000,
    );
    expect(await ask('admin', '/muster/keys', { action: 'delete', keys })).toMatchObject({ code: 'LIMIT_EXCEEDED' });
  });
});

test('invitations are made, listed and revoked by their exact id', async () => {
  const invite = (user, id) => ask(user, '/muster/invitations', { id, expires: 60, address: 'salt.example.com:99' });
  const revoke = (user, id) => ask(user, '/muster/invitations/revoke', { id });
  const { command, expires } = await invite('admin', 'new1');
  expect(command).toMatch(/^muster join --master salt.example.com:99 --id new1 /);
  expect(await revoke('admin', 'new*')).toEqual({ changed: false });
  expect(await ask('admin', '/muster/invitations')).toEqual({ invitations: [{ id: 'new1', expires, user: 'admin' }] });
  const refused = [invite('keeper', 'new2'), revoke('keeper', 'new1'), ask('keeper', '/muster/invitations')];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([401, 401, 401]);
  expect(await revoke('admin', 'new1')).toEqual({ changed: true });
  await fleet.catchUp();
  expect(fleet.tagged('muster/invitation').map(({ id, act }) => `${act} ${id}`)).toEqual([
    'invite new1',
    'revoke new1',
  ]);
});

describe('the audit trail', () => {
  test('comes in pages, newest first, with masked command lines and few minions', async () => {
    const ids = Array.from({ length: 101 }, (_, index) => `seeded${index}`);
    const { publicPem } = generateIdentity();
    for (const id of ids) fleet.write(`master/etc/salt/pki/master/minions/${id}`, publicPem);
    await until('they are accepted', async () => (await keysOf(/^seeded/)).length === ids.length);
    for (const word of ['1.10', "'a b'", 'password=hunter2hunter2'])
      await ask('admin', '/muster/jobs', { tgt: 'seeded*', fun: 'test.arg', args: word });
    const first = await ask('admin', '/muster/audit?function=test.*&limit=2');
    const second = await ask('admin', `/muster/audit?function=test.*&limit=2&before=${first.next}`);
    const lines = [...first.entries, ...second.entries].map(({ args }) => args);
    expect([lines, second.next]).toEqual([
      [expect.stringMatching(/^password=(?!.*hunter)/), "'a b'", '1.10'],
      undefined,
    ]);
    expect([first.entries[0].minions.length, first.entries[0].minion_count]).toEqual([100, 101]);
  });

  test('is for whoever may call audit.list with these filters', async () => {
    const { entries } = await ask('auditor', '/muster/audit?user=keeper&kind=login');
    expect(entries).toMatchObject([{ kind: 'login', user: 'keeper' }]);
    expect(await ask('auditor', '/muster/audit')).toMatchObject({ status: 401 });
    expect(await ask('admin', '/muster/audit?start_time=soon')).toMatchObject({ status: 400 });
  });
});

test('reading leaves no job, event or audit entry behind', async () => {
  const traces = async () => [await fleet.client.eventCursor(), await ask('admin', '/muster/audit?limit=1')];
  const before = await traces();
  const [{ jid }] = (await ask('admin', '/muster/jobs?fun=test.*')).jobs;
  for (const path of ['invitations', 'runners', 'session', 'minions/seeded1/highstate', `jobs/${jid}`])
    expect((await ask('admin', `/muster/${path}`)).status).toBeUndefined();
  expect((await ask('keeper', '/muster/session')).may_invite).toBe(false);
  expect(await traces()).toEqual(before);
});

describe('two dashboards on one host', () => {
  /** A browser's cookies, which are the same for every port and path. */
  const jar = new Map();
  /** Both are served by one salt-api, as if through a proxy that hides their addresses. */
  async function from(page, path, body = undefined) {
    const Cookie = [...jar].map((pair) => pair.join('=')).join('; ');
    const sent = {
      Cookie,
      Referer: page,
      'Sec-Fetch-Site': 'same-origin',
      ...(body && { Origin: new URL(page).origin }),
    };
    const answer = await fleet.request(path, { body, headers: sent });
    for (const [, name, value] of answer.headers.getSetCookie().map((line) => /^(\w+)=(\w*)/.exec(line)))
      if (value) jar.set(name, value);
      else jar.delete(name);
    return answer.body;
  }
  const logIn = (page, username) => from(page, '/login', { username, password: `${username}-pw`, eauth: 'file' });
  const usersAt = async (...pages) =>
    (await Promise.all(pages.map((page) => from(page, '/muster/session')))).map(({ user }) => user);

  test.each([
    ['https://example.com/ui/', 'https://example.com:8443/ui/'],
    ['https://example.com/ui/', 'https://example.com/test/ui/'],
  ])('%s and %s keep their own logins', async (one, other) => {
    jar.clear();
    await logIn(one, 'admin');
    expect(await usersAt(one, other)).toEqual(['admin', undefined]);
    expect(await from(other, '/logout', {})).toMatchObject({ status: 401 });
    await logIn(other, 'keeper');
    expect(await usersAt(one, other)).toEqual(['admin', 'keeper']);
    await from(one, '/logout', {});
    expect([await usersAt(one, other), jar.has('session_id')]).toEqual([[undefined, 'keeper'], true]);
    await logIn(one, 'admin');
    await from(one, '/logout', {});
    expect(await usersAt(one, other)).toEqual([undefined, 'keeper']);
  });
});

test('each route needs its client', async () => {
  await fleet.api.stop();
  await addApi(fleet, { users, master: { netapi_enable_clients: ['wheel_async'] } });
  const [{ jid }] = (await ask('admin', '/muster/jobs?fun=test.*')).jobs;
  for (const [path, body] of [
    ['audit'],
    ['invitations'],
    ['invitations', { id: 'x' }],
    ['invitations/revoke', { id: 'x' }],
    ['runners', { fun: 'test.arg' }],
    [`jobs/${jid}/stop`, {}],
    [`jobs/${jid}/follow`, { minions: [] }],
  ])
    expect([path, (await ask('admin', `/muster/${path}`, body)).code]).toEqual([path, 'CLIENT_DISABLED']);
  const unable = { may_read_audit: false, may_invite: false, may_run_runners: false };
  expect(await ask('admin', '/muster/session')).toMatchObject(unable);
});
