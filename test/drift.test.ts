import { existsSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addApi } from './support/api.ts';
import { plain, startFleet, until } from './support/fleet.ts';

const TREE = `
{% set home = opts.root_dir %}
motd:
  file.managed: [name: {{ home }}/motd, contents: welcome, mode: '0644']
private:
  file.managed: [name: {{ home }}/private, contents: s3cret-text, mode: '0600']
shared:
  file.managed: [name: {{ salt['file.dirname'](home) }}/shared, contents: same, mode: '0644']
every time:
  cmd.run: [name: 'true']
after it:
  cmd.run: [name: 'echo', onchanges: [cmd: every time]]
`;

let fleet: Awaited<ReturnType<typeof startFleet>>;
let close: () => Promise<void>;
afterAll(() => close());
beforeAll(async () => {
  const files = { 'salt/top.sls': "base: {'*': [site]}", 'salt/site.sls': TREE };
  fleet = await startFleet({ files, minions: ['db', 'web'] }, (each) => {
    close = each;
  });
});

const report = (...arg) => fleet.runner('drift.report', ...arg);
const statuses = (entries) => Object.fromEntries(Object.entries(entries).map(([id, { status }]) => [id, status]));
const kwargs = (given) => ({ __kwarg__: true, ...given });
const saltCall = (id, ...words) => fleet.run('salt-call', '-c', fleet.path(id, 'etc'), ...words);

async function announced(id) {
  await fleet.catchUp();
  return fleet.events.filter(({ tag }) => tag.startsWith(`muster/drift/${id}/`)).map(({ data }) => data.status);
}

test('a minion is unknown until a whole highstate, and compliant straight after one', async () => {
  await fleet.job('db', 'state.apply', 'site');
  await fleet.job('db', 'state.apply', kwargs({ mock: true }));
  const before = await fleet.run('salt-run', 'drift.report', '--out=json');
  expect([before.code, JSON.parse(before.stdout).db]).toMatchObject([1, { status: 'unknown', checked: null }]);

  await fleet.job('*', 'state.apply');
  const after = await fleet.run('salt-run', 'drift.report', '--out=json');
  expect([after.code, statuses(JSON.parse(after.stdout))]).toEqual([0, { db: 'compliant', web: 'compliant' }]);
  expect(await announced('db')).toEqual(['compliant']);
});

test('states that run every time are listed apart', async () => {
  const { web } = await fleet.runner('drift.check', 'web');
  expect(web).toMatchObject({ status: 'compliant', dry_run: true, differences: [] });
  expect(web.always.map(({ id }) => id)).toEqual(['every time', 'after it']);
});

test('a check finds changes, masks private ones, and keeps since when across checks and restarts', async () => {
  fleet.write('web/motd', 'defaced\n');
  fleet.write('web/private', 'old-s3cret\n');
  const first = await fleet.client.drift.check();
  const [motd, hidden] = first.get('web').differences;
  expect([first.get('db').status, first.get('web').status, hidden.id]).toEqual(['compliant', 'drifted', 'private']);
  expect(plain(motd.changes).diff).toContain('-defaced');

  await fleet.master.stop('SIGKILL');
  await fleet.startMaster();
  await until('both are back', async () =>
    Object.values(await fleet.job('*', 'test.ping')).every((each) => each.return),
  );
  fleet.write('shared', 'other\n');
  const { web } = await fleet.runner('drift.check');
  expect(web.differences.map(({ since }) => since)).toEqual([motd.since, motd.since, web.checked]);
  expect(web.since).toBe(motd.since);
  expect(await announced('web')).toEqual(['compliant', 'drifted']);
  expect(JSON.stringify([web, fleet.events])).not.toContain('s3cret');

  const { code, stdout } = await fleet.run('salt-run', 'drift.report');
  expect(code).toBe(1);
  expect(stdout).toMatch(/shared differs on 2 minions, since .*\n.*\n {4}db, web:\n/);
  expect(stdout).toContain('true runs on 2 minions');
  expect((await fleet.client.drift.byState()).counts).toEqual({ compliant: 0, drifted: 2, failed: 0, unknown: 0 });
});

test('routes and events show a user only the minions in reach', async () => {
  const users = { admin: ['.*'], webber: [{ web: ['state.*'] }], pinger: ['test.ping'] };
  await addApi(fleet, { users });
  const [admin, webber, pinger] = await Promise.all(Object.keys(users).map((name) => fleet.login(name)));
  const get = async (path, token) => (await fleet.request(`/muster/drift${path}`, { token })).body;
  expect(await get('', admin)).toMatchObject({ counts: { drifted: 2 }, minions: [{ id: 'db' }, { id: 'web' }] });
  expect((await get('', webber)).minions).toMatchObject([{ id: 'web', counts: { drifted: 3, always: 2 } }]);
  expect((await get('', pinger)).minions).toEqual([]);
  expect(JSON.stringify(await get('/states', webber))).not.toContain('"db"');
  const { key } = (await get('/minions/db', admin)).differences[0];
  expect((await get(`/states?key=${encodeURIComponent(key)}`, admin)).states).toMatchObject([
    { key, minions: ['db', 'web'] },
  ]);
  const statusOf = async (path, token, body) => (await fleet.request(`/muster/drift${path}`, { token, body })).status;
  expect(await statusOf('/minions/db', webber)).toBe(404);
  expect([await statusOf('/history', webber), await statusOf('/history', admin)]).toEqual([401, 200]);
  expect(await statusOf('/checks', webber, { tgt: '*' })).toBe(401);
  expect((await fleet.request('/metrics', { token: admin })).body).toContain(
    'muster_drift_minions{status="drifted"} 2',
  );

  const { jid } = (await fleet.request('/muster/drift/checks', { token: webber, body: { tgt: 'web' } })).body;
  await until('the check is recorded', async () => (await report('web')).web.jid === jid);
  expect(await fleet.runner('audit.list', kwargs({ jid }))).toMatchObject([{ user: 'webber', minions: ['web'] }]);

  await fleet.client.fireEvent('test/end', { id: 'web' });
  const stream = await fetch(`${fleet.url}/events?since=oldest`, { headers: { 'X-Auth-Token': webber } });
  let seen = '';
  for await (const chunk of stream.body) {
    seen += Buffer.from(chunk);
    if (seen.includes(`salt/job/${jid}/ret/web`)) break;
  }
  expect([seen.includes('muster/drift/web/drifted'), seen.includes('muster/drift/db/')]).toEqual([true, false]);
});

