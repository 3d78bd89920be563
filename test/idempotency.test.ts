import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { connect as connectSocket, createServer } from 'node:net';
import { dirname } from 'node:path';
import { Client, connect, MasterConnection } from '@muster/client';
import { loadMasterConfig, masterPaths } from '@muster/config';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { plain, startFleet } from './support/fleet.ts';
import { marksIn } from './support/marks.ts';

const fleet = await startFleet({ minions: ['a', 'b', 'c'] }, afterAll);
const socketOf = (configDir: string): string => masterPaths(loadMasterConfig(configDir)).controlSocket;
const REUSED = { code: 'IDEMPOTENCY_KEY_REUSED' };

const { marking, marks } = marksIn(fleet);

async function announced(name: string): Promise<number> {
  await fleet.catchUp();
  return fleet.events.filter(({ tag, data }) => tag.endsWith('/new') && data.arg?.[0] === marking(name)).length;
}

/** A configuration whose local socket loses the master's first answer. After that it works again, or is gone. */
async function losingAnAnswer(name: string, isBack: boolean): Promise<string> {
  fleet.write(`${name}/master`, JSON.stringify({ root_dir: fleet.path(name) }));
  const path = socketOf(fleet.path(name));
  let isLost = false;
  const server = createServer((near) => {
    const far = connectSocket(socketOf(fleet.configDir));
    near.on('error', () => {}).on('close', () => far.destroy());
    near.pipe(far).on('error', () => {});
    far.on('data', (bytes) => {
      if (isLost) return near.write(bytes);
      isLost = true;
      if (!isBack) server.close();
      near.destroy();
    });
  });
  mkdirSync(dirname(path), { recursive: true });
  await once(server.listen(path), 'listening');
  onTestFinished(() => void server.close());
  return fleet.path(name);
}

test('requests with one key start one job, at once or after a restart', async () => {
  const calls = [{ fun: 'cmd.run', arg: [marking('once')] }];
  const request = { tgt: ['b', 'typo', 'a'], tgt_type: 'list', calls, idempotencyKey: 'once' };
  const [first, ...others] = await Promise.all(Array.from({ length: 10 }, () => fleet.client.publish(request)));
  expect(first).toMatchObject({ minions: ['a', 'b'], missing: ['typo'] });
  for (const other of others) expect(other).toEqual(first);
  await fleet.client.run(request);
  await fleet.master.stop('SIGKILL');
  await fleet.startMaster();
  await fleet.catchUp();
  expect(await fleet.client.publish(request)).toEqual(first);
  expect([marks('once'), await announced('once')]).toEqual([2, 1]);
});

test("a key is refused for another request, and means nothing to another user's", async () => {
  const call = { fun: 'test.arg', arg: ['x'], kwarg: { password: 'one' } };
  const request = { tgt: 'a', calls: [call], idempotencyKey: 'taken' };
  const { jid } = await fleet.client.publish(request);
  for (const change of [
    { tgt: 'nobody' },
    { tgt_type: 'pcre' },
    { deliverWithin: 60 },
    { calls: [{ ...call, kwarg: { password: 'two' } }] },
    { partOf: { request: 'larger', part: '1' } },
  ]) {
    await expect(fleet.client.publish({ ...request, ...change })).rejects.toMatchObject(REUSED);
  }
  await expect(fleet.client.runner({ fun: 'manage.present' }, request)).rejects.toMatchObject(REUSED);
  await expect(fleet.client.publish({ ...request, idempotencyKey: '' })).rejects.toThrow(/1 to 255 printable/);

  const other = new Client(new MasterConnection(socketOf(fleet.configDir), 0), 'someone-else');
  onTestFinished(() => other.close());
  expect((await other.publish(request)).jid).not.toBe(jid);
});

test('a runner that is repeated gives its first answer, and a new private key is given only once', async () => {
  const present = () => fleet.client.runner({ fun: 'manage.present' }, { idempotencyKey: 'runner' });
  const [first, second] = await Promise.all([present(), present()]);
  expect(plain(first.result.return)).toEqual(['a', 'b', 'c']);
  expect(second).toEqual(first);

  const make = () => fleet.client.wheel({ fun: 'key.gen_accept', arg: ['new', 0, true] }, { idempotencyKey: 'pair' });
  const { pub } = plain((await make()).result.return);
  await expect(make()).rejects.toMatchObject({ code: 'ANSWER_NOT_KEPT' });
  expect((await fleet.client.listKeys()).find(({ id }) => id === 'new').pem).toBe(pub);
  await fleet.client.wheel({ fun: 'key.delete', arg: ['new'] });
});

test('salt asks again when the answer is lost, and the job runs once', async () => {
  const { code } = await fleet.run('salt', '-c', await losingAnAnswer('back', true), 'a', 'cmd.run', marking('lost'));
  expect([code, marks('lost'), await announced('lost')]).toEqual([0, 1, 1]);
});

test('a client whose master stays away says that it does not know, and names the key that finds out', async () => {
  const client = await connect({ configDir: await losingAnAnswer('away', false), reconnectSeconds: 0.1 });
  onTestFinished(() => client.close());
  const request = { tgt: 'a', calls: [{ fun: 'cmd.run', arg: [marking('doubt')] }] };
  const { code, message } = await client.publish(request).catch((error) => error);
  expect([code, message]).toEqual(['MASTER_UNAVAILABLE', expect.stringContaining('may or may not have started')]);
  await fleet.client.run({ ...request, idempotencyKey: message.split(' ').at(-1) });
  expect(marks('doubt')).toBe(1);
});

test.each([
  ['plain', [], 3],
  ['subset', ['--subset', '1'], 1],
  ['batch', ['-b', '2'], 3],
])('salt --idempotency-key runs a %s job once', async (name, options, count) => {
  const salt = (target: string) =>
    fleet.run(
      'salt',
      '--idempotency-key',
      name,
      '--static',
      '--out=json',
      ...options,
      target,
      'cmd.run',
      marking(name),
    );
  const runs = [...(await Promise.all([salt('*'), salt('*')])), await salt('*')];
  for (const { code, stdout } of runs) expect([code, JSON.parse(stdout)]).toEqual([0, JSON.parse(runs[0].stdout)]);
  expect(await salt('c')).toMatchObject({ code: 1, stderr: expect.stringContaining('for a different request') });
  expect(marks(name)).toBe(count);
});

test('a repeat does not take a batch past the failure that stopped it', async () => {
  const words = ['--idempotency-key=halt', '-b1', '--failhard', '*', 'cmd.run', `${marking('halt')}; false`];
  for (let round = 0; round < 2; round++) {
    const { code, stdout } = await fleet.run('salt', ...words);
    expect([code, stdout.match(/Not started/g).length, marks('halt')]).toEqual([1, 2, 1]);
  }
});
