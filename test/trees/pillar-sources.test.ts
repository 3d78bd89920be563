import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';

const fleet = new Fleet();
const pillarOf = (id: string, grains = {}) => fleet.runner('pillar.show_pillar', id, { ...grains, __kwarg__: true });
const failure = (text: string) => ({ _errors: expect.arrayContaining([expect.stringContaining(text)]) });

const FILES = {
  'pillar/top.sls': "base: {'*': [base]}",
  'pillar/base.sls': 'team: shop\ndraft: 1',
  'tree/hosts/web1/certs/site.pem': 'PEM\n',
  'tree/hosts/web1/motd': '#!jinja\nI am {{ grains.id }} of {{ pillar.team }}\n',
  'tree/hosts/web1/script': '#!/bin/sh\n{{ raw }}\n',
  'tree/nodegroups/front/certs/site.pem': 'OLD\n',
  'tree/nodegroups/front/certs/ca.txt': 'CA\n',
  'stack/stack.cfg': '# A comment\r\ncommon.yml\r\nroles/{{ __grains__.role }}.yml\r\nminions/{{ minion_id }}.yml\r\n',
  'stack/common.yml': 'app: {ports: [22], users: [root, old], keep: 1, drop: 1}',
  'stack/roles/web.yml': `app:
  ports: [{__: merge-first}, 80]
  users: [{__: remove}, old]
  seen: {{ __stack__['traverse'](stack, 'app:keep') }} {{ __salt__['grains.get']('role') }}`,
  'stack/minions/web1.yml': 'app: {__: remove, drop: }',
  'stack/minions/db1.yml': 'password: only-for-db1',
  'salt/_pillar/inventory.py': `def ext_pillar(minion_id, pillar, site):
    if minion_id == "broken":
        raise OSError("the inventory is down")
    del pillar["draft"]
    return {"site": f"{minion_id}.{site}"}`,
  'salt/_pillar/racks.js': `import { definePillar } from 'muster/module';
export default definePillar({ name: 'racks', ext_pillar: ({ pillar, args }) => ({ rack: [pillar.get('site'), ...args] }) });`,
  'salt/_sdb/notes.py': `import os
__func_alias__ = {"set_": "set"}
def get(key, service=None, profile=None):
    path = os.path.join(profile["folder"], key)
    return open(path).read() if os.path.exists(path) else None
def set_(key, value, profile=None):
    return open(os.path.join(profile["folder"], key), "w").write(value) > 0`,
  'salt/_sdb/echo.js': `import { defineSdb } from 'muster/module';
export default defineSdb({ name: 'echo', get: (key, profile) => [profile.get('word'), key, process.pid] });`,
  'notes/host': 'pg.example',
};
const profiles = () => ({
  notes: { driver: 'notes', folder: fleet.path('notes') },
  js: { driver: 'echo', word: 'hi' },
});

beforeAll(async () => {
  for (const [name, text] of Object.entries(FILES)) fleet.write(name, text);
  writeFileSync(fleet.path('tree/hosts/web1/blob'), Buffer.from([255, 10]));
  await fleet.configure({
    ...profiles(),
    nodegroups: { front: 'web*', shop: 'I@team:shop', none: 'L@nobody' },
    exclude_ext_pillar: ['consul'],
    ext_pillar: [
      { file_tree: { root_dir: fleet.path('tree'), keep_newline: ['certs/*.pem'], template: true } },
      { stack: fleet.path('stack/stack.cfg') },
      { consul: 'left out' },
      { nodegroups: null },
      { inventory: { site: 'ams' } },
      { racks: ['r1', 2] },
    ],
  });
  await fleet.startMaster();
});
afterAll(() => fleet.close());