test('a tree that does not render fails, and a refused run leaves the record as it was', async () => {
  const before = (await report()).db;
  fleet.write('salt/site.sls', '{{ nothing.there }}');
  expect((await fleet.runner('drift.check', 'db')).db).toMatchObject({ status: 'failed', reason: /nothing/ });
  fleet.write('salt/site.sls', TREE);
  const again = (await fleet.runner('drift.check', 'db')).db;
  expect(again.differences).toEqual(before.differences);

  const [started, released] = [fleet.path('started'), fleet.path('released')];
  const wait = `touch ${started}; until test -e ${released}; do sleep 0.05; done`;
  const holder = fleet.job('db', 'state.single', 'cmd.run', wait);
  await until('a run holds the lock', () => existsSync(started));
  await fleet.job('db', 'state.apply');
  expect((await fleet.runner('drift.check', 'db')).db).toMatchObject({ status: 'unknown', last_status: 'drifted' });
  fleet.write('released', '');
  await holder;
  expect((await report()).db).toEqual(again);
});

test('salt-call and a job of several functions count', async () => {
  await saltCall('db', 'state.highstate');
  await fleet.client.run({ tgt: 'web', calls: [{ fun: 'state.apply' }, { fun: 'test.ping' }] });
  expect(statuses(await report())).toEqual({ db: 'compliant', web: 'compliant' });
});

test('a plan counts, and so does applying it unless the minion refuses', async () => {
  const planned = async () =>
    /--apply-plan (\d+)/.exec((await fleet.run('salt', 'web', 'state.apply', '--plan')).stdout)[1];
  fleet.write('web/motd', 'first\n');
  const outdated = await planned();
  fleet.write('web/motd', 'second\n');
  expect((await fleet.run('salt', '--apply-plan', outdated)).code).not.toBe(0);
  expect((await report()).web).toMatchObject({ status: 'drifted', jid: outdated });
  await fleet.run('salt', '--apply-plan', await planned());
  expect((await report()).web).toMatchObject({ status: 'compliant', dry_run: false });
});

test('a check does not clear a command that failed in the last real run', async () => {
  fleet.write('salt/site.sls', `${TREE}migrate: {cmd.run: [name: cat ${fleet.path('database')}]}`);
  await fleet.job('web', 'state.apply');
  const { code, stdout } = await fleet.run('salt-run', 'drift.check', 'web');
  expect([code, stdout]).toEqual([1, expect.stringMatching(/fails on 1 minion.*last real highstate.*No such file/s)]);
  fleet.write('database', '');
  await fleet.job('web', 'state.apply');
  expect((await fleet.runner('drift.check', 'web')).web.status).toBe('compliant');
  fleet.write('salt/site.sls', TREE);
});

test('a check does not succeed for minions that it cannot reach', async () => {
  await fleet.minions.db.stop();
  await until('db is lost', async () => (await fleet.runner('manage.present')).length === 1);
  const absent = await fleet.run('salt-run', 'drift.check', 'db,gone', 'tgt_type=list', '--out=json');
  expect([absent.code, JSON.parse(absent.stdout)]).toMatchObject([
    1,
    {
      db: { status: 'unknown', last_status: 'compliant', reason: 'It is not connected.' },
      gone: { status: 'unknown' },
    },
  ]);
  for (const fun of ['drift.check', 'drift.report']) {
    const { result } = await fleet.client.runner({ fun, arg: ['nobody'] });
    expect(result).toMatchObject({ retcode: 1, return: `${fun}: No minions matched the target` });
  }
  await fleet.runner('cache.clear_grains', 'db');
  const undecided = await fleet.client.runner({ fun: 'drift.report', arg: ['kernel:Linux', 'grain'] });
  expect([undecided.result.retcode, statuses(plain(undecided.result.return))]).toEqual([
    1,
    { db: 'unknown', web: 'compliant' },
  ]);
});

test('the master checks regularly, and announces a record that has grown too old', async () => {
  await fleet.master.stop();
  await fleet.configure({ drift_interval: 1, drift_max_age: 5 });
  rmSync(fleet.path('web/motd'));
  await fleet.startMaster();
  await until('web has drifted', async () => (await announced('web')).at(-1) === 'drifted');
  await until('db is too old', async () => (await announced('db')).at(-1) === 'unknown');
  const { db, web } = await report();
  expect(db).toMatchObject({ status: 'unknown', last_status: 'compliant' });
  expect(await fleet.runner('audit.list', kwargs({ jid: web.jid }))).toMatchObject([
    { user: 'drift_interval', origin: 'schedule' },
  ]);
});
