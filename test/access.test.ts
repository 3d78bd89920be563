import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { Client, MasterConnection } from '@muster/client';
import { connectLocal, userMethods } from '@muster/protocol';
import { dict } from '@muster/values';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Fleet, plain } from './support/fleet.ts';

const fleet = new Fleet();
const USERS = ['ada', 'bob', 'cy', 'intern', 'guess'];
const socket = fleet.path('master/var/run/salt/master/muster-users/master.sock');

beforeAll(async () => {
  fleet.write('users', USERS.map((name) => `${name}:${name}-pw\n`).join(''));
  fleet.write('pillar/top.sls', "base: {'*': [db]}");
  fleet.write('pillar/db.sls', 'password: s3cret-value');
  const file = {
    '^filename': fleet.path('users'),
    ada: ['.*', '@runner'],
    bob: [{ 'web*': ['test.*', 'pillar.get', 'plan.apply'] }, { db1: ['test.ping'] }, { '@wheel': ['key.list_all'] }],
    cy: [{ '*': [{ 'test.arg': { args: ['.*'] } }] }],
    intern: ['.*'],
    guess: ['.*'],
  };
  await fleet.configure({
    external_auth: { file },
    publisher_acl_blacklist: { users: ['int.*'], modules: ['disk', 'test.fib'] },
    token_file: fleet.path('token'),
  });
  await fleet.startMaster();
  await Promise.all(['web1', 'web2', 'db1'].map((id) => fleet.startMinion(id)));
});
afterAll(() => fleet.close());

const as = (name) => ['-a', 'file', '--username', name, '--password', `${name}-pw`];
const audit = async (filter) => plain((await fleet.client.runner({ fun: 'audit.list', kwarg: filter })).result.return);

function connectionOf(name) {
  const connection = new MasterConnection(socket, 0, { eauth: 'file', username: name, password: `${name}-pw` });
  onTestFinished(() => connection.close());
  return connection;
}

const job = (tgt, fun, ...arg) => ({ tgt, tgt_type: 'glob', delimiter: ':', calls: [{ fun, arg }], user: 'root' });
const refused = { code: 'NOT_ALLOWED' };

test('a password is read from standard input, and its job is recorded under that name', async () => {
  const { code, stdout } = await fleet.launch('salt', ['-a', 'file', 'db1', 'test.ping', '--out=json'], {
    input: 'bob\r\nbob-pw\r\n',
  }).done;
  expect([code, JSON.parse(stdout)]).toEqual([0, { db1: true }]);
  const origin = `local uid ${process.getuid()}`;
  expect(await audit({ user: 'bob' })).toMatchObject([
    { kind: 'login', eauth: 'file', origin },
    { kind: 'job', fun: 'test.ping', minions: ['db1'], origin },
  ]);
});

test.concurrent.for([
  ['a function', 'salt', [...as('bob'), 'web1', 'cmd.run', 'id'], /bob may not run cmd.run/],
  ['a target', 'salt', [...as('bob'), '*', 'test.echo', 'x'], /bob may not run test.echo/],
  ['a batch', 'salt', [...as('bob'), '-b', '1', '*', 'test.echo', 'batch'], /bob may not run test.echo/],
  ['a subset', 'salt', [...as('bob'), '--subset', '1', '*', 'test.echo', 'batch'], /bob may not run test.echo/],
  ['a search of the pillar', 'salt', [...as('bob'), '-I', 'password:s*', 'test.ping'], /pillar with a pattern/],
  ['a runner', 'salt-run', [...as('bob'), 'manage.present'], /may not run the runner/],
  ['a wrong password', 'salt', [...as('ada').slice(0, -1), 'no', '*', 'test.ping'], /Could not authenticate/],
  ['a barred user', 'salt', [...as('intern'), '*', 'test.ping'], /bars the user intern/],
  ['a barred function, to root too', 'salt', ['*', 'test.fib', '3'], /bars the function test.fib/],
  ['a barred module', 'salt', [...as('ada'), '*', 'test.ping,disk.usage', ','], /bars the function disk.usage/],
])('%s is refused with exit code 77', async ([, command, args, message], { expect }) => {
  const { code, stderr } = await fleet.run(command, ...args);
  expect([code, stderr]).toEqual([77, expect.stringMatching(message)]);
});

