import { constants, generateKeyPairSync, privateDecrypt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { generateIdentity, zmtpOpening } from '@muster/protocol';
import { Box, pack, unpack } from '@muster/salt-link';
import { expect, onTestFinished, test } from 'vitest';
import { Request, Subscriber } from 'zeromq';
import { plain, startFleet } from './support/fleet.ts';

const FILES = {
  'pillar/top.sls': "base: {'*': [own]}",
  'pillar/own.sls': 'owner: {{ grains.id }}',
  'salt/file': 'served',
  secret: 'kept',
};
const newNonce = () => randomUUID().replaceAll('-', '');

/** Speaks Salt's protocol by hand, so that it can say what no stock minion would. */
class HandMinion {
  keys = generateKeyPairSync('rsa', { modulusLength: 2048, publicKeyEncoding: { type: 'spki', format: 'pem' } });

  constructor(
    readonly fleet,
    readonly id,
  ) {}

  #open(socket, port) {
    onTestFinished(() => socket.close());
    socket.connect(`tcp://127.0.0.1:${port}`);
    return socket;
  }

  /** Gives nothing if the master hangs up. */
  async send(message) {
    const socket = new Request({ linger: 0 });
    const hungUp = new Promise((resolve) => socket.events.on('disconnect', () => resolve(undefined)));
    await this.#open(socket, this.fleet.ports.ret_port).send(pack(message));
    return Promise.race([socket.receive().then(([reply]) => unpack(reply)), hungUp]);
  }

  #boxFrom(sealed) {
    const text = privateDecrypt({ key: this.keys.privateKey, padding: constants.RSA_PKCS1_OAEP_PADDING }, sealed);
    return new Box(Buffer.from(text.toString(), 'base64'));
  }

  async signIn({ pub = this.keys.publicKey, version = 3 } = {}) {
    const reply = await this.send({
      enc: 'clear',
      version,
      load: { cmd: '_auth', id: this.id, nonce: newNonce(), pub },
    });
    const answer = reply && unpack(Buffer.from(reply.get('load')));
    this.masterKey = answer?.get('pub_key');
    if (answer?.has('session'))
      [this.box, this.publishBox] = ['session', 'aes'].map((name) => this.#boxFrom(answer.get(name)));
    return answer && (answer.has('session') ? 'accepted' : answer.get('ret'));
  }

  seal(load, id = this.id) {
    return { enc: 'aes', version: 3, id, load: this.box.seal({ nonce: newNonce(), ...load }) };
  }

  async ask(load) {
    const reply = await this.send(this.seal(load));
    if (!(reply instanceof Map)) return plain(unpack(this.box.open(reply).subarray(32)));
    const signed = unpack(this.#boxFrom(reply.get('key')).open(reply.get('pillar')));
    return plain(unpack(signed.get('data')).get('pillar'));
  }

  /** Gives the list to which each publish is added. */
  listen({ answers }) {
    const socket = new Subscriber({ linger: 0 });
    socket.subscribe();
    const heard = [];
    void (async () => {
      for await (const [message] of this.#open(socket, this.fleet.ports.publish_port)) {
        const job = plain(unpack(this.publishBox.open(unpack(message).get('load'))));
        heard.push(job);
        if (answers) await this.ask({ cmd: '_return', jid: job.jid, return: job.fun });
      }
    })().catch(() => {});
    return heard;
  }
}

async function withHandMinion(master = {}) {
  const fleet = await startFleet({ master: { salt_minions: true, ...master }, minions: ['ours'], files: FILES });
  const minion = new HandMinion(fleet, 'salt');
  expect(await minion.signIn()).toBe('accepted');
  return { fleet, minion };
}

test("without salt_minions, Salt's protocol gets no answer and leaves no key", async () => {
  const fleet = await startFleet();
  expect(await new HandMinion(fleet, 'salt').signIn()).toBeUndefined();
  expect(await fleet.client.listKeys()).toEqual([]);
});

test("older versions, weak keys, our own kind of key and Salt's commands in the clear are refused", async () => {
  const { fleet, minion } = await withHandMinion();
  const weak = generateKeyPairSync('rsa', { modulusLength: 1024, publicKeyEncoding: { type: 'spki', format: 'pem' } });
  const stranger = new HandMinion(fleet, 'stranger');
  for (const attempt of [{ version: 2 }, { pub: weak.publicKey }, { pub: generateIdentity().publicPem }])
    expect(await stranger.signIn(attempt)).toBeUndefined();
  for (const cmd of ['publish', '_prep_auth_info', 'wheel'])
    expect(await minion.send({ enc: 'clear', version: 3, load: { cmd } })).toBeUndefined();
  for (const cmd of ['_file_recv', 'constructor']) expect(await minion.ask({ cmd })).toBe(false);
  expect((await fleet.client.listKeys()).map(({ id }) => id)).toEqual(['ours', 'salt']);
});

test("the master's key comes without a last line feed, since Salt 3006.25 and 3008.1 compare it as text", async () => {
  const { minion } = await withHandMinion();
  expect(minion.masterKey).toMatch(/^-----BEGIN PUBLIC KEY-----\n[^\r]+\n-----END PUBLIC KEY-----$/);
});

test("a Salt minion cannot take another's id, pillar, return or tags, nor leave the file roots", async () => {
  const { fleet, minion } = await withHandMinion();
  expect(await new HandMinion(fleet, 'ours').signIn()).toBe(false);
  await new HandMinion(fleet, 'other').signIn();
  for (const id of ['ours', 'other'])
    expect(await minion.send(minion.seal({ cmd: '_pillar', grains: {} }, id))).toBe('bad load');
  expect(await minion.ask({ cmd: '_pillar', id: 'ours', grains: { id: 'ours' } })).toEqual({ owner: 'salt' });

  const jid = await fleet.publish('ours', 'test.sleep', 60);
  await minion.ask({ cmd: '_return', id: 'ours', jid, return: 'forged' });
  expect(await fleet.runner('jobs.lookup_jid', jid)).toEqual({});
  const forged = [
    { tag: 'salt/key' },
    { tag: 'salt/minion/ours/start' },
    { events: [{ tag: 'key', data: {} }], pretag: 'salt' },
  ];
  for (const event of forged) expect(await minion.ask({ cmd: '_minion_event', ...event })).toBe(false);
  await minion.ask({ cmd: '_minion_event', events: [{ tag: 'salt/key' }, { tag: 'harmless', data: {} }] });
  await expect.poll(() => fleet.tagged('harmless')).toHaveLength(1);

  const read = (path) => minion.ask({ cmd: '_serve_file', saltenv: 'base', path, loc: 0 });
  expect(await read('file')).toEqual({ data: 'served', dest: 'file' });
  for (const path of ['../secret', fleet.path('secret')]) expect(await read(path)).toEqual({ data: '', dest: '' });
});

test('a Salt minion stays within its rights as a peer, and within its folder when it pushes', async () => {
  const master = {
    peer: { salt: [{ ours: [{ 'test.echo': { args: ['hi'] } }] }] },
    peer_run: { salt: ['test.arg'] },
    file_recv: true,
    file_recv_max_size: 1,
  };
  const { fleet, minion } = await withHandMinion(master);
  const allowed = { cmd: 'minion_pub', tgt: 'ours', fun: 'test.echo', arg: ['hi'], ret: '' };
  const { jid } = await minion.ask(allowed);
  await expect.poll(() => minion.ask({ cmd: 'pub_ret', jid })).toEqual({ ours: { ret: 'hi' } });
  const attempts = [
    ...[{ tgt: '*' }, { arg: ['text=other'] }, { fun: 'test.echo,cmd.run', arg: ['hi', 'true'] }].map((wrong) => ({
      ...allowed,
      ...wrong,
    })),
    { ...allowed, tgt: 'owner:o*', tgt_type: 'pillar' },
    { cmd: 'minion_runner', fun: 'salt.cmd', arg: ['test.ping'] },
    { cmd: 'pub_ret', jid: (await fleet.client.run({ tgt: 'ours', calls: [{ fun: 'test.ping' }] })).jid },
  ];
  for (const attempt of attempts) expect(await minion.ask(attempt), JSON.stringify(attempt)).toEqual({});

  const push = (wrong) =>
    minion.ask({ cmd: '_file_recv', id: 'ours', path: ['f'], size: 2, loc: 0, data: 'ab', ...wrong });
  const paths = [['..', 'f'], ['a', '..', '..', 'f'], ['', 'f'], ['../f'], []].map((path) => ({ path }));
  for (const wrong of [...paths, { loc: -1 }, { size: 2 ** 21 }, { size: 0, data: 'x'.repeat(2 ** 20 + 1) }])
    expect(await push(wrong)).toBe(false);
  expect([await push({}), await push({ loc: 7 })]).toEqual([true, false]);
  const stored = readdirSync(fleet.path('master/var/cache/salt/master/minions'), { recursive: true });
  expect(stored.sort()).toEqual(['salt', 'salt/files', 'salt/files/f']);
});

test('a repeated request and one from a deleted key have no effect', async () => {
  const { fleet, minion } = await withHandMinion();
  const event = minion.seal({ cmd: '_minion_event', tag: 'once', data: {} });
  await minion.send(event);
  expect(await minion.send(event)).toBeUndefined();
  await fleet.run('salt-key', '-y', '-d', 'salt');
  expect(await minion.send(minion.seal({ cmd: '_minion_event', tag: 'once', data: {} }))).toBe('bad load');
  await fleet.catchUp();
  expect(fleet.tagged('once')).toHaveLength(1);
});

test('only an answered probe makes a minion present, and no connection but its own gets its jobs', async () => {
  const { fleet, minion } = await withHandMinion();
  const spy = new HandMinion(fleet, 'spy');
  await spy.signIn();
  const overheard = spy.listen({ answers: false });
  await expect.poll(() => overheard.length).toBeGreaterThan(0);
  await spy.ask({ cmd: '_return', jid: '0'.repeat(20), return: [] });
  minion.listen({ answers: true });
  await expect.poll(() => fleet.runner('manage.present')).toEqual(['ours', 'salt']);
  expect(await fleet.job('*', 'test.echo', 'private')).toMatchObject({
    ours: { return: 'private' },
    salt: { return: 'test.echo' },
    spy: { outcome: 'not_connected' },
  });
  expect(overheard.filter(({ jid }) => !jid.startsWith('00'))).toEqual([]);
});

test("strangers' unfinished messages share one limit, and our minions do not notice", async () => {
  const { fleet } = await withHandMinion();
  const opening = Buffer.concat([zmtpOpening('PUB').subarray(0, -3), Buffer.from('REQ')]);
  const closes = [0, 1].map(() => {
    const socket = connect(fleet.ports.ret_port, '127.0.0.1')
      .on('error', () => {})
      .resume();
    onTestFinished(() => void socket.destroy());
    socket.write(Buffer.concat([opening, Buffer.from('0100020000000007000000', 'hex'), Buffer.alloc(70 * 2 ** 20)]));
    return once(socket, 'close').catch(() => {});
  });
  await Promise.race(closes);
  expect((await fleet.job('ours', 'test.ping')).ours.return).toBe(true);
});
