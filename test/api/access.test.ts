import { once } from 'node:events';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { ADMIN, startApiFleet } from '../support/api.ts';
import { openStream } from '../support/event-stream.ts';

const users = {
  admin: ADMIN,
  web: [{ 'web*': ['test.ping', 'grains.items', { 'test.echo': { args: ['hello|8'] } }] }],
  webroot: [{ 'G@role:web': ['.*'] }],
  pinger: ['test.ping'],
  auditor: ['@jobs'],
  keeper: [{ '@wheel': [{ 'key.finger': { kwargs: { match: 'web\\d' } } }] }],
};
const minions = { web1: { grains: { role: 'web' } }, web2: { grains: { role: 'web' } }, db1: {} };
const files = { 'pillar/top.sls': "base: {'*': [secret]}", 'pillar/secret.sls': 'password: hunter2' };
const tokens = {};
const fleet = await startApiFleet({ users, minions, files }, afterAll);
for (const name of Object.keys(users)) tokens[name] = await fleet.login(name);

const ask = (user, path, body) => fleet.request(path, { token: tokens[user], body });
const get = async (user, path) => (await ask(user, path)).body;
const PING = { client: 'local', tgt: 'web*', fun: 'test.ping' };

/** Runs a job to its end, and gives its id. */
async function finishedJob(command, user = 'admin') {
  const { body } = await ask(user, '/', { ...PING, ...command, full_return: true });
  return Object.values(body.return[0])[0].jid;
}

describe('commands', () => {
  test.each([
    ['web', {}, 200],
    ['web', { tgt: 'role:web', tgt_type: 'grain' }, 200],
    ['web', { tgt: '*' }, 401],
    ['web', { tgt: 'web1 or db1', tgt_type: 'compound' }, 401],
    ['web', { tgt: 'web1,db1', expr_form: 'list' }, 401],
    ['web', { tgt: ['web1', 'nokey'], tgt_type: 'list' }, 401],
    ['web', { tgt: 'nothing' }, 401],
    ['web', { fun: 'test.echo', arg: ['hello'] }, 200],
    ['web', { fun: 'test.echo', arg: ['text=other'] }, 401],
    ['web', { fun: ['test.ping', 'test.version'] }, 401],
    ['web', { client: 'local_async', tgt: '*' }, 401],
    ['web', { client: 'local_batch', batch: '1' }, 200],
    ['web', { client: 'local_batch', batch: '1', tgt: '*' }, 401],
    ['web', { client: 'local_subset', subset: 1 }, 200],
    ['web', { client: 'local_subset', subset: 1, tgt: '*' }, 401],
    ['webroot', { fun: 'test.version' }, 200],
    ['webroot', { tgt: 'db1' }, 401],
    ['admin', { test: true }, 400],
    ['webroot', { client: 'runner', fun: 'manage.up' }, 401],
    ['auditor', {}, 401],
    ['pinger', { tgt: 'password:hunter2', tgt_type: 'pillar' }, 200],
    ['pinger', { tgt: 'password:h*', tgt_type: 'pillar' }, 401],
    ['pinger', { tgt: 'password:h', tgt_type: 'pillar_pcre' }, 401],
    ['pinger', { tgt: 'web1 and I@password:h*', tgt_type: 'compound' }, 401],
    ['pinger', { tgt: ['J@password:h'], tgt_type: 'compound' }, 401],
    ['admin', { tgt: 'password:h*', tgt_type: 'pillar' }, 200],
  ])('%s asks for %j and gets %d', async (user, command, status) => {
    expect((await ask(user, '/', { ...PING, ...command })).status).toBe(status);
  });

  test.each([
    [{ match: 'web1' }, 200],
    [{ arg: ['match=web1'] }, 200],
    [{ match: '*' }, 401],
    [{ match: 'web1', kwarg: { match: '*' } }, 401],
    [{ match: 'web1', hash_type: 'md5' }, 401],
  ])('a wheel function with %j gets %d', async (keywords, status) => {
    expect((await ask('keeper', '/', { client: 'wheel', fun: 'key.finger', ...keywords })).status).toBe(status);
  });

  test.each([
    ['/run', { ...PING, tgt: '*', username: 'web', password: 'web-pw', eauth: 'file' }, 401],
    ['/minions', { tgt: '*', fun: 'test.ping' }, 401],
    ['/muster/jobs', { tgt: 'web1', fun: 'test.echo', args: '8' }, 202],
    ['/muster/jobs', { tgt: 'web1', fun: 'test.echo', args: '010' }, 401],
    ['/keys', { mid: 'mine' }, 401],
    ['/keys', undefined, 401],
    ['/keys/web1', undefined, 401],
    ['/metrics', undefined, 401],
    ['/presence?tgt_type=pillar&tgt=password:h*', undefined, 401],
  ])('the list also holds for %s with %j', async (path, body, status) => {
    expect((await ask('web', path, body)).status).toBe(status);
  });

  test('a request runs nothing unless all its commands are allowed', async () => {
    const before = (await get('admin', '/muster/jobs?limit=1')).jobs[0]?.jid;
    expect((await ask('web', '/', [PING, { ...PING, tgt: 'db1' }])).status).toBe(401);
    expect((await get('admin', '/muster/jobs?limit=1')).jobs[0]?.jid).toBe(before);
  });

  test.each(['local', 'local_async', 'local_batch', 'local_subset'])('a job of %s records its user', async (client) => {
    await ask('pinger', '/', PING);
    await ask('web', '/', { ...PING, client, user: 'root' });
    expect((await get('admin', '/muster/jobs?limit=1')).jobs[0].user).toBe('web');
  });
});

