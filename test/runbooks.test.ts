import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Fleet, until } from './support/fleet.ts';

const fleet = new Fleet();
const kwargs = (given) => ({ ...given, __kwarg__: true });

beforeAll(async () => {
  fleet.write('pillar/top.sls', "base:\n  '*': [all]\n  'role:{{ grains.get(\"role\") }}': [all, match: grain]");
  fleet.write('pillar/all.sls', 'password: hunter-two');
  fleet.write(
    'salt/both.sls',
    `both: {salt.parallel_runners: [runners: {one: [name: test.arg, kwarg: {n: 1}], no.such: }]}`,
  );
  await fleet.configure({ runner_queue: { queue: 'calls' } });
  await fleet.startMaster();
  const settings = (role) => ({ grains: { role }, mine_functions: { 'test.ping': [] } });
  await Promise.all([fleet.startMinion('web', settings('front')), fleet.startMinion('db', settings('back'))]);
});
afterAll(() => fleet.close());

test('a queue keeps its order over many pages, and holds each item once', async () => {
  const items = Array.from({ length: 3000 }, (_, index) => `"it's\0 ${index} ${'x'.repeat(30)}`);
  expect(await fleet.runner('queue.insert', 'todo', items)).toBe(true);
  expect(await fleet.runner('queue.insert', 'todo', [items[5], 'last'])).toContain('already exists');
  await fleet.runner('queue.delete', 'todo', items.slice(1, 2000));
  expect(await fleet.runner('queue.pop', 'todo', 2)).toEqual([items[0], items[2000]]);
  expect(await fleet.runner('queue.list_length', 'todo')).toBe(1000);
  const rest = [...items.slice(2001), 'last'];
  expect((await fleet.runner('queue.process_queue', 'todo', 'all')).items).toEqual(rest);
  await fleet.catchUp();
  expect(fleet.tagged('salt/queue/todo/process')).toMatchObject([{ items: rest, queue: 'todo' }]);
  expect(await fleet.runner('queue.list_items', 'todo')).toEqual([]);
});

test('queued runners all run, and one that fails is named', async () => {
  await fleet.runner('queue.insert_runner', 'no.such');
  await fleet.runner('queue.insert_runner', 'cache.store', ['deploys/shop', 'release', { number: 7 }]);
  expect(await fleet.runner('queue.process_runner', 'all')).toEqual([expect.stringContaining('no.such failed')]);
  expect(await fleet.runner('cache.fetch', 'deploys/shop', 'release')).toEqual({ number: 7 });
  expect(await fleet.runner('cache.list', 'deploys')).toEqual(['shop']);
  expect(await fleet.runner('cache.flush', 'deploys')).toBe(true);
  expect(await fleet.runner('cache.fetch', 'deploys/shop', 'release')).toEqual({});
  expect(await fleet.runner('cache.list', 'minions')).toContain("Salt's own");
});

test("a survey pools equal results, and keeps a secret one out of the runner's event", async () => {
  expect(await fleet.runner('survey.hash', '*', 'pillar.get', 'password')).toEqual([
    { pool: ['db', 'web'], result: 'hunter-two' },
  ]);
  const { stdout } = await fleet.run('salt-run', 'survey.diff', '*', 'grains.get', 'role', 'survey_sort=up');
  expect(stdout).toContain('--- db\n+++ web\n@@ -1 +1 @@\n-back\n+front');
  await fleet.catchUp();
  expect(JSON.stringify(fleet.events)).not.toContain('hunter-two');
});

test("pillar.show_top renders the top file with the minion's grains", async () => {
  expect(await fleet.runner('pillar.show_top', 'db')).toEqual({
    base: { '*': ['all'], 'role:back': [{ match: 'grain' }, 'all'] },
  });
});

test('cleared data leaves targets undecided until the minion sends it again', async () => {
  const isBack = async () =>
    (await fleet.client.runner({ fun: 'match.compound_matches', arg: ['not G@role:front', 'db'] })).result;
  await until('the mine is filled', async () => (await fleet.runner('cache.mine', 'db')).db['test.ping']);
  expect(await fleet.runner('cache.clear_all', 'db')).toBe(true);
  for (const part of ['grains', 'pillar', 'mine'])
    expect(await fleet.runner(`cache.${part}`, 'db')).toEqual({ db: {} });
  expect(await isBack()).toMatchObject({
    retcode: 1,
    return: new Map([
      ['res', false],
      ['comment', expect.stringContaining('are unknown')],
    ]),
  });
  await fleet.job('db', 'saltutil.refresh_pillar');
  expect(await isBack()).toMatchObject({ retcode: 0, return: new Map([['res', 'db']]) });
  expect(await fleet.runner('match.compound_matches', ['nobody', 'or', 'db'], 'db')).toEqual({ res: 'db' });
});

test('salt.parallel_runners fails if one of its runners does', async () => {
  const [state] = Object.values(Object.values((await fleet.runner('state.orchestrate', 'both')).data)[0]);
  expect(state).toMatchObject({ result: false, changes: { ret: { one: { kwargs: { n: 1 } } } } });
  expect(state.comment).toContain('no.such');
});

test('saltutil.cmd gives each return with its job', async () => {
  expect(await fleet.runner('salt.cmd', 'saltutil.cmd', 'w*', 'test.echo', ['hi'])).toEqual({
    web: { ret: 'hi', retcode: 0, jid: expect.stringMatching(/^\d{20}$/) },
  });
});

test('the runner http.query sends its body, and keeps it out of events', async () => {
  const server = createServer((request, response) => request.pipe(response.writeHead(201)));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const given = kwargs({ method: 'POST', data: 'payload', status: true });
  const answer = await fleet.runner('http.query', `http://127.0.0.1:${server.address().port}/`, given);
  expect(answer).toEqual({ body: 'payload', status: 201 });
  await fleet.catchUp();
  const started = fleet.events.find(({ data }) => data.fun === 'runner.http.query');
  expect(JSON.stringify(started.data.fun_args)).not.toContain('payload');
});
