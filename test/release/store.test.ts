import { dict } from '@muster/values';
import { expect, onTestFinished, test } from 'vitest';
import { heldJob, IMPATIENT } from '../support/held-job.ts';
import { hasPostgres, Postgres } from '../support/postgres.ts';
import { onlyReturn, startMixed } from './support.ts';

async function newPostgresStore() {
  const postgres = new Postgres();
  onTestFinished(() => postgres.close());
  return { store: (await (await postgres.create()).newDatabase()).url };
}

/** What a user can read of the store without any minion's help. */
async function contentsOf(fleet, jids) {
  const ofEachJob = (fun) => Promise.all(jids.map((jid) => fleet.runner(fun, jid)));
  return {
    keys: JSON.parse((await fleet.run('salt-key', '--finger-all', '--out=json')).stdout),
    grains: await fleet.runner('cache.grains', '*'),
    pillar: await fleet.runner('cache.pillar', '*'),
    mine: await fleet.runner('mine.get', '*', 'test.echo'),
    history: await fleet.runner('manage.history', 'b'),
    jobs: await ofEachJob('jobs.list_job'),
    returns: await ofEachJob('jobs.lookup_jid'),
    outcomes: await ofEachJob('jobs.outcomes'),
  };
}

test.for([
  ['SQLite', 'SIGTERM'],
  ['SQLite', 'SIGKILL'],
  ['PostgreSQL', 'SIGTERM'],
])(
  'the new master opens the whole store in %s of a released one that ended by %s',
  async ([kind, signal], { skip }) => {
    skip(kind === 'PostgreSQL' && !hasPostgres, 'PostgreSQL is not installed');
    const store = kind === 'PostgreSQL' ? await newPostgresStore() : {};
    const fleet = await startMixed({ master: 'released', minion: 'released' }, onTestFinished, {
      master: { ...IMPATIENT, timeout: 30, ...store },
      files: { 'pillar/top.sls': "base: {'*': [site]}", 'pillar/site.sls': 'owner: {{ grains.id }}' },
    });
    await Promise.all(['a', 'b', 'c'].map((id) => fleet.startMinion(id, { grains: { role: `role of ${id}` } })));
    await fleet.job('*', 'mine.send', 'test.echo', 'mined');
    await fleet.minions.c.stop();
    await fleet.run('salt-key', '-y', '--include-accepted', '-r', 'c');

    const ran = async (tgt, fun, ...arg) => (await fleet.client.run({ tgt, calls: [{ fun, arg }] })).jid;
    const large = 'x'.repeat(1_200_000);
    const jids = [await ran('*', 'test.ping'), await ran('*', 'cmd.run', 'echo no; exit 3')];
    jids.push(await ran('a', 'test.echo', large));
    await fleet.minions.b.stop();
    await expect.poll(() => fleet.runner('manage.present')).toEqual(['a']);
    jids.push(await ran('*', 'grains.get', 'role'));
    const open = await heldJob(fleet, expect);
    jids.push(open.jid);

    const before = await contentsOf(fleet, jids);
    expect(before).toMatchObject({
      keys: { minions: { a: expect.any(String), b: expect.any(String) }, minions_rejected: { c: expect.any(String) } },
      grains: { b: { role: 'role of b' } },
      pillar: { b: { owner: 'b' } },
      mine: { a: 'mined', b: 'mined' },
      history: { b: [{ change: 'new' }, { change: 'lost' }] },
      returns: [{ a: true, b: true }, { a: 'no', b: 'no' }, { a: large }, { a: 'role of a' }, {}],
      outcomes: [{}, { a: 'failed' }, {}, { a: 'returned', b: 'not_connected' }, { a: 'running' }],
    });
    await fleet.catchUp();
    const events = [...fleet.events];
    await fleet.master.stop(signal);

    await fleet.startNewMaster();
    await expect.poll(async () => (await fleet.job('a', 'test.ping')).a.return).toBe(true);
    expect(await contentsOf(fleet, jids)).toEqual(before);
    await fleet.catchUp();
    expect(fleet.events.slice(0, events.length)).toEqual(events);
    for await (const { cursor } of fleet.client.events({ since: events.at(-2).cursor })) {
      expect(cursor).toBe(events.at(-1).cursor);
      break;
    }
    expect(fleet.tagged('muster/presence/a/lost')).toEqual([]);

    open.release();
    expect(await onlyReturn(fleet, expect, open)).toBe('done');
    await fleet.startMinion('b');
    const { jid, outcomes } = await fleet.client.run({
      tgt: 'role:role of b',
      tgt_type: 'grain',
      calls: [{ fun: 'test.ping' }],
    });
    expect([[...outcomes.keys()], outcomes.get('b').outcome, jid > open.jid]).toEqual([['b'], 'returned', true]);
    expect(await fleet.runner('audit.list', dict({ __kwarg__: true, jid }))).toMatchObject([
      { kind: 'job', minions: ['b'] },
    ]);
  },
);
