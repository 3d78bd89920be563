import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dict } from '@muster/values';
import { expect, onTestFinished, test } from 'vitest';
import { Subscriber } from 'zeromq';
import { addApi } from '../support/api.ts';
import { POSTGRES_PASSWORD } from '../support/postgres.ts';
import { rawMinion } from '../support/raw-minion.ts';
import { copyKeys, newMaster, preferring, presenceChanges, startCluster, usePostgres } from './support.ts';

const postgres = usePostgres();
const PILLAR = { 'pillar/top.sls': "base: {'*': [who]}", 'pillar/who.sls': 'who: {{ grains.id }}' };

test('an idempotency key starts one job, whichever masters are asked at once', async () => {
  const masters = await startCluster(postgres, 2);
  await masters[0].startMinion('one');
  const request = (round) => ({ tgt: 'one', calls: [{ fun: 'test.echo', arg: [round] }], idempotencyKey: `k${round}` });
  for (let round = 0; round < 20; round++) {
    const [first, second] = await Promise.all(masters.map(({ client }) => client.publish(request(round))));
    expect(second).toEqual(first);
  }
  await expect(masters[1].client.publish({ ...request(0), tgt: '*' })).rejects.toMatchObject({
    code: 'IDEMPOTENCY_KEY_REUSED',
  });
  await masters[0].catchUp();
  expect(masters[0].events.filter(({ tag }) => /^salt\/job\/\d+\/new$/.test(tag))).toHaveLength(20);
  expect(await masters[1].runner('audit.list', dict({ __kwarg__: true, kind: 'job' }))).toHaveLength(20);
});

test('an invitation lets one machine in, whichever masters are asked at once', async () => {
  const masters = await startCluster(postgres, 2, { auto_accept: false });
  for (let round = 0; round < 10; round++) {
    const { result } = await masters[0].client.wheel({ fun: 'key.invite', arg: [`new${round}`] });
    const invitation = result.return.get('token');
    const tries = await Promise.all(
      [...masters, ...masters].map((each) => rawMinion(each, `new${round}`, { invitation })),
    );
    for (const each of tries) each.close();
    expect(tries.map(({ verdict }) => verdict).sort()).toEqual(['uninvited', 'uninvited', 'uninvited', 'welcome']);
  }
});

test('a token from one master holds its user to the access list at another', async () => {
  const settings = { sharedsecret: 'sesame', external_auth: { sharedsecret: { ada: ['test.ping'] } } };
  const [first, second] = await startCluster(postgres, 2, settings);
  await first.startMinion('one');
  const salt = async (master, ...args) =>
    (await master.launch('salt', ['-a', 'sharedsecret', ...args], { env: { HOME: first.root } }).done).code;
  expect(await salt(first, '-T', '--username', 'ada', '--password', 'sesame', 'one', 'test.ping')).toBe(0);
  expect([await salt(second, 'one', 'test.ping'), await salt(second, 'one', 'test.true')]).toEqual([0, 77]);
});

test('masters share a queue, and give each of its items to one taker', async () => {
  const masters = await startCluster(postgres, 2);
  const items = Array.from({ length: 12 }, (_, index) => `item${index}`);
  await Promise.all(items.map((item, index) => masters[index % 2].runner('queue.insert', 'todo', item)));
  const taken = await Promise.all(items.map((_, index) => masters[index % 2].runner('queue.pop', 'todo')));
  expect(taken.flat().sort()).toEqual(items.toSorted());
});

test("a command's lines are followed through another master, and after the minion's master has died", async () => {
  const [a, b] = await startCluster(postgres, 2);
  await b.startMinion('one', preferring(a, b));
  const after = (name) => `until [ -e ${b.path(name)} ]; do sleep 0.05; done; echo ${name}`;
  const jid = await b.publish('one', 'cmd.run', `echo first; ${after('second')}; ${after('third')}`);
  const joined = b.launch('salt-run', ['jobs.follow', jid]);
  const started = b.launch('salt', ['--follow', 'one', 'cmd.run', `echo first; ${after('second')}; ${after('third')}`]);
  const shown = () => [joined.stdout, started.stdout];
  await expect.poll(shown).toEqual(Array(2).fill('one: first\n'));
  await a.master.stop('SIGKILL');
  b.write('second', '');
  await expect.poll(shown).toEqual(Array(2).fill('one: first\none: second\n'));
  b.write('third', '');
  for (const { done } of [joined, started])
    expect(await done).toMatchObject({ code: 0, stdout: 'one: first\none: second\none: third\n' });
});

