import { afterAll, expect, test } from 'vitest';
import { ADMIN, startApiFleet } from '../support/api.ts';
import { marksIn } from '../support/marks.ts';

const PAGE = 'https://page.example';
const users = { admin: ADMIN, other: ADMIN, viewer: [{ 'a or b': ['test.ping'] }] };
const fleet = await startApiFleet({ users, minions: ['a', 'b', 'c'], rest: { cors_origin: PAGE } }, afterAll);
const admin = await fleet.login('admin');
const { marking, marks } = marksIn(fleet);

const post = (path: string, key: string, body: object, token = admin) =>
  fleet.request(path, { token, body, headers: { 'Idempotency-Key': key } });
const command = (client: string, name: string) => ({ client, tgt: '*', fun: 'cmd.run', arg: [marking(name)] });
const credentials = { username: 'admin', password: 'admin-pw', eauth: 'file' };

async function settle(): Promise<void> {
  await expect.poll(() => fleet.runner('jobs.active')).toEqual({});
}

test.each([
  ['local', '/', command('local', 'local'), 3],
  ['async', '/', command('local_async', 'async'), 3],
  ['subset', '/', { ...command('local_subset', 'subset'), subset: 1 }, 1],
  ['list', '/', [command('local', 'list'), command('local', 'list')], 6],
  ['run', '/run', { ...command('local', 'run'), ...credentials }, 3],
  ['minions', '/minions', command('local', 'minions'), 3],
  ['line', '/muster/jobs', { tgt: '*', fun: 'cmd.run', args: `'${marking('line')}'` }, 3],
])('%s: repeats of a request to %s give the first answer and run nothing', async (name, path, body, count) => {
  const [first, second] = await Promise.all([post(path, name, body), post(path, name, body)]);
  expect(first.status).toBeLessThan(300);
  expect([second.body, (await post(path, name, body)).body]).toEqual([first.body, first.body]);
  const changed = Array.isArray(body) ? [...body, command('local', name)] : { ...body, tgt: 'a' };
  expect(await post(path, name, changed)).toMatchObject({ status: 422, body: { code: 'IDEMPOTENCY_KEY_REUSED' } });
  await expect.poll(() => marks(name)).toBeGreaterThanOrEqual(count);
  await settle();
  expect(marks(name)).toBe(count);
});

test('a batch whose client hung up is finished by its repeat, and no minion runs twice', async () => {
  const script = `${marking('batch')}; until [ -e ${fleet.path('go')} ]; do sleep 0.02; done`;
  const body = { client: 'local_batch', batch: '1', tgt: '*', fun: 'cmd.run', arg: [script] };
  const hangUp = new AbortController();
  const headers = { 'Content-Type': 'application/json', 'X-Auth-Token': admin, 'Idempotency-Key': 'batch' };
  const first = fetch(fleet.url, { method: 'POST', headers, body: JSON.stringify(body), signal: hangUp.signal });
  await expect.poll(() => marks('batch')).toBe(1);
  hangUp.abort();
  await expect(first).rejects.toThrow();
  fleet.write('go', '');
  expect((await post('/', 'batch', body)).body.return).toEqual([{ a: '' }, { b: '' }, { c: '' }]);
  expect(marks('batch')).toBe(3);
});

test('a key belongs to its user, covers runners and new key pairs, and must be well formed', async () => {
  const runner = { client: 'runner_async', fun: 'manage.present' };
  const jidFor = async (token: string) => (await post('/', 'runner', runner, token)).body.return[0].jid;
  const first = await jidFor(admin);
  expect(await jidFor(admin)).toBe(first);
  expect(await jidFor(await fleet.login('other'))).not.toBe(first);

  const pair = { mid: 'made', force: true };
  expect((await post('/keys', 'pair', pair)).status).toBe(200);
  expect(await post('/keys', 'pair', pair)).toMatchObject({ status: 409, body: { code: 'ANSWER_NOT_KEPT' } });
  await fleet.client.wheel({ fun: 'key.delete', arg: ['made'] });

  const { status, body } = await post('/', 'k'.repeat(256), runner);
  expect([status, body.return]).toEqual([400, expect.stringContaining('Idempotency-Key must be 1 to 255')]);
});

test('the header is described, and pages of other origins may send it', async () => {
  const { paths } = (await fleet.request('/openapi.json', { token: admin })).body;
  const takers = Object.keys(paths).filter((path) => paths[path].post?.parameters.some((each) => each.in === 'header'));
  expect(takers.sort()).toEqual([
    '/',
    '/keys',
    '/minions',
    '/muster/jobs',
    '/muster/plans/{jid}/apply',
    '/muster/runners',
    '/run',
  ]);
  const preflight = await fetch(fleet.url, { method: 'OPTIONS', headers: { Origin: PAGE } });
  expect(preflight.headers.get('Access-Control-Allow-Headers')).toContain('Idempotency-Key');
});

test('a job is refused if its target has outgrown its preview, unless it has started already', async () => {
  const { selection } = (await fleet.request('/muster/target?tgt=a*', { token: admin })).body;
  const body = { tgt: 'a*', fun: 'test.ping', selection };
  const started = await post('/muster/jobs', 'previewed', body);
  await fleet.client.wheel({ fun: 'key.gen_accept', arg: ['another'] });
  expect((await post('/muster/jobs', 'previewed', body)).body).toEqual(started.body);
  expect(await post('/muster/jobs', 'late', body)).toMatchObject({ status: 409, body: { code: 'TARGET_CHANGED' } });
  await fleet.client.wheel({ fun: 'key.delete', arg: ['another'] });
});

test('a mistyped id is kept with its job, and hidden from a user who may not know the keys', async () => {
  const { jid } = await fleet.client.publish({ tgt: ['a', 'typo'], tgt_type: 'list', calls: [{ fun: 'test.ping' }] });
  const read = async (path: string, token: string) => (await fleet.request(path, { token })).body;
  expect((await read(`/muster/jobs/${jid}`, admin)).outcomes).toContainEqual({ id: 'typo', outcome: 'no_key' });
  const viewer = await fleet.login('viewer');
  for (const path of [`/muster/jobs/${jid}`, '/muster/jobs', '/muster/target?tgt=a,typo&tgt_type=list']) {
    expect(JSON.stringify(await read(path, admin))).toContain('"missing":["typo"]');
    expect(JSON.stringify(await read(path, viewer))).toMatch(/^(?!.*typo).*"missing":\[\]/);
  }
});

test('a repeated request is one job with its metadata, and one entry in the audit trail', async () => {
  const body = { client: 'local', tgt: 'a', fun: 'test.ping', metadata: { ticket: 'OPS-7' } };
  for (const _ of [1, 2]) expect((await post('/', 'noted', body)).body.return).toEqual([{ a: true }]);
  const run = async (fun, kwarg) =>
    (await fleet.request('/', { token: admin, body: { client: 'runner', fun, kwarg } })).body.return[0];
  const jids = Object.keys(await run('jobs.list_jobs', { search_metadata: body.metadata }));
  expect(await run('audit.list', { jid: jids })).toMatchObject([
    { user: 'admin', origin: 'api 127.0.0.1', metadata: body.metadata },
  ]);
});
