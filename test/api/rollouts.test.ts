import { existsSync, readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { ADMIN, startApiFleet } from '../support/api.ts';
import { sceneIn } from '../support/rollout.ts';

const users = {
  admin: ADMIN,
  web: [{ 'web*': ['cmd.run', 'test.ping'] }],
  leaver: ['cmd.run'],
  other: [{ web1: ['cmd.run'] }],
  planner: [{ '*': [{ 'state.apply': { args: ['note'], kwargs: { test: 'True' } } }] }],
  applier: [{ 'web*': ['plan.apply', 'test.ping'] }],
};
const files = { 'salt/note.sls': '{{ opts.root_dir }}/note: {file.managed: [contents: hello]}' };
const fleet = await startApiFleet(
  { users, files, master: { token_recheck_interval: 0 }, minions: ['web1', 'web2', 'db1'] },
  afterAll,
);
const accounts = readFileSync(fleet.path('etc/users'), 'utf8');
const tokens = {};
for (const name of Object.keys(users)) tokens[name] = await fleet.login(name);

const ask = (user, path, body = undefined) => fleet.request(path, { token: tokens[user], body });
const commandOf = ({ calls: [call] }) => ({ ...call, tgt: 'web*', batch: 1 });
const ended = async (user, jid) => (await ask(user, `/muster/rollouts/${jid}?wait=true`)).body;

test('a rollout is started, read and steered by its starter, and shows to nobody who sees only a part of it', async () => {
  const scene = sceneIn(fleet);
  const { body } = await ask('web', '/', { client: 'local_async', ...commandOf(scene), gate: 'test.ping' });
  const [{ jid }] = body.return;
  const path = `/muster/rollouts/${jid}`;
  await expect.poll(scene.started).toBe('web1');
  expect((await ask('web', '/muster/rollouts')).body.rollouts).toMatchObject([{ jid, in_flight: ['web1'] }]);
  expect((await ask('other', '/muster/rollouts')).body.rollouts).toEqual([]);
  expect([(await ask('other', path)).status, (await ask('other', path, { action: 'stop' })).status]).toEqual([
    404, 401,
  ]);
  expect((await ask('web', path, { action: 'pause' })).body).toEqual({ changed: true });
  expect((await ask('admin', path, { action: 'stop' })).body).toEqual({ changed: true });
  scene.set('go');
  expect(await ended('web', jid)).toMatchObject({
    halted_detail: 'admin stopped it',
    changed: ['web1'],
    spared: ['web2'],
  });
  expect((await ask('admin', `/muster/jobs/${jid}`)).body.job).toMatchObject({
    rollout: true,
    rerun: { fun: 'cmd.run', batch: '1' },
  });
});

test.each([
  [{ gate: 'service.status x' }, 401],
  [{ gate: 'nothing' }, 400],
  [{ gate: "test.ping 'open" }, 400],
  [{ gate_timeout: 5 }, 400],
  [{ canary: 'some' }, 400],
  [{ one_per: 'rakc' }, 400],
  [{ plan: true }, 401],
])('a rollout with %j is refused', async (options, status) => {
  const job = { tgt: 'web*', fun: 'test.ping', batch: '1', ...options };
  const user = options.plan ? 'planner' : 'web';
  expect((await ask(user, '/', { client: 'local_batch', ...job })).status).toBe(status);
  expect((await ask(user, '/muster/jobs', job)).status).toBe(status);
});

test('a minion that fails the gate is false in the answer of a batch', async () => {
  const command = { client: 'local_batch', tgt: 'web*', fun: 'test.ping', gate: 'test.false', gate_timeout: '0.1' };
  expect((await ask('admin', '/', command)).body.return).toEqual([{ web1: false }, { web2: false }]);
});

test.each([
  ['its client hangs up', {}, (hangUp) => hangUp.abort()],
  [
    'its account ends',
    { 'Idempotency-Key': 'k' },
    () => fleet.replace('etc/users', accounts.replace(/^leaver.*\n/m, '')),
  ],
])('a batch that a request waits for stops when %s', async (_name, own, leave) => {
  const [scene, hangUp, token] = [sceneIn(fleet), new AbortController(), tokens.leaver];
  const headers = { 'Content-Type': 'application/json', 'X-Auth-Token': token, ...own };
  const body = JSON.stringify({ client: 'local_batch', ...commandOf(scene) });
  const request = fetch(fleet.url, { method: 'POST', headers, body, signal: hangUp.signal }).catch(() => {});
  await expect.poll(scene.started).toBe('web1');
  const [{ jid }] = await fleet.runner('batch.list_active');
  await leave(hangUp);
  await request;
  await expect.poll(() => fleet.runner('batch.status', jid)).toMatchObject({ halted_reason: 'stop', spared: ['web2'] });
  scene.set('go');
});

test('one user plans, and only another applies', async () => {
  const plan = async (tgt) => {
    const { jid } = (await ask('planner', '/muster/jobs', { tgt, fun: 'state.apply', args: 'note', plan: true })).body;
    for await (const _ of fleet.client.follow(jid));
    return jid;
  };
  const [everywhere, jid] = [await plan('*'), await plan('web*')];
  const apply = (user, id, options = {}) => ask(user, `/muster/plans/${id}/apply`, options);
  const refused = [
    await apply('planner', jid),
    await apply('applier', everywhere),
    await apply('applier', jid, { gate: 'cmd.run id' }),
    await ask('applier', '/', { client: 'local', tgt: 'web*', fun: 'state.apply', arg: ['note'] }),
    await apply('admin', '20200101000000000000'),
  ];
  expect(refused.map(({ status }) => status)).toEqual([401, 401, 401, 401, 404]);
  expect(existsSync(fleet.path('web1/note'))).toBe(false);
  expect((await ask('applier', `/muster/jobs/${jid}`)).body).toMatchObject({
    job: { plan: true },
    outcomes: { length: 2 },
  });
  const { status, body } = await apply('applier', jid, { canary: 1, gate: 'test.ping' });
  expect([status, await ended('applier', body.jid)]).toMatchObject([202, { state: 'complete', failed: 0 }]);
  expect(['web1', 'web2', 'db1'].map((id) => existsSync(fleet.path(id, 'note')))).toEqual([true, true, false]);
});

test('a rollout is not offered for a rerun that would lose one of its options', async () => {
  const { jid } = await fleet.client.startRollout({ tgt: 'web1', calls: [{ fun: 'test.ping' }], failhard: true });
  const { job } = (await ask('admin', `/muster/jobs/${jid}`)).body;
  expect([job.rerun, job.no_rerun]).toEqual([undefined, 'It is a rollout with options that the form does not have.']);
});
