import { dict, dumpJson, MusterError, toValue } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { Requests } from '../src/requests/table.ts';

const JID = '20250101120000123456';
const plain = (value) => JSON.parse(dumpJson(toValue(value)));
const failing = (code) => () => Promise.reject(new MusterError(code, 'it failed'));

/** Sends a request as the minion `web`. `methods` answer for the master; any other method gives None. */
async function ask(cmd, load = {}, methods = {}) {
  const [calls, warnings] = [[], []];
  const host = {
    log: { warn: (_about, why) => warnings.push(why) },
    musterKey: () => 'PEM',
    vouch: async (id, key) => void calls.push(['vouch', id, key]),
    callerFor: (id) => ({
      async call(method, params) {
        expect(id).toBe('web');
        calls.push([method, plain(params)]);
        return methods[method]?.(params) ?? null;
      },
    }),
  };
  const subscribers = { noteReturn() {}, whenPresent: (_id, work) => work(), isOwnPillarenv: (_id, name) => !name };
  const answer = await new Requests(host, subscribers).answer('web', cmd, dict(load));
  return { answer: plain(answer), calls, warnings };
}

describe('the table', () => {
  test.each(['publish', 'runner', 'wheel', '_prep_auth_info', 'constructor', '__proto__'])('has no %s', async (cmd) => {
    expect(await ask(cmd)).toEqual({
      answer: false,
      calls: [],
      warnings: [expect.stringContaining('does not have it')],
    });
  });

  test.each([
    ['a malformed request', { data: 'text' }, {}],
    ["the master's refusal", { data: {} }, { 'mine.set': failing('INVALID_VALUE') }],
  ])('answers %s with False, and logs it', async (_, load, methods) => {
    expect(await ask('_mine', load, methods)).toMatchObject({
      answer: false,
      warnings: [expect.stringContaining('Refused')],
    });
  });

  test('gives no answer while the store is away, so that the minion asks again', async () => {
    await expect(ask('_return', { jid: JID }, { 'job.return': failing('STORE_UNAVAILABLE') })).rejects.toThrow(
      'it failed',
    );
  });

  test('knows which requests must not be replayed', () => {
    const writing = ['_return', '_minion_event', '_mine', '_mine_delete', '_mine_flush'];
    const all = [...writing, '_mine_get', '_pillar', '_serve_file'];
    expect(all.filter((cmd) => new Requests({}, {}).changesSomething(cmd))).toEqual(writing);
  });
});

describe('returns and events', () => {
  test.each([
    [{ return: 'up' }, { return: 'up', retcode: 0, success: true }],
    [
      { retcode: 2, success: false, out: 'highstate' },
      { return: null, retcode: 2, success: false, out: 'highstate' },
    ],
    [
      { retcode: { a: 0, b: 3 }, success: { a: true, b: false } },
      { return: null, retcode: 3, success: false },
    ],
    [{ retcode: 'odd' }, { return: null, retcode: 1, success: true }],
  ])('the return %j is stored as %j', async (load, result) => {
    expect((await ask('_return', { jid: JID, id: 'db', ...load })).calls).toEqual([
      ['job.return', expect.objectContaining({ jid: JID, result })],
    ]);
  });

  test.each([
    ['_return', { jid: 'req', schedule: 'nightly' }, [['job.report', { schedule: 'nightly' }]]],
    ['_return', { jid: 'nocache' }, []],
    ['_minion_event', { tag: 'app/up', data: { n: 1 } }, [['event.send', { tag: 'app/up', data: { n: 1 } }]]],
    ['_minion_event', { tag: 'minion_start' }, []],
    ['_minion_event', { tag: 'salt/minion/web/start' }, [['minion.started', {}]]],
    ['_minion_event', { tag: 'salt/beacon/web/load/', data: { n: 1 } }, [['beacon.send', { name: 'load/' }]]],
    ['_minion_event', { tag: 'salt/beacon/db/load/' }, [['event.send', { tag: 'salt/beacon/db/load/' }]]],
    [
      '_minion_event',
      { tag: `salt/job/${JID}/prog/web/0`, data: { ret: {}, len: 2 } },
      [['job.progress', { jid: JID, total: 2 }]],
    ],
    ['_minion_event', { tag: 'muster/convert', data: { key: 'K' } }, [['vouch', 'web', 'K']]],
    ['_minion_event', { pretag: 'app', events: [{ tag: 'a', data: 1 }] }, [['event.send', { tag: 'app/a', data: 1 }]]],
  ])('%s of %j goes to %j', async (cmd, load, calls) => {
    expect(await ask(cmd, load)).toMatchObject({ calls, warnings: [] });
  });

  test('an event that is refused does not take its batch with it', async () => {
    const send = ({ tag }) => (tag === 'a' ? failing('INVALID_VALUE')() : null);
    const { answer, calls } = await ask(
      '_minion_event',
      { events: [{ tag: 'a' }, { tag: 'b' }] },
      { 'event.send': send },
    );
    expect([answer, calls.map(([, { tag }]) => tag)]).toEqual([false, ['a', 'b']]);
  });
});

