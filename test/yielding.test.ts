import { existsSync, readFileSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { type Fleet, startFleet, until } from './support/fleet.ts';

let fleet: Fleet;
let close: () => Promise<void>;

/** A command that notes its pid in `NAME.began`, and ends when `NAME.go` exists. */
const held = (name: string): string =>
  `echo $$ >${fleet.path(`${name}.began`)}; until [ -e ${fleet.path(`${name}.go`)} ]; do sleep 0.02; done`;
const begun = (name: string): Promise<number> =>
  until(`${name} began`, () => Number(readFileSync(fleet.path(`${name}.began`), 'utf8')));
const check = () => fleet.run('salt-run', '--out=json', 'drift.check', 'a');

beforeAll(async () => {
  const files = { 'salt/top.sls': "base: {'*': [site]}", 'salt/quick.sls': 'quick: test.nop' };
  fleet = await startFleet({ minions: { a: { process_count_max: 1 } }, files }, (end) => {
    close = end;
  });
  fleet.write('salt/site.sls', JSON.stringify({ slow: { 'test.nop': [{ unless: held('check') }] } }));
  fleet.write('salt/slow.sls', JSON.stringify({ slow: { 'cmd.run': [{ name: held('real') }] } }));
});
afterAll(() => close());
beforeEach(() => {
  for (const name of ['check.began', 'check.go', 'real.began', 'real.go']) rmSync(fleet.path(name), { force: true });
});

test('a check holds no slot and no lock, and ends with its commands when a state run begins', async () => {
  const checking = check();
  const condition = await begun('check');
  expect((await fleet.job('a', 'state.running')).a.return).toEqual([]);
  expect((await fleet.job('a', 'state.apply', 'quick')).a.outcome).toBe('returned');
  expect((await checking).stdout).toMatch(/gave way to another state run/);
  await until('the condition has ended', () => !existsSync(`/proc/${condition}/cwd`));
});

test('a check does not begin during a run of salt-call, and is not put off by one that was killed', async () => {
  const call = fleet.launch('salt-call', ['-c', fleet.path('a/etc'), 'state.apply', 'slow', 'concurrent=True']);
  await begun('real');
  expect((await check()).stdout).toMatch(/gave way to another state run/);
  expect(existsSync(fleet.path('check.began'))).toBe(false);
  call.signal('SIGKILL');
  for (const name of ['real.go', 'check.go']) fleet.write(name, '');
  await call.done;
  expect((await check()).stdout).toMatch(/"compliant"/);
});
