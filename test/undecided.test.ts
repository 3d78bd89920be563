import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { startApiFleet } from './support/api.ts';
import { startFleet } from './support/fleet.ts';

const PILLAR = {
  'pillar/top.sls': 'base:\n  db: [db]\n  web: [web]\n',
  'pillar/db.sls': 'role: db\n',
  'pillar/web.sls': 'role: web\n',
  'out/.keep': '',
};
const TYPO = 'role: db\nbad: [\n';

async function outcomesOf(fleet, tgt, more = {}) {
  const { outcomes } = await fleet.client.run({ tgt, tgt_type: 'compound', calls: [{ fun: 'test.ping' }], ...more });
  return Object.fromEntries([...outcomes].map(([id, { outcome }]) => [id, outcome]));
}

const touching = (fleet) => ['cmd.run', `touch ${fleet.path('out')}/{{ grains.id }}`, 'template=jinja'];
const touched = (fleet) => readdirSync(fleet.path('out')).filter((name) => name !== '.keep');

describe.concurrent('a target on data that is not known', () => {
  test('a failed compile replaces the last good pillar at neither end', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ files: PILLAR, minions: ['db', 'web'] }, onTestFinished);
    expect(await outcomesOf(fleet, 'I@role:db')).toEqual({ db: 'returned' });
    fleet.replace('pillar/db.sls', TYPO);
    expect((await fleet.job('db', 'saltutil.refresh_pillar')).db).toMatchObject({
      outcome: 'failed',
      return: expect.stringContaining("'db' cannot be used"),
    });
    expect((await fleet.job('db', 'pillar.items')).db.return).toHaveProperty('_errors');
    expect(await outcomesOf(fleet, 'not I@role:db')).toEqual({ web: 'returned' });
    expect(await outcomesOf(fleet, 'I@role:db')).toEqual({ db: 'returned' });
    expect((await fleet.job('db', 'match.pillar', 'role:db')).db.return).toBe(true);
  });

  test('a minion whose first pillar failed is undecided everywhere, says so, and tries again', async ({
    expect,
    onTestFinished,
  }) => {
    const files = {
      ...PILLAR,
      'pillar/db.sls': TYPO,
      'salt/top.sls': "base: {'not I@role:db': [frontend]}",
      'salt/frontend.sls': 'frontend: test.nop',
      'salt/orch.sls': "ping: {salt.function: [name: test.ping, tgt: 'not I@role:db', tgt_type: compound]}",
    };
    const master = { nodegroups: { others: 'not I@role:db' } };
    const fleet = await startFleet({ files, master, minions: ['db', 'web'] }, onTestFinished);

    for (const words of [
      ['-C', 'not I@role:db'],
      ['-N', 'others'],
      ['-b', '1', '-C', 'not I@role:db'],
    ]) {
      const { code, stdout } = await fleet.run('salt', ...words, ...touching(fleet));
      expect([code, touched(fleet)]).toEqual([1, ['web']]);
      expect(stdout).toMatch(/db:\n.*the grains or pillar that the target needs are unknown/);
    }
    expect(await outcomesOf(fleet, 'db or I@role:web')).toEqual({ db: 'returned', web: 'returned' });
    expect(await outcomesOf(fleet, 'web and not I@role:db')).toEqual({ web: 'returned' });
    expect(await outcomesOf(fleet, 'I@_errors:*')).toEqual({ db: 'returned' });
    expect(await fleet.run('salt', '--preview-target', '-C', 'not I@role:db')).toMatchObject({
      code: 1,
      stdout: '- web\n',
      stderr: expect.stringContaining('db: the grains or pillar'),
    });
    expect((await fleet.run('salt-run', 'state.orchestrate', 'orch')).stdout).toContain('Failed on: db (undecided)');
    expect((await fleet.job('db', 'match.compound', 'not I@role:db')).db.outcome).toBe('failed');
    const forced = await fleet.run('salt', 'db', 'state.apply', 'force=True');
    expect([forced.code, forced.stdout]).toEqual([1, expect.stringContaining('The top file cannot be used')]);

    await fleet.run('salt', 'web', 'mine.send', 'test.ping', 'allow_tgt=not I@role:db', 'allow_tgt_type=compound');
    const mined = await fleet.job('*', 'mine.get', 'web', 'test.ping');
    expect(mined.web.return).toEqual({ web: true });
    expect(mined.db).toMatchObject({ retcode: 1, return: expect.stringContaining('pillar of db that are not known') });

    expect(fleet.minions.db.stderr).toContain('The pillar failed to compile, and will be fetched again');
    fleet.replace('pillar/db.sls', 'role: db\nschedule: {beat: {function: test.ping, seconds: 1}}');
    await expect.poll(() => fleet.events.some(({ data }) => data.schedule === 'beat')).toBe(true);
    expect(await outcomesOf(fleet, 'not I@role:db')).toEqual({ web: 'returned' });
  });

  test('a minion whose key is accepted again brings back its pillar and its mine', async ({
    expect,
    onTestFinished,
  }) => {
    const db = { mine_functions: { 'test.ping': [] }, acceptance_wait_time: 0.01 };
    const fleet = await startFleet({ files: PILLAR, minions: { db, web: {} } }, onTestFinished);
    const mine = () => fleet.runner('mine.get', '*', 'test.ping');
    await expect.poll(mine).toEqual({ db: true });
    await fleet.run('salt-key', '-y', '-d', 'db');
    await expect.poll(() => fleet.runner('manage.present')).toEqual(['db', 'web']);
    expect(await outcomesOf(fleet, 'not I@role:db')).toEqual({ web: 'returned' });
    await expect.poll(mine).toEqual({ db: true });
  });

  test('a pillar that reads the mine by a pillar target does not wait for itself', async ({
    expect,
    onTestFinished,
  }) => {
    const peers = "role: db\npeers: {{ salt['mine.get']('not I@role:web', 'test.ping', 'compound') | list | json }}";
    const minions = { db: { mine_functions: { 'test.ping': [] } } };
    const fleet = await startFleet({ files: { ...PILLAR, 'pillar/db.sls': peers }, minions }, onTestFinished);
    await expect.poll(() => fleet.runner('mine.get', '*', 'test.ping')).toEqual({ db: true });
    await fleet.minions.db.stop();
    await fleet.startMinion('db');
    expect((await fleet.job('db', 'pillar.raw')).db.return).toEqual({ role: 'db', peers: ['db'] });
  });

  test('a held job is matched again when its minion comes', async ({ expect, onTestFinished }) => {
    const minions = { changes: { grains: { role: 'web' } } };
    const fleet = await startFleet({ files: PILLAR, minions }, onTestFinished);
    await fleet.minions.changes.stop();
    for (const id of ['db', 'web']) {
      const pki = fleet.path(id, 'etc/salt/pki/minion');
      fleet.configureMinion(id);
      await fleet.run('salt-key', '--gen-keys=minion', `--gen-keys-dir=${pki}`);
      fleet.write(`master/etc/salt/pki/master/minions/${id}`, readFileSync(`${pki}/minion.pub`));
    }
    await fleet.master.stop();
    await fleet.startMaster();
    expect(await outcomesOf(fleet, 'not G@role:db')).toEqual({
      changes: 'not_connected',
      db: 'undecided',
      web: 'undecided',
    });
    const hold = async (target) => {
      const { stdout } = await fleet.run('salt', '--async', '--deliver-within', '1h', '-C', target, ...touching(fleet));
      return /\d{20}/.exec(stdout)[0];
    };
    const [byGrain, byPillar] = [await hold('not G@role:db'), await hold('not I@role:db and not changes')];
    const roles = { changes: 'db', db: 'db', web: 'web' };
    await Promise.all(Object.entries(roles).map(([id, role]) => fleet.startMinion(id, { grains: { role } })));
    await expect
      .poll(() => fleet.runner('jobs.outcomes', byGrain))
      .toEqual({ changes: 'not_matched', db: 'not_matched', web: 'returned' });
    await expect.poll(() => fleet.runner('jobs.outcomes', byPillar)).toEqual({ db: 'not_matched', web: 'returned' });
    expect(touched(fleet)).toEqual(['web']);
  });

  test('a minion refuses a job that its own data contradicts, in a batch too', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet(
      { files: PILLAR, minions: ['db'], master: { nodegroups: { others: 'not I|@role|db' } } },
      onTestFinished,
    );
    expect(await outcomesOf(fleet, 'I@role:db')).toEqual({ db: 'returned' });
    fleet.replace('pillar/db.sls', 'role: web');
    // This changes the master's copy, but not the pillar that the minion holds.
    await fleet.job('db', 'pillar.items');
    for (const words of [
      ['-N', 'others'],
      ['-b', '1', '-N', 'others'],
      ['--subset', '1', '--delimiter=/', '-I', 'role/web'],
    ]) {
      const { code, stdout } = await fleet.run('salt', ...words, ...touching(fleet));
      expect([code, stdout]).toEqual([1, expect.stringContaining('its own grains or pillar contradict the target')]);
    }
    expect(touched(fleet)).toEqual([]);
    await fleet.job('db', 'saltutil.refresh_pillar');
    expect(await outcomesOf(fleet, 'N@others')).toEqual({ db: 'returned' });
  });

  test('an access list reaches only where it is known to, also when a job is delivered', async ({
    expect,
    onTestFinished,
  }) => {
    const users = {
      ops: [{ 'not I@role:db': ['test.ping', { 'state.apply': { kwargs: { pillar: '.*blue.*' } } }] }],
      all: ['.*'],
    };
    const files = { ...PILLAR, 'pillar/db.sls': TYPO };
    const fleet = await startApiFleet({ users, files, minions: ['db', 'web'] }, onTestFinished);
    const [ops, all] = [await fleet.login('ops'), await fleet.login('all')];
    const ask = (token, body) => fleet.request('/', { token, body: { client: 'local', fun: 'test.ping', ...body } });
    expect((await ask(ops, { tgt: 'db' })).status).toBe(401);
    expect((await ask(ops, { tgt: 'role:web', tgt_type: 'pillar' })).body.return).toEqual([{ web: true }]);
    expect((await ask(all, { tgt: 'role:web', tgt_type: 'pillar' })).body.return).toEqual([{ db: false, web: true }]);
    expect((await fleet.request('/muster/target?tgt=role:web&tgt_type=pillar', { token: all })).body).toMatchObject({
      minions: ['web'],
      undecided: ['db'],
    });

    await fleet.minions.web.stop();
    const held = {
      client: 'local_async',
      tgt: 'web',
      fun: 'state.apply',
      kwarg: { pillar: { side: 'blue' } },
      deliver_within: 3600,
    };
    const [{ jid }] = (await ask(ops, held)).body.return;
    // The argument that the rule asks for is masked, and the job is still its starter's to see.
    expect((await fleet.request(`/muster/jobs/${jid}`, { token: ops })).body.outcomes).toEqual([
      { id: 'web', outcome: 'held' },
    ]);
    fleet.replace('pillar/web.sls', 'role: db');
    await fleet.startMinion('web');
    await expect.poll(() => fleet.runner('jobs.outcomes', jid)).toEqual({ web: 'not_matched' });
  });

  test('a custom grain that fails leaves unknown what it would have said, until a sync mends it', async ({
    expect,
    onTestFinished,
  }) => {
    const source = (body) => `def helper(text):\n    return text\n\ndef role():\n    ${body}\n`;
    const files = {
      'salt/_grains/role.py': source('raise OSError("no inventory")'),
      'salt/_grains/cloud.py': 'def __virtual__():\n    return False\n',
      'salt/top.sls': "base: {'*': [common], 'not G@role:db': [frontend]}",
      'salt/common.sls': 'common: test.nop',
    };
    const fleet = await startFleet({ files, minions: ['db'] }, onTestFinished);
    fleet.write('salt/frontend.sls', `${fleet.path('frontend')}: file.touch`);
    expect((await fleet.job('db', 'state.apply')).db.return).toEqual([
      expect.stringContaining('_grains/role.py failed'),
    ]);
    expect(await outcomesOf(fleet, 'not G@role:db')).toEqual({ db: 'undecided' });
    expect(await outcomesOf(fleet, 'G@kernel:Linux')).toEqual({ db: 'returned' });
    fleet.write('salt/_grains/role.py', source('return {"role": "db"}'));
    expect((await fleet.job('db', 'state.apply')).db.outcome).toBe('returned');
    expect((await fleet.job('db', 'grains.items')).db.return).not.toHaveProperty('_errors');
    expect(existsSync(fleet.path('frontend'))).toBe(false);
  });

  test.for([
    ['has nothing before it', {}, { _errors: [expect.stringContaining("'not I@role:db' depends on the pillar")] }],
    [
      'follows a source that failed',
      { ext_pillar_first: true, ext_pillar: [{ cmd_json: 'false' }] },
      { _errors: expect.any(Array) },
    ],
    [
      'follows a source that worked',
      { ext_pillar_first: true, ext_pillar: [{ cmd_yaml: 'echo role: db' }] },
      { role: 'db', own: 1 },
    ],
  ])(
    "the pillar's top file gives no file by a guess when it %s",
    async ([, master, pillar], { expect, onTestFinished }) => {
      const files = {
        'pillar/top.sls': "base: {'not I@role:db': [others], 'I@role:db': [own]}",
        'pillar/others.sls': 'others: 1',
        'pillar/own.sls': 'own: 1',
      };
      const fleet = await startFleet({ files, master }, onTestFinished);
      expect(await fleet.runner('pillar.show_pillar', 'db')).toEqual(pillar);
    },
  );
});
