// Requests in the shapes that SaltGUI 1.35 and pepper send.
import { afterAll, describe, expect, test } from 'vitest';
import { startApiFleet } from '../support/api.ts';
import { openStream } from '../support/event-stream.ts';

const web1 = {
  schedule: { nightly: { function: 'test.ping', hours: 24 } },
  beacons: { load: [{ interval: 600 }] },
};
const files = { 'pillar/top.sls': "base: {'*': [secret]}", 'pillar/secret.sls': 'password: hunter2' };
const master = { saltgui_hide_jobs: ['test.ping'], sharedsecret: 'hunter2', reactor: [{ 'a/b': ['/srv/b.sls'] }] };
const fleet = await startApiFleet({ minions: { web1 }, files, master }, afterAll);
const token = await fleet.login('admin');

describe('SaltGUI', () => {
  const headers = { 'Content-Type': 'text/plain;charset=UTF-8', Accept: 'application/json' };
  const post = async (body) => (await fleet.request('/', { token, headers, body })).body.return[0];
  const local = (fun, kwarg) => ({ client: 'local', fun, kwarg, tgt_type: 'list', tgt: 'web1' });
  const wheel = (value) => ({ data: { success: true, return: value } });

  test.each([
    [
      { client: 'wheel', fun: 'config.values' },
      wheel({ saltgui_hide_jobs: ['test.ping'], sharedsecret: '**********' }),
    ],
    [{ client: 'wheel', fun: 'key.list_all' }, wheel({ minions: ['web1'], minions_pre: [] })],
    [{ client: 'wheel', fun: 'key.finger', match: '*' }, wheel({ minions: { web1: expect.stringMatching(/^\w\w:/) } })],
    [{ client: 'wheel', fun: 'minions.connected' }, wheel(['web1'])],
    [{ client: 'wheel', fun: 'minions.connected', match: 'the target field' }, wheel(['web1'])],
    [{ client: 'runner', fun: 'manage.versions' }, { 'Up to date': { web1: expect.any(String) } }],
    [{ client: 'runner', fun: 'cache.grains', tgt: '*' }, { web1: { id: 'web1' } }],
    [{ client: 'runner', fun: 'doc.wheel', full_return: false }, { 'key.accept': expect.stringContaining('match') }],
    [local('grains.items'), { web1: { saltversion: expect.any(String) } }],
    [local('pillar.obfuscate'), { web1: { password: '<str>' } }],
    [local('schedule.list', { return_yaml: false }), { web1: { nightly: { function: 'test.ping' } } }],
    [local('beacons.list', { return_yaml: false }), { web1: { load: [{ interval: 600 }] } }],
  ])('%j', async (command, answer) => {
    expect(await post(command)).toMatchObject(answer);
  });

  test('its jobs pages, with events on the cookie alone', async () => {
    const stream = await openStream(fleet, { Cookie: `session_id=${token}` });
    const { jid } = await post({ ...local('test.echo'), client: 'local_async', arg: ['hi'], full_return: false });
    await stream.until(`salt/job/${jid}/ret/web1`);
    const runner = (fun, keywords) => post({ client: 'runner', fun, ...keywords });
    expect(Object.keys(await runner('jobs.list_jobs', { search_function: ['test.echo', 'state.apply'] }))).toEqual([
      jid,
    ]);
    expect(await runner('jobs.list_job', { jid })).toMatchObject({ User: 'admin', Result: { web1: { return: 'hi' } } });
    expect(await runner('jobs.active')).toEqual({});
  });

  test('its reactors page reads the form that Salt has', async () => {
    const { data } = await post({ client: 'wheel', fun: 'config.values' });
    expect(data.return.reactor).toEqual([{ 'a/b': ['/srv/b.sls'] }]);
  });

  test('its schedules page sends a listed job back to change it', async () => {
    const listed = async () => (await post(local('schedule.list', { return_yaml: false }))).web1.nightly;
    const { name, ...job } = await listed();
    await post({ ...local('schedule.modify', { ...job, hours: 12 }), arg: [name] });
    expect(await listed()).toMatchObject({ hours: 12 });
  });

  test('its settings raise no warning', () => {
    expect(fleet.master.stderr).not.toContain('saltgui_');
  });

  test('its files are served through app and static', async () => {
    fleet.write('gui/index.html', '<title>GUI</title>');
    fleet.write('gui/static/scripts/main.js', 'export {};');
    const rest = { app: fleet.path('gui/index.html'), static: fleet.path('gui/static'), static_path: '/static' };
    const site = await startApiFleet({ rest });
    for (const path of ['/', '/?id=1', '/app', '/app/jobs']) {
      expect((await site.request(path, { headers: { Accept: 'text/html,*/*' } })).body).toBe('<title>GUI</title>');
    }
    expect((await site.request('/static/scripts/main.js')).headers.get('Content-Type')).toContain('javascript');
    expect((await site.request('/static/minions.txt')).status).toBe(404);
    expect((await site.request('/static/..%2Findex.html')).status).toBeGreaterThanOrEqual(400);
  });
});

test.each([
  [
    { client: 'local', batch: null, expr_form: 'grain', tgt: 'id:web1', fun: 'test.arg_clean', arg: ['1', 'a=2'] },
    { web1: { args: ['1'], kwargs: { a: 2 } } },
  ],
  [{ client: 'local_batch', batch: '50%', full_return: true, tgt: '*', fun: 'test.ping', arg: [] }, { web1: true }],
  [
    { client: 'runner', batch: null, fun: 'test.arg', a: '2' },
    { args: [], kwargs: { a: '2' } },
  ],
  [{ client: 'runner', fun: 'fileserver.envs', test: 'True' }, 'fileserver.envs: does not take test'],
])('pepper: %j', async (command, answer) => {
  expect((await fleet.request('/', { token, body: [command] })).body).toEqual({ return: [answer] });
});
