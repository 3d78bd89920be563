import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startFleet } from '../support/fleet.ts';
import { RELEASES, runSalt, startSaltMinion } from './support.ts';

const MOTD = '{{ opts.root_dir }}/motd: {file.managed: [contents: welcome]}\n';

test.for(RELEASES)('the drift of a minion of Salt %s is judged as far as its returns allow', async (release) => {
  const files = { 'salt/top.sls': "base: {'*': [site]}", 'salt/site.sls': MOTD };
  const fleet = await startFleet({ master: { salt_minions: true }, files });
  const { configDir } = await startSaltMinion(fleet, release, 'old');
  const record = async (fun = 'drift.report') => (await fleet.runner(fun)).old;

  await fleet.job('old', 'state.apply', { __kwarg__: true, mock: true });
  await runSalt(fleet, release, 'salt-call', configDir, 'state.apply', 'site', 'test=True');
  expect(await record()).toMatchObject({ status: 'unknown', checked: null });
  await runSalt(fleet, release, 'salt-call', configDir, 'state.apply', 'test=True');
  expect(await record()).toMatchObject({ status: 'drifted', dry_run: true });
  await fleet.job('old', 'state.apply');
  expect(await record()).toMatchObject({ status: 'compliant', dry_run: false });

  fleet.write('salt/site.sls', `${MOTD}date: cmd.run`);
  expect(await record('drift.check')).toMatchObject({ status: 'unknown', undecided: [{ id: 'date' }] });
  rmSync(fleet.path('old/motd'));
  expect(await record('drift.check')).toMatchObject({ status: 'drifted', differences: [{ function: 'file.managed' }] });
  fleet.write('salt/site.sls', '{{ nothing.there }}');
  expect(await record('drift.check')).toMatchObject({ status: 'failed', reason: expect.stringContaining('nothing') });

  fleet.write('salt/site.sls', 'fine: test.nop');
  // As the regular check does it.
  await fleet.job('old', 'state.apply', { __kwarg__: true, test: true, terse: true });
  expect(await record()).toMatchObject({ status: 'compliant', dry_run: true });
});
