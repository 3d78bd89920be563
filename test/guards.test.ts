import { existsSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { createConnection } from 'node:net';
import { controlMethods, encode, grainsDigest } from '@muster/protocol';
import { dict } from '@muster/values';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { plain, startFleet } from './support/fleet.ts';
import { rawMinion } from './support/raw-minion.ts';

const RUNAWAY = `^(a+)+$`;
const RESULT = { return: 'forged', retcode: 0, success: true };
const closers = [];
let fleet: Awaited<ReturnType<typeof startFleet>>;
let count = 0;

beforeAll(async () => {
  const files = {
    'salt/open.txt': 'open',
    'outside/secret.txt': 'outside the roots',
    'pillar/top.sls': 'base:\n  honest: [secret]\n',
    'pillar/secret.sls': 'password: swordfish\n',
  };
  const minions = { honest: { grains: { motto: `${'a'.repeat(60)}!` } } };
  fleet = await startFleet({ files, minions }, (close) => closers.push(close));
  symlinkSync(fleet.path('pillar'), fleet.path('salt/link'));
});
afterAll(() => Promise.all(closers.map((close) => close())));

// Whatever a test did, the other minion has not noticed.
afterEach(async () => {
  expect((await fleet.job('honest', 'test.ping')).honest.return).toBe(true);
  expect(fleet.tagged('muster/presence/honest/lost')).toEqual([]);
});

async function rogue(options = {}) {
  const id = options.id ?? `rogue${++count}`;
  const minion = await rawMinion(options.fleet ?? fleet, id, options);
  onTestFinished(minion.close);
  return Object.assign(minion, { id });
}

const codeOf = (call) =>
  call.then(
    () => 'answered',
    (error) => error.code ?? error.message,
  );

describe('one gate, and a table of methods for each role', () => {
  test("a minion can call none of the local socket's methods, and a caller none of a daemon's", async () => {
    const [daemon, caller] = [await rogue({ role: 'daemon' }), await rogue()];
    for (const method of [...Object.keys(controlMethods), 'constructor', '__proto__']) {
      expect(await codeOf(daemon.call(method)), method).toBe('UNKNOWN_METHOD');
    }
    for (const method of ['job.return', 'session.ready', 'grains.update'])
      expect(await codeOf(caller.call(method))).toBe('UNKNOWN_METHOD');
  });

  test("another key under a minion's id gets no session", async () => {
    const impostor = await rogue({ id: 'honest' });
    expect(impostor.verdict).toBe('denied');
    expect(await codeOf(impostor.call('pillar.compile', { grains: {} }))).toBe('closed by the master');
  });

  test('a pending key gets no session, and pending keys are bounded', async () => {
    const strict = await startFleet({ master: { auto_accept: false, max_pending_keys: 2 } });
    const applicants = [await rogue({ fleet: strict }), await rogue({ fleet: strict }), await rogue({ fleet: strict })];
    expect(applicants.map(({ verdict }) => verdict)).toEqual(['pending', 'pending', 'full']);
    expect(await codeOf(applicants[0].call('files.envs'))).toBe('closed by the master');
  });
});

test('a pushed file needs file_recv, and stays within its folder and its size', async () => {
  const chunk = { path: 'f', size: 2, offset: 0, data: Buffer.from('ab') };
  expect(await codeOf((await rogue()).call('files.push', chunk))).toBe('NOT_SUPPORTED');
  const open = await startFleet({ master: { file_recv: true } });
  const minion = await rogue({ fleet: open });
  const paths = ['../f', 'a/../../f', '/f', '', '.', 'a\0b'].map((path) => ({ path }));
  for (const wrong of [...paths, { size: 1 }, { offset: -1 }, { size: 9, offset: 3 }, { hash: 'other' }])
    expect(await codeOf(minion.call('files.push', { ...chunk, ...wrong })), JSON.stringify(wrong)).toBe(
      'INVALID_VALUE',
    );
  expect(readdirSync(open.path('master/var/cache/salt/master/minions', minion.id), { recursive: true })).toEqual([
    'partial',
  ]);
});

describe('the master stamps the origin', () => {
  test("a minion cannot answer another's job", async () => {
    const minion = await rogue({ role: 'daemon' });
    const jid = await fleet.publish(
      'honest',
      'cmd.run',
      `until [ -e ${fleet.path('go')} ]; do sleep 0.05; done; echo true`,
    );
    await minion.call('job.return', { jid, id: 'honest', result: RESULT });
    await minion.call('job.progress', { jid, state: { __run_num__: 0 }, total: 1 });
    const report = plain(
      await minion.call('job.report', { jid, origin: jid, call: { fun: 'cmd.run' }, user: 'root', result: RESULT }),
    );
    expect(report.jid).not.toBe(jid);
    fleet.write('go', '');
    await expect.poll(() => fleet.runner('jobs.lookup_jid', jid)).toEqual({ honest: 'true' });
    await fleet.catchUp();
    expect(fleet.events.map(({ tag }) => tag).filter((tag) => tag.startsWith(`salt/job/${jid}/`))).toEqual([
      `salt/job/${jid}/new`,
      `salt/job/${jid}/ret/honest`,
    ]);
  });

  test.for([
    'salt/job/20260101000000000000/ret/honest',
    'salt/auth',
    'salt/presence/change',
    'muster/presence/honest/lost',
    'salt/minion/honest/start',
    'salt/beacon/honest/load',
    'salt/netapi/hook/x',
  ])('a minion cannot fire %s', async (tag) => {
    expect(await codeOf((await rogue()).call('event.send', { tag, data: {} }))).toBe('RESERVED_TAG');
  });

  test("a minion gets neither another's pillar nor a way to guess it", async () => {
    const minion = await rogue();
    expect(plain(await minion.call('pillar.compile', { id: 'honest', grains: { id: 'honest' } })).pillar).toEqual({});
    await fleet.job('honest', 'mine.send', 'test.ping');
    const finds = async (tgt) =>
      Object.keys(plain(await minion.call('mine.get', { name: 'test.ping', tgt, tgt_type: 'pillar' })));
    expect([await finds('password:swordfish'), await finds('password:s*')]).toEqual([['honest'], []]);
  });
});

describe('names stay inside their folders', () => {
  test.for([
    '../outside/secret.txt',
    '../pillar/secret.sls',
    'link/secret.sls',
    'x/../../outside/secret.txt',
    'open.txt\0',
  ])('%j is not served', async (path) => {
    const minion = await rogue();
    const read = (name) => minion.call('files.read', { saltenv: 'base', path: name, offset: 0 });
    expect(Buffer.from(await read('open.txt')).toString()).toBe('open');
    expect(await read(path).catch(() => null)).toBe(null);
    expect(await read(fleet.path('outside/secret.txt')).catch(() => null)).toBe(null);
  });

  test('an environment or a job id that is a path is refused', async () => {
    const minion = await rogue({ role: 'daemon' });
    expect(await codeOf(minion.call('files.list', { saltenv: '../outside', prefix: '' }))).toBe('INVALID_VALUE');
    expect(await codeOf(minion.call('job.return', { jid: '../../x', result: RESULT }))).toBe('INVALID_VALUE');
  });

  test.for(['../escape', '..', 'red\x1b[31m', 'two\nlines', 'x'.repeat(256)])('the id %j gets no key', async (id) => {
    expect((await rogue({ id })).verdict).toBe('closed');
    expect((await fleet.client.listKeys()).map((key) => key.id)).not.toContain(id);
  });
});

describe('data stays data', () => {
  test.for(['service.status', 'pkg.version', 'user.info', 'group.info', 'git.revision'])(
    '%s runs no part of its argument',
    async (fun) => {
      const witness = fleet.path('injected');
      for (const value of [`x; touch ${witness}`, `$(touch ${witness})`, `--exec=touch ${witness}`]) {
        expect((await fleet.job('honest', fun, value)).honest.outcome).toMatch(/returned|failed/);
      }
      expect(existsSync(witness)).toBe(false);
    },
  );

  test('a grain that looks like a template is not rendered', async () => {
    const other = await startFleet({
      files: { 'pillar/top.sls': "base:\n  '*': [a]\n", 'pillar/a.sls': "said: {{ grains['said'] | json }}\n" },
    });
    const said = "{{ 6 * 7 }}\nother: {{ salt['cmd.run']('id') }}";
    expect(plain(await (await rogue({ fleet: other })).call('pillar.compile', { grains: { said } })).pillar).toEqual({
      said,
    });
  });

  test("a minion is not told of the master's secrets that its pillar does not hold", async () => {
    const vault = { url: 'http://127.0.0.1:1', auth: { token: 'token-of-the-master' }, config_location: 'local' };
    const other = await startFleet({
      master: { vault },
      files: { 'pillar/top.sls': "base: {'*': [a]}", 'pillar/a.sls': 'a: 1' },
    });
    const compiled = plain(await (await rogue({ fleet: other })).call('pillar.compile', { grains: {} }));
    expect(compiled).toMatchObject({ pillar: { a: 1 }, secrets: [] });
    expect(JSON.stringify(compiled)).not.toContain('token-of-the-master');
  });

  test.for(['nested', 'txt', 'yaml', 'json', 'raw', 'pprint', 'highstate', 'table'])(
    '--out %s shows escapes as text',
    async (out) => {
      const { stdout } = await fleet.run(
        'salt',
        '--out',
        out,
        'honest',
        'cmd.run',
        String.raw`printf 'a\033]0;title\007\302\233b\r.'`,
      );
      expect(stdout).toContain('title');
      expect(stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
    },
  );
});

describe('a sealed stream', () => {
  const swapping = () => {
    let held: Buffer | undefined;
    return (frame) => {
      held ??= frame;
      return held === frame ? [] : [frame, held];
    };
  };
  test.for([
    ['replayed', () => (frame) => [frame, frame], 1],
    ['reordered', swapping, 0],
    ['altered', () => (frame) => [Buffer.concat([frame.subarray(0, -1), Buffer.of(frame.at(-1) ^ 1)])], 0],
  ])('ends at a message that is %s', async ([name, tamper, acted]) => {
    const minion = await rogue();
    minion.tamper = tamper();
    for (const n of [1, 2]) minion.call('event.send', { tag: `tampered/${name}`, data: n }).catch(() => {});
    await expect.poll(() => minion.isClosed).toBe(true);
    await fleet.catchUp();
    expect(fleet.tagged(`tampered/${name}`)).toHaveLength(acted);
  });
});

describe('limits', () => {
  test('a minion that floods the bus is refused, and alone', async () => {
    const [minion, other] = [await rogue(), await rogue()];
    const send = (from) => codeOf(from.call('event.send', { tag: 'flood', data: 'x'.repeat(1000) }));
    // Its cost is that of many events, and its refusal stores nothing.
    expect(await codeOf(minion.call('event.send', { tag: 'flood', data: Buffer.alloc(120 * 1024 * 1024) }))).toBe(
      'LIMIT_EXCEEDED',
    );
    expect([await send(minion), await send(other)]).toEqual(['RATE_LIMITED', 'answered']);
  });

  test('a regular expression that runs away is stopped, and its minion may not try again', async () => {
    const target = { tgt: `motto:${RUNAWAY}`, tgt_type: 'grain_pcre' };
    await expect(fleet.client.resolve(target)).rejects.toMatchObject({ code: 'TARGET_TOO_SLOW' });
    await fleet.job('honest', 'mine.send', 'test.ping');
    const minion = await rogue();
    const ask = () => minion.call('mine.get', { name: 'test.ping', ...target }).catch((error) => error.message);
    const answers = await Promise.all([ask(), ask(), ask()]);
    expect(answers.map((message) => message.includes('may give none'))).toEqual([false, true, true]);
  });

  test('grains that are too large are refused', async () => {
    const grains = dict({ large: 'x'.repeat(9 * 1024 * 1024) });
    expect(
      await codeOf((await rogue({ role: 'daemon' })).call('session.ready', { grains, address: '', jobs: [] })),
    ).toBe('LIMIT_EXCEEDED');
  });

  test('a digest stands for grains only if the master has those very grains from that minion', async () => {
    const ready = (minion, report) => codeOf(minion.call('session.ready', { address: '', jobs: [], ...report }));
    const grains = dict({ role: 1 });
    const grains_digest = grainsDigest(encode(grains));
    const first = await rogue({ role: 'daemon' });
    expect(first.firstSignal.get('grains_digest')).toBeUndefined();
    expect([await ready(first, {}), await ready(first, { grains_digest })]).toEqual(['INVALID_VALUE', 'INVALID_VALUE']);
    expect(await ready(first, { grains })).toBe('answered');
    expect(await ready(await rogue({ role: 'daemon' }), { grains_digest })).toBe('INVALID_VALUE');

    const again = await rogue({ role: 'daemon', id: first.id, identity: first.identity });
    expect(again.firstSignal.get('grains_digest')).toBe(grains_digest);
    expect(await ready(again, { grains_digest, address: '192.0.2.1' })).toBe('answered');
    expect(await fleet.runner('cache.grains', first.id)).toEqual({ [first.id]: { role: 1 } });
    // Python takes these two for equal.
    await again.call('grains.update', { grains: dict({ role: true }) });
    expect(await ready(again, { grains_digest })).toBe('INVALID_VALUE');
    expect(await fleet.runner('cache.grains', first.id)).toEqual({ [first.id]: { role: true } });
  });

  test('a message that is nested too deeply ends its session', async () => {
    const minion = await rogue();
    minion.channel.send('request', Buffer.concat([Buffer.alloc(100_000, 0x91), Buffer.of(0)]));
    await expect.poll(() => minion.isClosed).toBe(true);
  });

  test("one minion's unfinished messages get only so much credit, and hold up no other's", async () => {
    const first = await rogue();
    const sessions = [first];
    while (sessions.length < 3) sessions.push(await rogue({ id: first.id, identity: first.identity }));
    const message = Buffer.alloc(70 * 1024 * 1024 + 5000);
    for (const session of sessions) {
      // The last part is the only short one, apart from credits.
      session.tamper = (frame) => (frame.length > 100 && frame.length < 65_535 ? [] : [frame]);
      session.channel.send('request', message);
      if (session !== sessions[2]) await expect.poll(() => session.channel.backlog).toBe(0);
    }
    const other = await rogue();
    await other.call('event.send', { tag: 'large', data: { padding: 'x'.repeat(900_000) } });
    expect(message.length - sessions[2].channel.backlog).toBeLessThan(512 * 1024);
    for (const session of sessions.slice(0, 2)) session.close();
    await expect.poll(() => sessions[2].channel.backlog).toBe(0);
  });

  test('a minion that asks for more than it reads is closed', async () => {
    fleet.write('salt/large', Buffer.alloc(1024 * 1024));
    const minion = await rogue();
    // Dropping its credits on the way would put its later requests out of order.
    minion.channel.giveCredit = () => {};
    for (let count = 0; count < 400; count++)
      minion.channel.send(
        'request',
        encode({ id: count + 1, method: 'files.read', params: { saltenv: 'base', path: 'large', offset: 0 } }),
      );
    await expect.poll(() => minion.isClosed).toBe(true);
    await expect.poll(() => fleet.master.stderr).toMatch('bytes under way');
  });

  test('strangers past the limit push the oldest stranger out', async () => {
    const crowded = await startFleet({ minions: ['a'] });
    const open = () =>
      new Promise((resolve) => {
        const socket = createConnection(crowded.ports.ret_port, '127.0.0.1').on('error', () => {});
        socket.once('data', () => resolve(socket.resume()));
      });
    const strangers = [];
    onTestFinished(() => strangers.forEach((socket) => void socket.destroy()));
    while (strangers.length < 1010) strangers.push(await open());
    await expect.poll(() => strangers.filter((socket) => socket.destroyed)).toEqual(strangers.slice(0, 9));
    await crowded.startMinion('b');
    expect(await crowded.runner('manage.present')).toEqual(['a', 'b']);
  });

  test('a return that is too large is reported as such', async () => {
    fleet.write('large', 'x'.repeat(129 * 1024 * 1024));
    const { honest } = await fleet.job('honest', 'file.read', fleet.path('large'));
    expect([honest.outcome, honest.return.slice(0, 200)]).toEqual([
      'failed',
      expect.stringContaining('its return cannot be sent'),
    ]);
  });
});

test('keys, the store, caches and logs are private', () => {
  for (const root of ['master', 'honest']) {
    const paths = readdirSync(fleet.path(root), { recursive: true }).map((name) => fleet.path(root, name));
    const files = paths.filter((path) => statSync(path).isFile() && !/\.pid$|\/etc\/minion$/.test(path));
    expect(files.length).toBeGreaterThan(2);
    expect(files.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
    const logs = files.filter((path) => path.includes('/var/log/'));
    expect(logs.filter((path) => /swordfish|PRIVATE KEY/.test(readFileSync(path, 'utf8')))).toEqual([]);
  }
});
