import { once } from 'node:events';
import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import WebSocket from 'ws';
import { ADMIN, startApiFleet } from '../support/api.ts';
import { openStream } from '../support/event-stream.ts';
import { freeze, startFleet, waitFor } from '../support/fleet.ts';
import { releasedToken, startApi } from '../support/logins.ts';

const AT_EACH_USE = { token_recheck_interval: 0 };
const SECRET = { sharedsecret: 'open sesame', external_auth: { sharedsecret: { '*': ['test.ping'] } } };
const users = { ann: ADMIN, bob: ADMIN };
const session = async (fleet, token) => (await fleet.request('/muster/session', { token })).status;

test('a deleted account runs nothing more, by any route, and its streams close', async () => {
  const fleet = await startApiFleet({ users, minions: ['web1'], master: { token_recheck_interval: 1 } });
  const [token, kept] = [await fleet.login('ann'), await fleet.login('bob')];
  const headers = { 'X-Auth-Token': token };
  const stream = await openStream(fleet, headers, '?tag=never');
  const socket = new WebSocket(`${fleet.url.replace('http', 'ws')}/ws/${token}`);
  await once(socket, 'open');
  const closed = once(socket, 'close');
  const ping = { client: 'local', tgt: 'web1', fun: 'test.ping' };
  expect((await fleet.request('/', { token, body: ping })).body).toEqual({ return: [{ web1: true }] });

  fleet.write('etc/users', 'bob:bob-pw\n');
  await Promise.all([stream.ended, closed]);
  const uses = [
    fleet.request('/', { token, body: ping }),
    fleet.request('/run', { body: { ...ping, token } }),
    fleet.request('/hook', { token, body: {} }),
    fleet.request(`/events?token=${token}`),
    fleet.request('/metrics', { headers: { Authorization: `Bearer ${token}` } }),
  ];
  expect((await Promise.all(uses)).map(({ status }) => status)).toEqual(Array(5).fill(401));
  expect(await session(fleet, kept)).toBe(200);
  expect(fleet.api.stderr).toContain('A token was ended: the account is gone');

  fleet.write('etc/users', 'ann:ann-pw\n');
  expect([await session(fleet, await fleet.login('ann')), await session(fleet, token)]).toEqual([200, 401]);
});

test.each(['/', '/run'])('a request to %s that lasts starts nothing once its account is gone', async (path) => {
  const fleet = await startApiFleet({ users, minions: ['web1'], master: AT_EACH_USE });
  const token = await fleet.login('ann');
  const job = (fun, ...arg) => ({ client: 'local', tgt: 'web1', fun, arg, token });
  const started = () => fleet.events.filter(({ tag }) => /^salt\/job\/\d+\/new$/.test(tag)).map(({ data }) => data.fun);
  const answer = fleet.request(path, { token, body: [job('test.sleep', 600), job('test.echo', 'late')] });
  await expect.poll(started).toEqual(['test.sleep']);
  fleet.write('etc/users', '');
  expect((await answer).status).toBe(401);
  await fleet.catchUp();
  expect(started()).toEqual(['test.sleep']);
});

test('while the account cannot be checked, the token is refused and kept, and a stream holds its events', async () => {
  const fleet = await startApiFleet({ users, master: AT_EACH_USE });
  const [token, leaving] = [await fleet.login('ann'), await fleet.login('bob')];
  const stream = await openStream(fleet, { 'X-Auth-Token': token }, '?tag=held');
  renameSync(fleet.path('etc/users'), fleet.path('etc/away'));
  await fleet.client.fireEvent('held', {});
  await expect.poll(() => fleet.api.stderr).toContain('An account could not be checked');
  expect((await fleet.request('/muster/session', { token })).body).toMatchObject({
    status: 503,
    code: 'ACCOUNT_UNCHECKED',
  });
  expect((await fleet.request('/logout', { token: leaving, body: {} })).status).toBe(200);
  expect(stream.events).toEqual([]);
  renameSync(fleet.path('etc/away'), fleet.path('etc/users'));
  await stream.until('held');
  expect([await session(fleet, token), await session(fleet, leaving)]).toEqual([200, 401]);
});

