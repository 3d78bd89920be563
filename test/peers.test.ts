import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Fleet, plain, startFleet } from './support/fleet.ts';
import { rawMinion } from './support/raw-minion.ts';
import { applySigned, CERTIFICATE_STATES, expectSigned, signingPolicy } from './support/signing.ts';

const master = {
  peer: {
    web1: ['grains.get', 'test.arg', 'pillar.get', 'x509.sign_remote_certificate'],
    rogue: ['test.echo', 'publish.*', { db1: ['test.ping', { 'cmd.run': { args: ['true'] } }] }],
  },
  peer_run: { web1: ['test.arg'], db1: ['match.compound_matches'], rogue: [{ 'test.arg': { args: ['a'] } }] },
};
const files = {
  ...CERTIFICATE_STATES,
  'pillar/top.sls': 'base: {db1: [db]}',
  'pillar/db.sls': 'word: swordfish',
  'salt/roles.sls': "{{ salt['publish.publish']('db*', 'grains.get', 'role')['db1'] }}: test.nop",
  'salt/refused.sls': "{{ salt['publish.publish']('db*', 'test.ping') | length }}: test.nop",
};

let fleet: Fleet;
const closers = [];
beforeAll(async () => {
  fleet = await startFleet({ master, files, minions: { web1: {}, db1: { grains: { role: 'db' } } } }, (close) =>
    closers.push(close),
  );
});
afterAll(() => Promise.all(closers.map((close) => close())));

const onWeb = async (...call) => (await fleet.job('web1', ...call)).web1.return;
const saltCall = (...words) => fleet.run('salt-call', '-c', fleet.path('web1/etc'), '--out=json', ...words);

async function signIn(id) {
  const minion = await rawMinion(fleet, id);
  closers.push(minion.close);
  const ask = (method, params) => minion.call(method, params).then(plain, ({ code }) => code);
  const publish = (tgt, fun, arg = [], tgt_type = 'compound') =>
    ask('peer.publish', { tgt, tgt_type, calls: [{ fun, arg }], timeout: 5 });
  return { ask, publish };
}

test.concurrent('a job publishes with arguments and keywords, and calls a runner', async ({ expect }) => {
  expect(await onWeb('publish.publish', 'db1', 'test.arg', ['1', 'a=[2]'])).toMatchObject({
    db1: { args: [1], kwargs: { a: [2] } },
  });
  expect(await onWeb('publish.full_data', 'role:db', 'grains.get', 'role', 'grain')).toEqual({ db1: { ret: 'db' } });
  expect(await onWeb('publish.runner', 'test.arg', '[a, b=1]')).toEqual({ args: ['a'], kwargs: { b: 1 } });
});

test.concurrent("a peer's secret return is masked in the events of the job that fetched it", async ({ expect }) => {
  expect(await onWeb('publish.publish', 'db1', 'pillar.get', 'word')).toEqual({ db1: 'swordfish' });
  await fleet.catchUp();
  expect(JSON.stringify(fleet.events)).not.toContain('swordfish');
});

test.concurrent('a refusal fails salt-call and a template, and names its cause', async ({ expect }) => {
  const cause = expect.stringContaining('may not run test.ping');
  expect(await saltCall('publish.publish', 'db1', 'test.ping')).toMatchObject({ code: 1, stderr: cause });
  expect(await saltCall('publish.publish', 'db1', 'grains.get', 'role')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('"db1": "db"'),
  });
  expect(await onWeb('state.show_sls', 'roles')).toHaveProperty('db');
  expect(await onWeb('state.apply', 'refused')).toEqual([cause]);
});