describe('the mine', () => {
  const guarded = { __saltmine_acl__: 1, __data__: 2, allow_tgt: 'db*' };
  const entries = [
    { name: 'a', value: 1, allow_tgt_type: 'glob' },
    { name: 'b', value: 2, allow_tgt: 'db*', allow_tgt_type: 'glob' },
  ];

  test.each([
    ['_mine', { data: { a: 1, b: guarded } }, ['mine.set', { entries, clear: false }]],
    ['_mine_delete', { fun: 'a' }, ['mine.delete', { name: 'a' }]],
    ['_mine_flush', {}, ['mine.set', { entries: [], clear: true }]],
  ])('%s of %j', async (cmd, load, call) => {
    expect(await ask(cmd, load)).toEqual({ answer: true, calls: [call], warnings: [] });
  });

  test.each([
    ['ip', { db: 1 }],
    ['ip,none', { ip: { db: 1 } }],
    [['ip'], { ip: { db: 1 } }],
  ])('_mine_get of %j gives %j', async (fun, expected) => {
    const get = ({ name }) => dict(name === 'ip' ? { db: 1 } : {});
    expect((await ask('_mine_get', { tgt: '*', fun }, { 'mine.get': get })).answer).toEqual(expected);
  });
});

describe('files and pillar', () => {
  const methods = {
    'files.stat': ({ files: [{ path }] }) =>
      path.includes('..')
        ? failing('INVALID_VALUE')()
        : [path === 'a' ? { hash: 'H', size: 3, mode: 0o640 } : undefined],
    'files.read': ({ path, offset }) => (path === 'a' ? 'abc'.slice(offset) : failing('INVALID_VALUE')()),
    'files.list': ({ prefix }) => ({ files: [`${prefix}/f`], dirs: [prefix] }),
    'pillar.compile': ({ pillarenv }) =>
      pillarenv === 'bad' ? failing('INVALID_VALUE')() : { pillar: dict({ a: { b: 1 } }) },
  };
  const hash = { hsum: 'H', hash_type: 'sha256' };

  test.each([
    ['_file_hash', { path: 'a' }, hash],
    ['_file_hash', { path: '|a' }, hash],
    ['_file_hash', { path: 'absent' }, ''],
    ['_file_hash_and_stat', { path: 'a' }, [hash, [0o100640, 0, 0, 1, 0, 0, 3, 0, 0, 0]]],
    ['_file_find', { path: '../a' }, { path: '', rel: '' }],
    ['_serve_file', { path: 'a', loc: 1 }, { data: 'bc', dest: 'a' }],
    ['_serve_file', { path: '../a', loc: 0 }, { data: '', dest: '' }],
    ['_file_find', { path: '_muster/master.pub' }, expect.objectContaining({ rel: '_muster/master.pub' })],
    ['_file_list', { prefix: '/app/' }, ['app/f']],
    ['_dir_list', { prefix: 'app' }, ['app']],
    ['_pillar', { grains: {}, pillar_override: { a: { c: 2 } } }, { a: { b: 1, c: 2 } }],
    ['_pillar', { grains: {}, pillarenv: 'bad' }, { _errors: ['The pillar could not be compiled: it failed'] }],
  ])('%s of %j', async (cmd, load, expected) => {
    expect((await ask(cmd, load, methods)).answer).toEqual(expected);
  });

  test.each([
    [{}, true],
    [{ pillarenv: 'dev' }, false],
    [{ pillarenv: 'dev', clean_cache: true }, true],
  ])('a pillar for %j is compiled for the proven id, and kept for targeting: %s', async (load, held) => {
    const { calls } = await ask('_pillar', { id: 'db', grains: { id: 'db' }, ...load }, methods);
    expect(calls).toMatchObject([
      ['grains.update', { grains: { id: 'web' } }],
      ['pillar.compile', { grains: { id: 'web' }, held }],
    ]);
  });
});