describe('jobs and minions', () => {
  test.each([
    { tgt: '*' },
    { tgt: ['web1', 'web2', 'db1'], tgt_type: 'list' },
    { tgt: 'web1,web2,db1', tgt_type: 'list' },
    { tgt: 'web* or db1', tgt_type: 'compound' },
  ])('a job for %j shows only on the minions where the user could have run it', async (target) => {
    const stream = await openStream(fleet, { 'X-Auth-Token': tokens.web });
    const jid = await finishedJob(target);
    await Promise.all(['web1', 'web2'].map((id) => stream.until(`salt/job/${jid}/ret/${id}`)));
    const answers = await Promise.all(
      [`/jobs/${jid}`, '/jobs', `/muster/jobs/${jid}`, '/muster/jobs'].map((path) => get('web', path)),
    );
    expect(answers[0].return).toEqual([{ web1: true, web2: true }]);
    expect(answers[1].return[0][jid].Target).toEqual(['web1', 'web2']);
    expect(answers[3].jobs[0]).toMatchObject({ jid, counts: { returned: 2 } });
    expect(JSON.stringify([answers, stream.events])).not.toMatch(/\bdb1\b/);
    expect((await get('auditor', `/jobs/${jid}`)).return).toEqual([{ web1: true, web2: true, db1: true }]);
  });

  test('a job that the user could not have run looks like one that never was', async () => {
    const jid = await finishedJob({ fun: 'test.echo', arg: ['secret'] });
    const never = '20200101000000000000';
    for (const path of ['/jobs/', '/muster/jobs/']) {
      const [hidden, unknown] = [await get('web', path + jid), await get('web', path + never)];
      expect(JSON.stringify(hidden).replaceAll(jid, never)).toBe(JSON.stringify(unknown));
    }
    expect((await get('web', '/jobs')).return[0]).not.toHaveProperty(jid);
  });

  test('a private key is in no stored job', async () => {
    const command = { client: 'wheel_async', fun: 'key.gen_accept', id_: 'fresh' };
    const { jid } = (await ask('admin', '/', command)).body.return[0];
    onTestFinished(() => ask('admin', '/', { client: 'wheel', fun: 'key.delete', match: 'fresh' }));
    const stored = async () => Object.values((await get('auditor', `/jobs/${jid}`)).return[0])[0]?.return;
    await expect.poll(stored).toBe('VALUE_TRIMMED');
  });

  test('/minions and /presence leave out the minions that are out of reach', async () => {
    expect(Object.keys((await get('web', '/minions')).return[0])).toEqual(['web1', 'web2']);
    expect(await get('web', '/minions/db1')).toEqual({ return: [{}] });
    expect(await get('pinger', '/minions')).toEqual({ return: [{}] });
    expect(await get('web', '/presence')).toMatchObject({ present: ['web1', 'web2'], lost: [] });
    expect((await get('pinger', '/presence')).present).toEqual(['db1', 'web1', 'web2']);
    const { changes } = await get('web', '/presence/history');
    expect(changes.map(({ id }) => id).sort()).toEqual(['web1', 'web2']);
    expect(await get('web', '/presence/history?id=db1')).toEqual({ changes: [] });
  });
});