test('undecided targets, held jobs and masked returns are the same through another master', async () => {
  const files = { 'pillar/top.sls': 'base: {db: [db]}', 'pillar/db.sls': 'role: [' };
  const [a, b] = await startCluster(postgres, 2, {}, files);
  await a.startMinion('db', preferring(a));
  const outcomeOf = async (jid) => (await b.runner('jobs.outcomes', jid)).db;
  const request = { tgt: 'not I@role:db', tgt_type: 'compound', calls: [{ fun: 'test.ping' }] };
  expect(await outcomeOf((await b.client.publish(request)).jid)).toBe('undecided');

  await a.minions.db.stop();
  await expect.poll(() => b.runner('manage.present')).toEqual([]);
  const held = await b.client.publish({ ...request, deliverWithin: 3600 });
  a.write('pillar/db.sls', 'role: db');
  await a.startMinion('db');
  await expect.poll(() => outcomeOf(held.jid)).toBe('not_matched');

  const { jid } = await b.client.run({ tgt: 'db', calls: [{ fun: 'pillar.get', arg: ['role'] }] });
  expect(await a.runner('jobs.lookup_jid', jid)).toEqual({ db: 'db' });
  expect((await a.runner('jobs.list_job', jid)).Result.db.return).toBe('**********');
});

test('each master sees the keys, grains, pillar, mine and jobs of the whole fleet', async () => {
  const [a, b, c] = await startCluster(postgres, 3, {}, PILLAR);
  await a.startMinion('one', { ...preferring(a), grains: { role: 'web' } });
  await a.startMinion('two', preferring(b));
  const salt = async (master, ...args) =>
    JSON.parse((await master.run('salt', '--out=json', '--static', ...args)).stdout);

  expect(await salt(c, '*', 'cmd.run', 'echo hi')).toEqual({ one: 'hi', two: 'hi' });
  expect(await salt(b, '-G', 'role:web', 'test.ping')).toEqual({ one: true });
  expect(await salt(c, '-I', 'who:two', 'mine.send', 'test.ping')).toEqual({ two: true });
  expect(await salt(c, 'one', 'mine.get', '*', 'test.ping')).toEqual({ one: { two: true } });
  const jid = await c.publish('*', 'test.echo', 'x');
  await expect.poll(() => a.runner('jobs.lookup_jid', jid)).toEqual({ one: 'x', two: 'x' });
  for (const master of [a, b, c]) expect(await master.runner('manage.present')).toEqual(['one', 'two']);

  await c.run('salt-key', '-y', '-d', 'two');
  expect((await b.client.listKeys()).map(({ id }) => id)).toEqual(['one']);
  await expect
    .poll(() => presenceChanges(a))
    .toEqual(['one new connected', 'two new connected', 'two lost key_removed']);
});

test('a key that waits at one master is accepted at another, and the minion is told', async () => {
  const [a, b] = await startCluster(postgres, 2, { auto_accept: false });
  a.launchMinion('one', { ...preferring(a), acceptance_wait_time: 3600 });
  await expect.poll(() => b.client.listKeys()).toMatchObject([{ id: 'one', state: 'pending' }]);
  await b.run('salt-key', '-y', '-a', 'one');
  await expect.poll(() => b.runner('manage.present')).toEqual(['one']);
});

test('events have one order, a cursor works at any master, and each event socket carries them all', async () => {
  const masters = await startCluster(postgres, 3);
  const socket = new Subscriber();
  onTestFinished(() => socket.close());
  socket.connect(`ipc://${masters[2].path('master/var/run/salt/master/muster/events.ipc')}`);
  socket.subscribe('far');
  let heard = false;
  socket.receive().then(() => {
    heard = true;
  });
  await expect.poll(() => masters[0].client.fireEvent('far', {}).then(() => heard)).toBe(true);

  const since = await masters[0].client.eventCursor();
  await Promise.all(Array.from({ length: 60 }, (_, n) => masters[n % 3].client.fireEvent('numbered', { n })));
  for (const master of masters) await master.catchUp();
  const order = masters[0].tagged('numbered');
  expect(order).toHaveLength(60);
  for (const master of masters) expect(master.tagged('numbered')).toEqual(order);
  for await (const { data } of masters[1].client.events({ since })) {
    expect(data.get('n')).toBe(order[0].n);
    break;
  }
});

