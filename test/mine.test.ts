import { generateKeyPairSync } from 'node:crypto';
import { utimesSync } from 'node:fs';
import { pack } from '@muster/salt-link';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Fleet, plain, startFleet } from './support/fleet.ts';
import { rawMinion } from './support/raw-minion.ts';

const RUNAWAY = { tgt: 'motto:^(a+)+$', tgt_type: 'grain_pcre' };
const MOTTO = `${'a'.repeat(200_000)}!`;

/** A minion that is driven by hand, and has said what its grains are. */
async function signIn(fleet, id, grains = {}) {
  const minion = await rawMinion(fleet, id, { role: 'daemon' });
  await minion.call('session.ready', { grains, address: '', jobs: [] });
  return {
    ...minion,
    publish: (entry) => minion.call('mine.set', { entries: [entry], clear: false }),
    get: (name, target = { tgt: '*', tgt_type: 'glob' }) =>
      minion.call('mine.get', { name, ...target }).then(plain, ({ code, message }) => `${code}: ${message}`),
  };
}

describe('targets from minions', () => {
  const closers = [];
  let fleet: Fleet;
  beforeAll(async () => {
    fleet = await startFleet({}, (close) => closers.push(close));
  });
  afterAll(() => Promise.all(closers.map((close) => close())));
  const join = async (id, grains) => {
    const minion = await signIn(fleet, id, grains);
    closers.push(minion.close);
    return minion;
  };

  test.concurrent.for([
    ['regex', RUNAWAY],
    ['glob', { tgt: `motto:*${'a'.repeat(100_000)}b`, tgt_type: 'grain' }],
  ])('a slow %s is refused, and the entries of its minion stay', async ([name, target], { expect }) => {
    const [owner, reader] = [await join(`${name}-owner`, { motto: MOTTO }), await join(`${name}-reader`)];
    await owner.publish({ name, value: 1, allow_tgt: `${name}-r* or G@no:such`, allow_tgt_type: 'compound' });
    expect(await owner.get(name, target)).toContain('TARGET_TOO_SLOW');
    expect(await reader.get(name)).toEqual({ [`${name}-owner`]: 1 });
  });

  test.concurrent('an allow_tgt that is too slow for one reader fails that read, and no other', async ({ expect }) => {
    const [owner, slow, quick] = await Promise.all([
      join('owner'),
      join('slow', { motto: MOTTO }),
      join('quick', { motto: 'aaa' }),
    ]);
    await owner.publish({ name: 'key', value: 1, allow_tgt: RUNAWAY.tgt, allow_tgt_type: RUNAWAY.tgt_type });
    await quick.publish({ name: 'key', value: 2 });
    const refusal =
      "TARGET_TOO_SLOW: The allow_tgt of owner's key in the mine is too slow to tell whether slow may read it";
    expect(await Promise.all([slow.get('key'), slow.get('key')])).toEqual([refusal, refusal]);
    expect(await slow.get('key', { tgt: 'not owner', tgt_type: 'compound' })).toEqual({ quick: 2 });
    expect(await quick.get('key')).toEqual({ owner: 1, quick: 2 });
  });

  test.concurrent('a first pillar is compiled without the entries that only a pillar could allow', async ({
    expect,
  }) => {
    fleet.write('pillar/top.sls', 'base: {new: [peers]}');
    fleet.write('pillar/peers.sls', "role: lb\npeers: {{ salt['mine.get']('*', 'address') | json }}");
    const [web, fresh] = [await join('web'), await join('new')];
    await web.publish({ name: 'address', value: 1, allow_tgt: 'role:lb', allow_tgt_type: 'pillar' });
    expect(await fresh.get('address')).toContain('UNDECIDED');
    const compile = async () => plain(await fresh.call('pillar.compile', { grains: {}, held: true })).pillar.peers;
    expect([await compile(), await compile()]).toEqual([{}, { web: 1 }]);
  });
});

test("muster import takes the mine from either of Salt's layouts, once, and names what it cannot take", async () => {
  const fleet = new Fleet();
  onTestFinished(() => fleet.close());
  await fleet.configure({ max_event_size: 10_000 });
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  fleet.write('pki/master.pem', privateKey.export({ type: 'pkcs1', format: 'pem' }));
  for (const file of ['minions/old', 'minions/both', 'minions/broken', 'minions_pre/pending'])
    fleet.write(`pki/${file}`, publicKey.export({ type: 'spki', format: 'pem' }));
  const restricted = { __data__: 'for lb', __saltmine_acl__: 1, allow_tgt: 'lb*' };
  fleet.write('cache/minions/old/mine.p', pack({ n: restricted }));
  fleet.write('cache/minions/both/mine.p', pack({ n: 'stale' }));
  utimesSync(fleet.path('cache/minions/both/mine.p'), 0, 0);
  fleet.write('cache/mine/both.p', pack({ n: 'open', large: 'x'.repeat(20_000) }));
  fleet.write('cache/mine/broken.p', pack({ n: 'cut short' }).subarray(0, -1));
  fleet.write('cache/mine/pending.p', pack({ n: 'not accepted' }));
  const runImport = () => fleet.run('muster', 'import', fleet.path('pki'), '--cache', fleet.path('cache'));
  const { stdout, stderr } = await runImport();
  expect(stdout).toContain('2 entries of 2 minions');
  expect(stderr.trim().split('\n').sort()).toEqual([
    expect.stringContaining('broken.p cannot be read'),
    expect.stringMatching(/large in .*both.p is over max_event_size/),
  ]);
  expect((await runImport()).stdout).toContain('0 entries of 0 minions. Left those of 1');

  await fleet.startMaster();
  const [lb, other] = [await signIn(fleet, 'lb1'), await signIn(fleet, 'other')];
  onTestFinished(() => [lb, other].forEach(({ close }) => void close()));
  expect([await lb.get('n'), await other.get('n')]).toEqual([{ both: 'open', old: 'for lb' }, { both: 'open' }]);
});