describe('events', () => {
  /** All that the user may see of the bus so far. */
  async function history(user) {
    const stream = await openStream(fleet, { 'X-Auth-Token': tokens[user] }, '?since=oldest');
    await stream.until(`salt/job/${await finishedJob({ tgt: 'web1' })}/ret/web1`);
    return stream.events;
  }
  const tagsFor = async (user) => (await history(user)).map(({ tag }) => tag);

  test('keys, hooks, runners and other minions do not show to a restricted user', async () => {
    await ask('admin', '/hook/deploy', {});
    await ask('admin', '/', { client: 'runner', fun: 'test.arg' });
    const hidden = [/^salt\/auth/, /^salt\/netapi/, /^salt\/run/, /db1/];
    const [all, own] = [await tagsFor('admin'), await history('webroot')];
    for (const pattern of hidden) expect(all).toContainEqual(expect.stringMatching(pattern));
    expect(own.filter(({ tag }) => hidden.some((pattern) => pattern.test(tag)))).toEqual([]);
    expect(own.map(({ tag }) => tag)).toContain('salt/minion/web1/start');
    expect(JSON.stringify(own.map(({ data }) => data))).not.toMatch(/\bdb1\b/);
  });

  test("a command's lines show only on the minions where the user could have run it, and cannot be forged", async () => {
    const calls = [{ fun: 'cmd.run', arg: ['echo line'] }];
    const { jid } = await fleet.client.run({ tgt: '*', calls, follow: true });
    const forged = await fleet.job('db1', 'event.send', `muster/job/${jid}/output/web1`, {
      id: 'web1',
      text: 'forged',
    });
    expect(forged.db1.outcome).toBe('failed');
    const prefix = `muster/job/${jid}/output/`;
    const seenBy = async (user) =>
      (await tagsFor(user)).flatMap((tag) => (tag.startsWith(prefix) ? tag.slice(prefix.length) : [])).sort();
    expect(await seenBy('admin')).toEqual(['db1', 'web1', 'web2']);
    expect(await seenBy('webroot')).toEqual(['web1', 'web2']);
    expect(await seenBy('web')).toEqual([]);
  });

  test('a custom event shows to those who are root on its minion, whatever it claims to be', async () => {
    const jid = await finishedJob({ tgt: '*' });
    const claim = { id: 'web1', minions: ['web1'] };
    const sent = ['from/db1', `${jid}/note`];
    const forged = [`salt/job/${jid}/ret/web1/again`, 'salt/beacon/web1/load', 'muster/presence/web1/lost'];
    for (const tag of [...sent, ...forged]) await fleet.job('db1', 'event.send', tag, claim);
    await fleet.job('web1', 'event.send', 'from/web1', claim);
    const among = async (user) =>
      (await tagsFor(user)).filter((tag) => [...sent, ...forged, 'from/web1'].includes(tag));
    expect(await among('admin')).toEqual([...sent, 'from/web1']);
    expect(await among('webroot')).toEqual(['from/web1']);
    expect(await among('pinger')).toEqual([]);
  });

  test.each([
    ['/ws/', /^data: (.*)\n\n$/],
    ['/all_events/', /^(\{.*\})$/],
  ])('the WebSocket at %s is filtered too', async (path, form) => {
    const url = fleet.url.replace('http', 'ws') + path;
    await expect(once(new WebSocket(`${url}wrong`), 'open')).rejects.toThrow('401');
    const socket = new WebSocket(url + tokens.web);
    onTestFinished(() => socket.terminate());
    const messages = [];
    socket.on('message', (message) => messages.push(String(message)));
    await once(socket, 'open');
    socket.send('websocket client ready');
    await finishedJob({ tgt: 'db1' });
    const jid = await finishedJob({ tgt: 'web1' });
    const tags = () => messages.map((message) => JSON.parse(form.exec(message)[1]).tag);
    // The list of who is present comes on a timer.
    await expect
      .poll(() => tags().filter((tag) => tag !== 'salt/presence/present'))
      .toEqual([jid, `salt/job/${jid}/new`, `salt/job/${jid}/ret/web1`]);
  });
});
