import { afterAll, describe, expect, test } from 'vitest';
import { startApiFleet } from '../support/api.ts';
import { freePort, startFleet } from '../support/fleet.ts';

const FRIEND = 'https://friend.example';
const rest = { cors_origin: FRIEND, max_request_body_size: 20_000, metrics_token: 'scrape' };
const CREDENTIALS = { username: 'admin', password: 'admin-pw', eauth: 'file' };
const fleet = await startApiFleet({ rest, minions: ['web1'] }, afterAll);
const token = await fleet.login('admin');

describe('other sites', () => {
  test('the cookie is hidden from scripts and from other sites', async () => {
    const { headers } = await fleet.request('/login', { body: CREDENTIALS });
    expect(headers.get('Set-Cookie')).toMatch(/^session_id=\w+;.*HttpOnly; SameSite=Strict/);
  });

  test.each([
    [{}, 200],
    [{ Origin: 'OWN' }, 200],
    [{ Origin: FRIEND, 'Sec-Fetch-Site': 'cross-site' }, 200],
    [{ Origin: 'https://other.example' }, 403],
    [{ Origin: 'http://127.0.0.1:1' }, 403],
    [{ Origin: 'null' }, 403],
    [{ 'Sec-Fetch-Site': 'same-site' }, 401],
  ])('the cookie with %j gets %d', async (given, status) => {
    const headers = { ...given, ...(given.Origin === 'OWN' && { Origin: fleet.url }), Cookie: `session_id=${token}` };
    expect((await fleet.request('/', { body: [], headers })).status).toBe(status);
  });

  test('a preflight passes for cors_origin alone', async () => {
    const preflight = (Origin) => fetch(`${fleet.url}/login`, { method: 'OPTIONS', headers: { Origin } });
    const [friend, other] = [await preflight(FRIEND), await preflight('https://other.example')];
    expect([friend.status, friend.headers.get('Access-Control-Allow-Origin')]).toEqual([204, FRIEND]);
    expect([other.status, other.headers.get('Access-Control-Allow-Origin')]).toEqual([403, null]);
  });

  test("cors_origin '*' lets the token through, and never the cookie", async () => {
    const open = await startApiFleet({ rest: { cors_origin: '*' } });
    const own = await open.login('admin');
    const from = (headers) => open.request('/presence', { headers: { Origin: FRIEND, ...headers } });
    expect((await from({ 'X-Auth-Token': own })).status).toBe(200);
    expect((await from({ Cookie: `session_id=${own}` })).status).toBe(401);
  });
});

test('/hook needs a login, and stores no credentials', async () => {
  expect((await fleet.request('/hook/build', { body: {} })).status).toBe(401);
  const headers = { Cookie: 'a=hush', Authorization: 'Basic hush', 'X-Api-Key': 'hush', 'X-Hub-Signature': 'sha1=1' };
  await fleet.request(`/hook/build?token=${token}`, { token, headers, body: { ref: 'main' } });
  await fleet.catchUp();
  const events = fleet.tagged('salt/netapi/hook/build');
  expect(events).toMatchObject([{ post: { ref: 'main' }, headers: { 'X-Hub-Signature': 'sha1=1' } }]);
  expect(JSON.stringify(events)).not.toMatch(new RegExp(`hush|${token}`));
});

const JSON_TYPE = 'application/json';
const command = (fields) => JSON.stringify({ client: 'local', tgt: '*', fun: 'test.ping', ...fields });