test('another salt-api ends tokens whose entry was locked, replaced or removed, also those of release 0.1.0', async () => {
  const fleet = await startFleet();
  const hash = '{SHA}GpHWL3ymc5liWkNopqtdSjuqYHM=';
  const names = ['kept', 'locked', 'removed', 'replaced'];
  fleet.write('users', names.map((name) => `${name}:${hash}\n`).join(''));
  const file = { '^filename': fleet.path('users'), '^filetype': 'htpasswd', '*': ['test.ping'] };
  const [first, second] = await Promise.all([1, 2].map(() => startApi(fleet, { external_auth: { file } })));
  const tokens = await Promise.all(names.map(async (name) => (await first.logIn(name, 'pw')).token));
  const older = await Promise.all(names.map((user) => releasedToken(fleet, { user, eauth: 'file' })));
  fleet.write('users', `replaced:{SHA}other\nlocked:!${hash}\n#removed:${hash}\nkept:${hash}\n`);
  expect(await Promise.all(tokens.map(second.session))).toMatchObject([{ user: 'kept' }, 401, 401, 401]);
  expect(await Promise.all(older.map(second.session))).toMatchObject([
    { user: 'kept' },
    401,
    401,
    { user: 'replaced' },
  ]);
  expect(await first.session(tokens[2])).toBe(401);
});

test('a token is refused under another shared secret, without an access list, and against api_acl', async () => {
  const fleet = await startFleet();
  const rest = { disable_ssl: true, api_acl: { users: { ann: ['127.0.0.2'], '*': ['*'] } } };
  const lists = { sharedsecret: { ann: ['test.ping'], cy: ['test.ping'] } };
  const settings = [SECRET, { ...SECRET, rest, external_auth: lists }, { ...SECRET, sharedsecret: 'new' }];
  const [first, narrower, rotated] = await Promise.all(settings.map((each) => startApi(fleet, each)));
  const tokens = await Promise.all(
    ['ann', 'bob', 'cy'].map(async (name) => (await first.logIn(name, 'open sesame')).token),
  );
  expect(await Promise.all(tokens.map(narrower.session))).toMatchObject([401, 401, { user: 'cy' }]);
  expect(await rotated.session(tokens[2])).toBe(401);
});

async function withTwoLogins() {
  const fleet = await startFleet();
  const api = await startApi(fleet, SECRET);
  const [{ token }, { token: kept }] = [await api.logIn('ann', 'open sesame'), await api.logIn('ann', 'open sesame')];
  const logOut = (ending = token) => api.request('/logout', {}, { headers: { 'X-Auth-Token': ending } });
  return { fleet, api, token, kept, logOut, notes: fleet.path('master/var/lib/muster/master/logouts') };
}

test('a logout while the master is down holds at every salt-api, and across their restart', async () => {
  const { fleet, api, token, kept, logOut, notes } = await withTwoLogins();
  const other = await startApi(fleet, SECRET);
  await fleet.master.stop();
  const { status, body, headers } = await logOut();
  expect([status, body.return]).toEqual([202, expect.stringContaining('has not stored that yet')]);
  expect(headers['set-cookie'][0]).toMatch(/^session_id=;/);
  expect([await api.session(token), await other.session(token), await other.session(kept)]).toEqual([401, 401, 503]);
  expect((await logOut('no token')).status).toBe(401);
  const [note] = readdirSync(notes);
  expect(note + readFileSync(`${notes}/${note}`)).not.toContain(token);

  await Promise.all([api.process.stop('SIGKILL'), other.process.stop('SIGKILL')]);
  await fleet.startMaster();
  const later = await startApi(fleet, SECRET);
  expect(await later.session(token)).toBe(401);
  await expect.poll(() => readdirSync(notes)).toEqual([]);
  expect([await later.session(token), await later.session(kept)]).toMatchObject([401, { user: 'ann' }]);
});

test('a logout does not wait for a frozen master', async () => {
  const { fleet, api, token, logOut } = await withTwoLogins();
  await freeze(fleet.master.pid);
  expect((await logOut()).status).toBe(202);
  await api.process.stop('SIGKILL');
  fleet.master.signal('SIGCONT');
  expect(await (await startApi(fleet, SECRET)).session(token)).toBe(401);
});

test('a logout that can be stored nowhere says so, and is still handed to the master', async () => {
  const { fleet, api, token, kept, logOut, notes } = await withTwoLogins();
  const other = await startApi(fleet, SECRET);
  await fleet.master.stop();
  fleet.write(notes.slice(fleet.root.length), 'a file in the way');
  expect((await logOut()).body).toMatchObject({ status: 503, code: 'LOGOUT_NOT_STORED' });
  await fleet.startMaster();
  expect(await api.session(token)).toBe(401);
  await waitFor(
    async () => (await other.session(token)) === 401,
    () => 'the master was not told',
  );
  expect([(await logOut()).status, (await logOut(kept)).status]).toEqual([401, 200]);
});
