import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { startFleet, until } from './support/fleet.ts';

async function orchestrate(fleet, sls, ...words) {
  fleet.write('salt/orch.sls', sls);
  const { code, stdout } = await fleet.run('salt-run', '--out=json', 'state.orchestrate', 'orch', ...words);
  const [results] = Object.values(JSON.parse(stdout).data);
  return { code, ...Object.fromEntries(Object.values(results).map((state) => [state.__id__, state])) };
}

describe.concurrent('orchestration', () => {
  test('a rolling deploy stops at the first bad batch, unless that many may fail', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({ minions: ['a', 'b', 'c', 'd'], files: { 'out/.keep': '' } }, onTestFinished);
    fleet.write(
      'salt/app.sls',
      `{% if grains.id == 'b' %}\nbad: test.fail_without_changes\n{% endif %}\n${fleet.path('out')}/{{ grains.id }}: file.touch`,
    );
    const deploy = (more) =>
      `deploy: {salt.state: [tgt: '*', sls: app, batch: 50%, ${more}]}\nafter: {salt.function: [name: test.ping, tgt: a, require: [deploy]]}`;
    const touched = () => readdirSync(fleet.path('out')).join(' ');

    const preview = await orchestrate(fleet, deploy('allow_fail: 1'), 'test=True');
    expect([preview.deploy.result, Object.keys(preview.deploy.changes.ret).length, touched()]).toEqual([
      null,
      4,
      '.keep',
    ]);
    const stopped = await orchestrate(fleet, deploy(''));
    expect(stopped).toMatchObject({
      code: 1,
      deploy: { result: false, comment: 'Failed on: b. Not started on: c, d' },
      after: { result: false },
    });
    expect(touched()).toBe('.keep a b');
    expect(await orchestrate(fleet, deploy('allow_fail: 1'))).toMatchObject({
      code: 0,
      after: { changes: { ret: { a: true } } },
    });
    expect(touched()).toBe('.keep a b c d');

    await fleet.minions.d.stop();
    expect((await orchestrate(fleet, deploy('fail_minions: b'))).deploy).toMatchObject({
      result: false,
      comment: 'Failed on: d (not_connected)',
    });
  });

  test("a function that returns False, or that its fail_function rejects, fails its stage under the master's id", async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({ master: { id: 'hq' }, minions: ['a'] }, onTestFinished);
    const results = await orchestrate(
      fleet,
      `check: {salt.function: [name: test.false, tgt: a]}
after: {salt.function: [name: test.ping, tgt: a, require: [check]]}
rejected: {salt.function: [name: test.echo, arg: nothing, tgt: a, fail_function: grains.get]}
accepted: {salt.function: [name: test.echo, arg: kernel, tgt: a, fail_function: grains.get]}`,
    );
    expect(results).toMatchObject({
      check: { result: false, changes: { ret: { a: false } } },
      after: { result: false },
      rejected: { result: false },
      accepted: { result: true },
    });
    expect(Object.keys(await fleet.runner('state.orchestrate_show_sls', 'orch'))).toEqual(['hq']);
  });

  test('runner, wheel and wait_for_event stages, with an event that comes before the wait', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({ minions: ['a', 'b'] }, onTestFinished);
    const results = await orchestrate(
      fleet,
      `signal: {salt.function: [name: event.send, tgt: {{ salt.saltutil.runner('manage.present') }}, tgt_type: list, arg: [ready]]}
wait: {salt.wait_for_event: [name: rea*, id_list: [a, b], timeout: 60]}
who: {salt.runner: [name: manage.present]}
in vain: {salt.wait_for_event: [name: ready, id_list: [a], timeout: 0.1]}
remove: {salt.wheel: [name: key.delete, match: b]}`,
    );
    expect(results).toMatchObject({
      wait: { result: true },
      who: { changes: { return: ['a', 'b'] } },
      'in vain': { result: false },
      remove: { result: true },
    });
    expect((await fleet.client.listKeys()).map(({ id }) => id)).toEqual(['a']);
  });

  test('the mine honours allow_tgt, also in pillar, outlives the master, and forgets a deleted key', async ({
    expect,
    onTestFinished,
  }) => {
    const files = {
      'pillar/top.sls': "base: {'*': [p]}",
      'pillar/p.sls': "tier: gold\nseen: {{ salt['mine.get']('*', 'word') | json }}",
    };
    const mine_functions = { word: [{ mine_function: 'test.echo' }, 'for lb', { allow_tgt: 'lb*' }], 'test.ping': [] };
    const fleet = await startFleet({ files, minions: { web: { mine_functions }, lb: {}, other: {} } }, onTestFinished);
    await until('the mine is filled', async () => (await fleet.runner('mine.get', '*', 'word')).web);
    await fleet.master.stop('SIGKILL');
    await fleet.startMaster();
    await until('everyone is back', async () =>
      Object.values(await fleet.job('*', 'test.ping')).every(({ outcome }) => outcome === 'returned'),
    );
    expect(await fleet.job('*', 'mine.get', '*', 'word')).toMatchObject({
      lb: { return: { web: 'for lb' } },
      other: { return: expect.toSatisfy((values) => !values.web) },
    });
    expect(
      Object.entries(await fleet.job('*', 'pillar.items'))
        .map(([id, each]) => [id, each.return.seen])
        .sort(),
    ).toEqual([
      ['lb', { web: 'for lb' }],
      ['other', {}],
      ['web', {}],
    ]);
    const byPillar = async (pattern) =>
      (await fleet.job('other', 'mine.get', pattern, 'test.ping', 'pillar')).other.return;
    expect([await byPillar('tier:gold'), await byPillar('tier:g*')]).toEqual([{ web: true }, {}]);
    await fleet.run('salt-key', '-y', '-d', 'web');
    expect(await fleet.runner('mine.get', '*', 'test.ping')).toEqual({});
  });
});