test.each([
  ['over the limit', '/', JSON_TYPE, `"${'x'.repeat(20_000)}"`, 413, 'LIMIT_EXCEEDED'],
  ['of an unknown type', '/', 'application/xml', '<a/>', 415, 'UNSUPPORTED_TYPE'],
  ['with a broken URL', '/%zz', JSON_TYPE, '{}', 400, 'INVALID_VALUE'],
  ['to no route', '/nowhere', JSON_TYPE, '{}', 404, 'NOT_FOUND'],
  ['of broken YAML', '/', 'text/yaml', 'a: [', 400, 'INVALID_VALUE'],
  ['nested too deep', '/hook', JSON_TYPE, '['.repeat(900) + ']'.repeat(900), 400, 'INVALID_VALUE'],
  [
    'that aliases inflate',
    '/hook',
    'text/yaml',
    `a: &a ${'x'.repeat(1000)}\nb: [${'*a,'.repeat(500)}]`,
    400,
    'INVALID_VALUE',
  ],
  ['of plain text', '/', 'text/plain', 'hello', 400, 'INVALID_VALUE'],
  ['without a target', '/', JSON_TYPE, command({ tgt: undefined }), 400, 'INVALID_VALUE'],
  ['with a broken target', '/', JSON_TYPE, command({ tgt: '(', tgt_type: 'pcre' }), 400, 'INVALID_TARGET'],
  ['with a broken batch', '/', JSON_TYPE, command({ client: 'local_batch', batch: 'x' }), 400, 'INVALID_VALUE'],
  ['with too few lists', '/', JSON_TYPE, command({ fun: ['a.b', 'c.d'], arg: [[]] }), 400, 'INVALID_VALUE'],
  ['for an unknown runner', '/', JSON_TYPE, command({ client: 'runner' }), 400, 'UNKNOWN_FUNCTION'],
  ['with a line break in its tag', '/hook/a%0Ab', JSON_TYPE, '{}', 400, 'INVALID_VALUE'],
])('a request %s is refused', async (_name, path, type, body, status, code) => {
  const headers = { 'X-Auth-Token': token, 'Content-Type': type };
  const response = await fetch(fleet.url + path, { method: 'POST', headers, body });
  expect([response.status, await response.json()]).toEqual([status, { status, code, return: expect.any(String) }]);
});

test('/healthz needs no login, and takes HEAD', async () => {
  expect((await fleet.request('/healthz')).body).toEqual({ status: 'ok' });
  expect((await fetch(`${fleet.url}/healthz`, { method: 'HEAD' })).status).toBe(200);
});

test('/metrics counts minions and jobs, for a token that opens nothing else', async () => {
  const scrape = (bearer, path = '/metrics') => fleet.request(path, { headers: { Authorization: `Bearer ${bearer}` } });
  const sample = async (name) => Number((await scrape('scrape')).body.split(`\nmuster_${name} `)[1].split('\n')[0]);
  const failed = 'job_outcomes_total{outcome="failed"}';
  const before = await sample(failed);
  await fleet.job('web1', 'test.retcode', 3);
  expect(await sample(failed)).toBe(before + 1);
  expect(await sample('minions_present')).toBe(1);
  expect(await sample('job_latency_seconds_bucket{le="+Inf"}')).toBeGreaterThan(0);
  expect((await scrape('wrong')).status).toBe(401);
  expect((await scrape('scrape', '/presence')).status).toBe(401);
});

test('/openapi.json names every parameter of a path, and its guarded routes are guarded', async () => {
  const { paths } = (await fleet.request('/openapi.json')).body;
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(['/', '/run', '/jobs/{jid}', '/hook/{path}', '/events']));
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, { parameters, security }] of Object.entries(operations)) {
      const inPath = parameters.filter((each) => each.in === 'path').map(({ name }) => `{${name}}`);
      expect(inPath, path).toEqual(path.match(/\{\w+\}/g) ?? []);
      if (security.length === 0) continue;
      expect((await fetch(fleet.url + path.replace(/[{}]/g, ''), { method })).status, path).toBe(401);
    }
  }
});

describe('settings', () => {
  test('rest_tornado and root_prefix', async () => {
    const port = await freePort();
    const rest_tornado = { address: '127.0.0.1', port, disable_ssl: true, root_prefix: '/salt/' };
    (await startFleet({ master: { rest_tornado } })).launch('salt-api');
    const answer = (path, headers) => fetch(`http://127.0.0.1:${port}${path}`, { headers, redirect: 'manual' });
    await expect.poll(async () => (await answer('/salt/healthz')).status).toBe(200);
    expect((await answer('/healthz')).status).toBe(404);
    expect((await (await answer('/salt')).json()).return).toBe('Welcome');
    expect((await (await answer('/salt/openapi.json')).json()).servers).toEqual([{ url: '/salt' }]);
    expect((await answer('/salt/', { Accept: 'text/html' })).headers.get('Location')).toBe('/salt/ui/');
    expect((await answer('/salt/healthz', { Origin: FRIEND })).status).toBe(403);
  });

  test('a mistake in external_auth stops the start', async () => {
    const rest_cherrypy = { host: '127.0.0.1', port: await freePort(), disable_ssl: true };
    const broken = await startFleet({ master: { rest_cherrypy, external_auth: { pam: { ann: ['*'] } } } });
    expect(await broken.run('salt-api')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("external_auth.pam.ann: '*' is not a regular expression"),
    });
  });
});
