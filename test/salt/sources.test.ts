import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startFleet } from '../support/fleet.ts';
import { RELEASES, startSaltMinion } from './support.ts';

test("Salt's minions are accepted by their grains, get the states of master_tops, act as peers and push files", async () => {
  const master = {
    salt_minions: true,
    auto_accept: false,
    peer: { 's\\d+': ['test.arg', 'test.echo'] },
    peer_run: { 's*': ['test.arg'] },
    file_recv: true,
    file_recv_max_size: 2,
    autosign_grains_dir: 'grains',
    master_tops: { ext_nodes: `sh -c 'echo "classes: [node-$0]"'` },
  };
  const fleet = await startFleet({ master, files: { 'master/grains/serial': 'abc\n' } });
  const settings = { autosign_grains: ['serial'], grains: { serial: 'abc' } };
  await Promise.all(RELEASES.map((release) => startSaltMinion(fleet, release, `s${release}`, settings)));
  for (const id of RELEASES.map((release) => `s${release}`))
    await expect.poll(async () => (await fleet.job(id, 'state.show_top'))[id].return).toEqual({ base: [`node-${id}`] });

  const contents = { binary: randomBytes(1_500_000), text: Buffer.from('\ufeffgrüß\r\n'), empty: Buffer.alloc(0) };
  for (const [name, bytes] of Object.entries(contents)) fleet.write(`logs/${name}`, bytes);
  fleet.write('huge', Buffer.alloc(3_000_000));
  const ids = RELEASES.map((release) => `s${release}`);
  const check = async (id) => {
    const run = async (...call) => (await fleet.job(id, ...call))[id].return;
    const each = (value) => Object.fromEntries(ids.map((other) => [other, value]));
    expect(await run('publish.publish', '*', 'test.arg', ['1', 'a=b'], 'glob', '', 30)).toMatchObject(
      each({ args: [1], kwargs: { a: 'b' } }),
    );
    expect(await run('publish.full_data', '*', 'test.echo', 'hi', 'glob', '', 30)).toEqual(each({ ret: 'hi' }));
    expect(await run('publish.runner', 'test.arg', ['a'])).toEqual({ args: ['a'], kwargs: {} });
    expect([await run('publish.publish', '*', 'test.ping'), await run('publish.runner', 'manage.up')]).toEqual([
      {},
      {},
    ]);

    const pushed = (name) => readFileSync(fleet.path('master/var/cache/salt/master/minions', id, 'files', name));
    expect(await run('cp.push_dir', fleet.path('logs'), '*', '/all')).toBe(true);
    for (const [name, bytes] of Object.entries(contents)) expect(pushed(`all/${name}`).equals(bytes), name).toBe(true);
    // The kernel gives this file no size.
    expect([await run('cp.push', '/proc/version'), pushed('proc/version')]).toEqual([
      true,
      readFileSync('/proc/version'),
    ]);
    expect(await run('cp.push', fleet.path('huge'))).toBe(false);
  };
  await Promise.all(ids.map(check));
});