describe('ext_pillar', () => {
  test('fails until its custom sources are synced, and then merges all in order', async () => {
    expect(await pillarOf('web1')).toMatchObject(failure('saltutil.sync_pillar'));
    expect((await fleet.runner('saltutil.sync_all')).pillar).toEqual(['pillar.inventory', 'pillar.racks']);
    const { blob, ...pillar } = await pillarOf('web1', { role: 'web' });
    expect(pillar).toEqual({
      team: 'shop',
      certs: { 'site.pem': 'PEM\n', 'ca.txt': 'CA' },
      motd: expect.stringContaining('I am web1 of shop'),
      script: '#!/bin/sh\n{{ raw }}',
      app: { ports: [80, 22], users: ['root'], keep: 1, seen: '1 web' },
      nodegroups: ['front', 'shop'],
      site: 'web1.ams',
      rack: ['web1.ams', 'r1', 2],
    });
    const { result } = await fleet.client.runner({ fun: 'pillar.show_pillar', arg: ['web1'] });
    expect([...result.return.get('blob')]).toEqual([255, 10]);
  });

  test.for([
    ['web1', { role: '../minions/db1' }],
    ['web1', { role: 'web\nminions/db1' }],
    ['web1', { role: 'x.yml\n- minions/db1' }],
    ['db?', {}],
    ['*', {}],
    ['../hosts/web1', {}],
  ])("fails for %s with %j, and gives nothing of another minion's", async ([id, grains]) => {
    const pillar = await pillarOf(id, grains);
    expect(pillar._errors).toHaveLength(1);
    expect(pillar).not.toHaveProperty('password');
  });

  test('fails with a source that does', async () => {
    expect(await pillarOf('broken')).toMatchObject(failure('the inventory is down'));
    fleet.write('stack/minions/listed.yml', '[not, a, dictionary]');
    expect(await pillarOf('listed')).toMatchObject(failure('minions/listed.yml: it is not a dictionary'));
    symlinkSync('nowhere', fleet.path('tree/hosts/web1/dangling'));
    onTestFinished(() => rmSync(fleet.path('tree/hosts/web1/dangling')));
    expect(await pillarOf('web1')).toMatchObject(failure('dangling'));
  });

  test('takes a custom source without a master too', async () => {
    const roots = { file_roots: { base: [fleet.path('salt')] }, pillar_roots: { base: [fleet.path('pillar')] } };
    const folder = fleet.configureMinion('alone', {
      file_client: 'local',
      ...roots,
      ext_pillar: [{ inventory: 'fra' }],
    });
    await fleet.run('salt-call', '-c', folder, 'saltutil.sync_pillar');
    expect((await fleet.run('salt-call', '-c', folder, 'pillar.get', 'site')).stdout).toContain('alone.fra');
  });
});

describe('a custom sdb driver', () => {
  test('serves the runners', async () => {
    await fleet.runner('saltutil.sync_sdb');
    const hash = await fleet.runner('sdb.get_or_set_hash', 'sdb://notes/seed', 12);
    expect([hash.length, await fleet.runner('sdb.get', 'sdb://notes/seed')]).toEqual([12, hash]);
    expect(await fleet.runner('sdb.delete', 'sdb://notes/seed')).toContain('notes has no function delete');
  });

  test("serves a minion's own options once it is synced, each time in a new process", async () => {
    await fleet.startMinion('web1', { ...profiles(), database: { host: 'sdb://notes/host' } });
    const run = async (...call) => (await fleet.job('web1', ...call)).web1.return;
    expect(await run('config.get', 'database')).toContain('saltutil.sync_sdb');
    expect(await run('saltutil.sync_all')).toMatchObject({ sdb: ['sdb.echo', 'sdb.notes'], pillar: [] });
    expect(await run('config.get', 'database')).toEqual({ host: 'pg.example' });
    const [first, second] = [await run('sdb.get', 'sdb://js/a'), await run('sdb.get', 'sdb://js/b')];
    expect(first).toEqual(['hi', 'a', expect.any(Number)]);
    expect(second[2]).not.toBe(first[2]);
  });
});