test('masters that publish at once never give out the same job id', async () => {
  const masters = await startCluster(postgres, 3);
  await masters[0].startMinion('one', preferring(...masters));
  const jids = await Promise.all(Array.from({ length: 150 }, (_, n) => masters[n % 3].publish('one', 'test.ping')));
  expect(new Set(jids).size).toBe(150);
  await expect.poll(() => masters[1].events.filter(({ tag }) => tag.endsWith('/ret/one'))).toHaveLength(150);
});

test('a clone is refused at another master while the first answers, and replaces it once that is frozen', async () => {
  const [a, b] = await startCluster(postgres, 2);
  const first = await a.startMinion('one', preferring(a));
  const pki_dir = a.path('one/etc/salt/pki/minion');
  const clone = a.launchMinion('clone', {
    ...preferring(b),
    id: 'one',
    root_dir: '/',
    pki_dir,
    ...ownFolders(a, 'clone'),
    acceptance_wait_time: 0.2,
    grains: { copy: 2 },
  });
  await expect.poll(() => clone.stderr).toContain('Was this machine cloned?');
  expect((await b.job('one', 'grains.get', 'copy')).one.return).toBe('');
  first.signal('SIGSTOP');
  await expect
    .poll(async () => (await b.client.resolve({ tgt: 'copy:2', tgt_type: 'grain' })).present)
    .toEqual(['one']);
  expect((await a.job('one', 'grains.get', 'copy')).one.return).toBe(2);
});

function ownFolders(fleet, name) {
  return Object.fromEntries(['cachedir', 'sock_dir', 'pidfile', 'log_file'].map((key) => [key, fleet.path(name, key)]));
}

test('a master with another key is refused, and a rotation reaches all, also one that was down', async () => {
  const [a, b, c] = await startCluster(postgres, 3);
  const { store } = JSON.parse(readFileSync(a.path('etc/master'), 'utf8'));
  const stranger = newMaster();
  await stranger.configure({ store });
  expect(await stranger.run('salt-master')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('The other masters have another key'),
  });

  await a.startMinion('one', preferring(b, c));
  await c.master.stop();
  const { current } = await a.runner('master.rotate_key');
  await expect.poll(() => a.runner('master.key_status')).toMatchObject({ waiting_for: [] });
  await c.startMaster();
  expect((await c.runner('master.key_status')).current).toBe(current);
  await b.runner('master.retire_keys');
  await expect.poll(() => c.runner('master.key_status')).toMatchObject({ current, former: [] });
  await b.master.stop();
  expect((await a.job('one', 'test.ping')).one.return).toBe(true);
  expect(await presenceChanges(a)).toEqual(['one new connected']);

  copyKeys(c, stranger);
  await stranger.startMaster();
  expect(await stranger.runner('manage.present')).toEqual(['one']);
});

test("the database's password is not among the settings that a master shows", async () => {
  const [a] = await startCluster(postgres, 1);
  const values = (await a.client.wheel({ fun: 'config.values' })).result.return;
  expect(values.get('store')).toMatch(/^postgres:\/\/fleet:\*+@127/);
  expect(values.get('store')).not.toContain(encodeURIComponent(POSTGRES_PASSWORD));
});