test('the refusals started nothing, and are in the audit trail without their passwords', async () => {
  expect((await audit({ kind: 'job' })).map(({ fun }) => fun)).toEqual(['test.ping']);
  const refusals = await audit({ kind: 'refusal' });
  expect(refusals).toContainEqual(expect.objectContaining({ user: 'bob', fun: 'cmd.run', arg: ['id'], tgt: 'web1' }));
  expect(refusals).toContainEqual(expect.objectContaining({ user: 'ada', action: 'login' }));
  expect(JSON.stringify(await audit({}))).not.toContain('-pw');
});

test('the blacklist holds for a job that a runner starts', async () => {
  expect(await fleet.runner('salt.execute', '*', 'test.fib', [3])).toMatch(/bars the function test.fib/);
});

test('-T leaves a private token that stands in for the password, until the account changes', async () => {
  expect((await fleet.run('salt', '-T', ...as('guess'), 'db1', 'test.ping')).code).toBe(0);
  expect(statSync(fleet.path('token')).mode & 0o777).toBe(0o600);
  expect((await fleet.run('salt', '-a', 'file', 'db1', 'test.ping')).code).toBe(0);
  fleet.write('token', readFileSync(fleet.path('token'), 'utf8').replace(/^./, 'x'));
  const ended = await fleet.run('salt', '-a', 'file', 'db1', 'test.ping');
  expect([ended.code, ended.stderr]).toEqual([77, expect.stringContaining(`The token in ${fleet.path('token')}`)]);
});

test('what a caller says about itself is not believed', async () => {
  const claims = { owner: 'file:ada', origin: 'reactor', secrets: ['visible-word'], among: ['db1', 'web1'] };
  const { jid, minions } = await connectionOf('bob').call('jobs.publish', {
    ...job('web*', 'test.echo', 'visible-word'),
    ...claims,
  });
  expect(minions).toEqual(['web1']);
  expect((await audit({ user: 'bob', kind: 'job' })).at(-1)).toMatchObject({
    jid,
    origin: `local uid ${process.getuid()}`,
    arg: ['visible-word'],
  });
});

test('words that do not spell their values cannot run what the audit trail does not show', async () => {
  const ada = new Client(connectionOf('ada'));
  const echo = async (arg, word) => {
    const { outcomes } = await ada.run({ tgt: 'db1', calls: [{ fun: 'cmd.run', arg: [arg], words: [word] }] });
    return outcomes.get('db1').result;
  };
  expect(await echo(true, 'true')).toMatchObject({ return: '', retcode: 0 });
  expect((await echo(true, 'echo hidden')).return).not.toContain('hidden');
});

test("a user reads another's job only where they could have run it, and masked", async () => {
  const bob = new Client(connectionOf('bob'));
  const read = async (jid) => {
    const returns = {};
    for await (const { id, result } of bob.follow(jid)) returns[id] = result?.return;
    return returns;
  };
  const calls = [{ fun: 'pillar.get', arg: ['password'] }];
  expect(await read((await fleet.client.run({ tgt: '*1', calls })).jid)).toEqual({ web1: '**********' });
  expect(await read((await bob.publish({ tgt: 'web1', calls })).jid)).toEqual({ web1: 's3cret-value' });
  await expect(read(await fleet.publish('web1', 'grains.get', 'os'))).rejects.toMatchObject({ code: 'NO_SUCH_JOB' });
});

test('a user sees only the events and the minions in reach', async () => {
  const bob = new Client(connectionOf('bob'));
  const since = await bob.eventCursor();
  await fleet.job('*', 'grains.get', 'os');
  await fleet.client.fireEvent('private/news', {});
  await fleet.job('*1', 'test.echo', 'shown');
  const last = await fleet.publish('web2', 'test.ping');
  const seen = [];
  for await (const { tag, data } of bob.events({ since })) {
    if (tag === last) break;
    seen.push([tag.replace(/\d{20}/, 'JID'), data.get('minions')]);
  }
  expect(seen).toEqual([
    ['JID', ['web1']],
    ['salt/job/JID/new', ['web1']],
    ['salt/job/JID/ret/web1', undefined],
  ]);
});