test('a peer has its certificate signed under a policy that names it, and renews it with a new key', async () => {
  const dir = fleet.path('');
  const x509_signing_policies = { web: signingPolicy(dir, 'L@web1'), db: signingPolicy(dir, 'G@role:db') };
  fleet.write('pillar/db.sls', JSON.stringify({ word: 'swordfish', x509_signing_policies }));
  await fleet.job('db1', 'saltutil.refresh_pillar');
  await fleet.job('db1', 'state.apply', 'authority', { __kwarg__: true, pillar: { dir } });
  const apply = (pillar = {}, test = false) => applySigned(fleet, 'web1', { ca: 'db1', ...pillar }, test);
  expect((await apply({ policy: 'db' })).certificate).toMatchObject({
    result: false,
    comment: expect.stringContaining('web1 may not use'),
  });
  await apply();
  expectSigned(fleet, 'web1', 'db1');
  const key = readFileSync(fleet.path('web1-db1.key'), 'utf8');
  expect(Object.values(await apply()).map(({ result, changes }) => [result, changes])).toEqual([
    [true, {}],
    [true, {}],
  ]);
  expect((await apply({ cn: 'new' })).certificate.changes).toMatchObject({
    private_key: true,
    subject_name: 'CN=new,O=Example',
  });
  expectSigned(fleet, 'web1', 'db1', 'new');
  await fleet.catchUp();
  const seen = JSON.stringify(fleet.events);
  expect(seen).toContain('BEGIN PUBLIC KEY');
  for (const secret of ['PRIVATE KEY', key.split('\n')[2]]) expect(seen).not.toContain(secret);
});

test('a peer cannot go past its functions, targets, arguments and runners, nor read the jobs of others', async () => {
  const [rogue, namesake] = [await signIn('rogue'), await signIn('rogue2')];
  const touch = `touch ${fleet.path('touched')}`;
  const calls = [{ fun: 'test.echo' }, { fun: 'cmd.run', arg: [touch] }];
  const attempts = {
    function: rogue.publish('db1', 'cmd.shell', [touch]),
    target: rogue.publish('*', 'test.ping'),
    'unknown minion': rogue.publish('nobody', 'test.ping'),
    argument: rogue.publish('db1', 'cmd.run', [`true; ${touch}`]),
    keyword: rogue.publish('db1', 'cmd.run', ['true', { __kwarg__: true, shell: '/bin/false' }]),
    'second function': rogue.ask('peer.publish', { tgt: 'db1', tgt_type: 'glob', calls, timeout: 5 }),
    'pillar glob': rogue.publish('word:s*', 'test.echo', ['x'], 'pillar'),
    'pillar regex': rogue.publish('db1 and J@word:s', 'test.echo', ['x']),
    relay: rogue.publish('web1', 'publish.publish', ['db1', 'pillar.get', 'word']),
    runner: rogue.ask('peer.run', { call: { fun: 'salt.cmd', arg: ['cmd.run', touch] } }),
    "runner's argument": rogue.ask('peer.run', { call: { fun: 'test.arg', arg: ['b'] } }),
    'longer id': namesake.publish('db1', 'test.echo', ['x']),
    "root's job": rogue.ask('peer.read', { jid: await fleet.publish('db1', 'test.ping'), wait: 0 }),
  };
  for (const [name, attempt] of Object.entries(attempts)) expect(await attempt, name).toBe('NOT_ALLOWED');

  const forged = [{ fun: 'cmd.run', arg: ['true'], words: [touch] }];
  const { jid, minions } = await rogue.ask('peer.publish', { tgt: 'db1', tgt_type: 'glob', calls: forged, timeout: 5 });
  await expect.poll(() => fleet.runner('jobs.outcomes', jid)).toEqual({ db1: 'returned' });
  expect(existsSync(fleet.path('touched'))).toBe(false);
  expect([minions, await rogue.ask('peer.read', { jid, wait: 0 })]).toMatchObject([
    ['db1'],
    { outcomes: [{ id: 'db1' }] },
  ]);
  const { result } = await fleet.client.runner({ fun: 'audit.list', kwarg: { origin: 'peer rogue*' } });
  expect(plain(result.return).map(({ kind }) => kind)).toEqual([...Object.keys(attempts).map(() => 'refusal'), 'job']);

  await fleet.run('salt-key', '-y', '-d', 'rogue');
  for (const other of [namesake, await signIn('rogue')])
    expect(await other.ask('peer.read', { jid, wait: 0 })).toBe('NOT_ALLOWED');
});