test('a reaction, a scheduled runner and a held job each happen once, also when the leader dies', async () => {
  const settings = {
    reactor: [{ 'ask/*': ['salt://answer.sls'] }],
    schedule: { hourly: { function: 'event.send', args: ['scheduled', {}], seconds: 3600, run_on_start: true } },
  };
  const answer = "answer: {runner.event.send: [tag: answered, data: {n: {{ data['n'] }} }]}";
  const [a, b, c] = await startCluster(postgres, 3, settings, { 'salt/answer.sls': answer });
  await b.startMinion('one', preferring(c));
  await b.minions.one.stop();
  await expect.poll(() => a.runner('manage.present')).toEqual([]);
  const marks = b.path('marks');
  const held = await b.client.publish({
    tgt: 'one',
    calls: [{ fun: 'cmd.run', arg: [`echo ran >> ${marks}`] }],
    deliverWithin: 600,
  });
  await b.client.fireEvent('ask/first', dict({ n: 1 }));
  await expect.poll(() => [c.tagged('answered').length, c.tagged('scheduled').length]).toEqual([1, 1]);

  await a.master.stop('SIGKILL');
  await c.client.fireEvent('ask/second', dict({ n: 2 }));
  await expect.poll(() => c.tagged('answered')).toHaveLength(2);
  await b.startMinion('one', preferring(b));
  await expect.poll(() => c.runner('jobs.outcomes', held.jid)).toEqual({ one: 'returned' });
  await c.catchUp();
  expect(c.tagged('answered').map(({ n }) => n)).toEqual([1, 2]);
  expect(c.tagged('scheduled')).toHaveLength(1);
  expect(readFileSync(marks, 'utf8')).toBe('ran\n');
});

test('only the leader runs engines and event_return, and the next one goes on from there', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'muster-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const returned = () =>
    readFileSync(join(folder, 'events'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).tag);
  const [a, b] = await startCluster(postgres, 2, {
    engines: [{ script: { cmd: `echo '{"tag": "engine/started"}'`, interval: 3600 } }],
    event_return: 'rawfile_json',
    event_return_whitelist: 'shop/*',
    event_return_queue: 2,
    'rawfile_json.filename': join(folder, 'events'),
  });
  for (const tag of ['shop/1', 'shop/2']) await b.client.fireEvent(tag, {});
  await expect.poll(returned).toEqual(['shop/1', 'shop/2']);
  await expect.poll(() => b.tagged('engine/started')).toHaveLength(1);
  await b.client.fireEvent('shop/3', {});
  await a.catchUp();
  expect(returned()).toHaveLength(2);

  await a.master.stop('SIGKILL');
  await b.client.fireEvent('shop/4', {});
  await expect.poll(returned).toEqual(['shop/1', 'shop/2', 'shop/3', 'shop/4']);
  await expect.poll(() => b.tagged('engine/started')).toHaveLength(2);
});

test('a token from the API at one master runs jobs at another, on the minions of the first', async () => {
  const [a, b] = await startCluster(postgres, 2);
  await a.startMinion('one', preferring(a));
  await Promise.all([addApi(a), addApi(b)]);
  const token = await a.login('admin');
  const ping = { token, body: [{ client: 'local', tgt: '*', fun: 'test.ping' }] };
  expect((await b.request('/', ping)).body).toEqual({ return: [{ one: true }] });
  await b.request('/logout', { token, body: {} });
  expect((await a.request('/', ping)).status).toBe(401);
});

test('the API at one master stops what another runs or holds, and finds a highstate of its minion', async () => {
  const files = { 'salt/top.sls': "base: {'*': [nop]}", 'salt/nop.sls': 'nothing: test.nop' };
  const [a, b] = await startCluster(postgres, 2, {}, files);
  await Promise.all([a.startMinion('one', preferring(a)), a.startMinion('away', preferring(a)), addApi(b)]);
  const token = await b.login('admin');
  await a.job('one', 'state.apply');
  const { body } = await b.request('/muster/minions/one/highstate', { token });
  expect(body.highstate.outcome).toBe('returned');
  await a.minions.away.stop();
  await expect.poll(() => a.runner('manage.present')).toEqual(['one']);
  const { jid } = await a.client.publish({ tgt: '*', calls: [{ fun: 'test.sleep', arg: [100] }], deliverWithin: 600 });
  const stop = await b.request(`/muster/jobs/${jid}/stop`, { token, body: {} });
  expect(stop.body).toEqual({ stopped: ['away', 'one'], not_stopped: {} });
  await a.startMinion('away');
  await a.job('away', 'test.ping');
  expect(await a.runner('jobs.outcomes', jid)).toEqual({ away: 'not_delivered', one: 'interrupted' });
});