test('every other method is refused or does not exist there', async () => {
  const bob = connectionOf('bob');
  const keys = await bob.call('keys.list', {});
  await expect(bob.call('keys.change', { action: 'delete', keys })).rejects.toMatchObject(refused);
  await expect(bob.call('events.fire', { tag: 'salt/auth', data: dict() })).rejects.toMatchObject(refused);
  const wheel = { call: { fun: 'key.delete', arg: ['*'] }, user: 'root' };
  await expect(bob.call('wheel.run', wheel)).rejects.toMatchObject(refused);
  const returner = { ret: 'rawfile_json', ret_kwargs: dict({ filename: fleet.path('planted') }) };
  await expect(bob.call('jobs.publish', { ...job('web1', 'test.ping'), ...returner })).rejects.toMatchObject(refused);
  await expect(connectionOf('cy').call('jobs.publish', job('*', 'test.arg', 'runas=root'))).rejects.toMatchObject(
    refused,
  );
  for (const name of ['tokens.set', 'minions.grains', 'audit.record'])
    await expect(bob.call(name, {})).rejects.toMatchObject({ code: 'UNKNOWN_METHOD' });
  await expect(bob.call('user.greet', {})).rejects.toMatchObject({ code: 'INVALID_VALUE' });
  expect(existsSync(fleet.path('planted'))).toBe(false);
});

test('before its greeting, a connection can ask nothing and send little', async () => {
  const stranger = await connectLocal(socket, userMethods);
  await expect(stranger.call('jobs.publish', job('*', 'test.ping'))).rejects.toMatchObject({ code: 'NOT_LOGGED_IN' });
  stranger.close();
  const large = connect(socket).on('error', () => {});
  large.resume().write(Buffer.of(0, 1, 0, 0));
  await once(large, 'close');
});

test('guesses are limited, over however many connections', async () => {
  const codes = [];
  for (let count = 0; count < 11; count++) {
    const connection = new MasterConnection(socket, 0, { eauth: 'file', username: 'guess', password: 'wrong' });
    codes.push(await connection.open().catch(({ code }) => code));
  }
  expect(codes).toEqual([...Array(10).fill('NOT_LOGGED_IN'), 'TOO_MANY_LOGINS']);
});

test("a rollout's gate needs a right of its own, and only its starter steers it", async () => {
  const rollout = (...gate) => fleet.run('salt', ...as('bob'), '-b1', '--gate', ...gate, 'web*', 'test.ping');
  expect(await rollout('cmd.run id')).toMatchObject({
    code: 77,
    stderr: expect.stringContaining('test.ping, cmd.run'),
  });
  expect(await rollout('test.true')).toMatchObject({ code: 0, stdout: expect.stringContaining("run on ['web2']") });
  const [bob, cy] = ['bob', 'cy'].map((name) => new Client(connectionOf(name)));
  const { jid } = await bob.startRollout({ tgt: 'web*', calls: [{ fun: 'test.ping' }], size: 1, batchWait: 600 });
  expect(await cy.rolloutStatus(jid)).toBe(undefined);
  await expect(cy.rolloutTurns(jid, 0)).rejects.toMatchObject({ code: 'NO_SUCH_JOB' });
  await expect(cy.steerRollout(jid, 'stop')).rejects.toMatchObject({ code: 'NOT_ALLOWED' });
  await expect.poll(() => bob.rolloutStatus(jid)).toMatchObject({ changed: ['web1'], waiting: ['web2'] });
  expect(await bob.steerRollout(jid, 'stop')).toBe(true);
  expect(await audit({ jid, kind: 'rollout' })).toMatchObject([{ user: 'bob', action: 'stop' }]);
});

test('a user who applies a plan can narrow it, but not by a pattern on pillar', async () => {
  const calls = [{ fun: 'state.single', arg: ['test.nop', 'nothing'] }];
  const { jid } = await fleet.client.run({ tgt: 'web*', calls, plan: true });
  const applying = (within) => new Client(connectionOf('bob')).applyPlan(jid, { within: [within] });
  await expect(applying({ tgt: 'password:s*', tgt_type: 'pillar' })).rejects.toMatchObject({ code: 'NOT_ALLOWED' });
  expect((await applying({ tgt: 'web2' })).minions).toEqual(['web2']);
});
