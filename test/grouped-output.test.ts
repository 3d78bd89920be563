import { afterAll, expect, test } from 'vitest';
import { startFleet } from './support/fleet.ts';

const fleet = await startFleet(
  {
    master: { output: 'grouped' },
    minions: { web1: {}, web2: {}, db: { grains: { code: 3 } }, away: {} },
    files: { 'salt/greet.sls': "greet:\n  cmd.run:\n    - name: echo hello; exit {{ grains.get('code', 0) }}\n" },
  },
  afterAll,
);
await fleet.minions.away.stop();

test('salt, a lookup and a follower tell failures and absences from successes', async () => {
  const command = ['cmd.run', "echo same; exit {{ grains.get('code', 0) }}", 'template=jinja'];
  const { stdout, code } = await fleet.run('salt', '--show-jid', '*', ...command);
  const [jid] = /\d{20}/.exec(stdout);
  const expected =
    /^web1, web2 \(2 minions\):\n {4}same\n\naway:\n.*Not connected]\n\ndb \(failed.*\):\n {4}same\n$(?!.)/ms;
  expect({ stdout, code }).toEqual({ stdout: expect.stringMatching(expected), code: 1 });
  for (const fun of ['jobs.lookup_jid', 'jobs.follow'])
    expect((await fleet.run('salt-run', fun, jid)).stdout).toMatch(expected);
});

test('a state run ends with one line for each minion, also in batches', async () => {
  const { stdout } = await fleet.run('salt', '-b', '2', '*', 'state.apply', 'greet');
  expect(stdout.match(/ID: greet/g)).toHaveLength(2);
  expect(stdout).toMatch(/\nweb1 +changed .*\nweb2 +changed .*\ndb +failed .*\naway +absent .*\n$/);
});

test('a minion that fails its gate ends as failed, although its states succeeded', async () => {
  const rollout = ['-b', '1', '--gate', 'test.false', '--gate-timeout', '0.1'];
  const { stdout } = await fleet.run('salt', ...rollout, 'web*', 'state.apply', 'greet');
  expect(stdout).toMatch(/\nweb2 +spared .*\nweb1 +failed .*\n$/);
});

test('salt-call marks a dry run, and salt-key keeps its own layout', async () => {
  const call = ['-c', fleet.path('web1/etc'), '--out=grouped', 'state.apply', 'greet', 'test=True'];
  expect((await fleet.run('salt-call', ...call)).stdout).toMatch(/^local \(dry run\):.*\nlocal +would change /s);
  expect((await fleet.run('salt-key', '-L', '--out=grouped')).stdout).toMatch(/^Accepted Keys:\naway\n/);
});