describe.concurrent('jobs for absent minions', () => {
  test('a held job outlives the master, runs once when the minion is back, and never runs after it expires', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({ minions: ['a', 'b'] }, onTestFinished);
    await fleet.minions.b.stop();
    const send = async (name, ...flags) => {
      const { code, stdout } = await fleet.run(
        'salt',
        '--show-jid',
        ...flags,
        '*',
        'cmd.run',
        `echo x >>${fleet.path(name)}`,
      );
      return { code, stdout, jid: /jid: (\d+)/.exec(stdout)[1] };
    };
    const held = await send('held', '--deliver-within', '2h');
    expect(held).toMatchObject({ code: 1, stdout: expect.stringContaining('[Held until it connects]') });
    const [brief, plain] = [await send('brief', '--deliver-within', '2s'), await send('plain')];
    await fleet.master.stop('SIGKILL');
    await fleet.startMaster();
    const outcomeOf = async ({ jid }) => (await fleet.runner('jobs.outcomes', jid)).b;
    await until('the brief one expires', async () => (await outcomeOf(brief)) === 'expired');
    expect([await outcomeOf(held), await outcomeOf(plain)]).toEqual(['held', 'not_connected']);

    await fleet.startMinion('b');
    await until('the held one returns', async () => (await outcomeOf(held)) === 'returned');
    await fleet.minions.b.stop();
    await fleet.startMinion('b');
    await fleet.job('b', 'cmd.run', 'true');
    expect(['held', 'brief', 'plain'].map((name) => readFileSync(fleet.path(name), 'utf8'))).toEqual([
      'x\nx\n',
      'x\n',
      'x\n',
    ]);
  });

  test('a held job is not given to another machine that takes the id', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    await fleet.minions.a.stop();
    const { jid } = await fleet.client.publish({
      tgt: 'a',
      calls: [{ fun: 'file.touch', arg: [fleet.path('ran')] }],
      deliverWithin: 3600,
    });
    await fleet.run('salt-key', '-y', '-d', 'a');
    await fleet.startMinion('other', { id: 'a' });
    await fleet.job('a', 'cmd.run', 'true');
    expect([await fleet.runner('jobs.outcomes', jid), existsSync(fleet.path('ran'))]).toEqual([
      { a: 'not_delivered' },
      false,
    ]);
    expect((await fleet.run('salt', '--deliver-within', 'soon', 'a', 'test.ping')).code).toBe(64);
  });
});
