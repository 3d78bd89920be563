import { expect, onTestFinished, test } from 'vitest';
import { startMixed } from './support.ts';

test("the new master judges a released minion's highstates, and does not guess about a command", async () => {
  const motd = '{{ opts.root_dir }}/motd: {file.managed: [contents: welcome]}\n';
  const files = { 'salt/top.sls': "base: {'*': [site]}", 'salt/site.sls': `${motd}date: cmd.run` };
  const fleet = await startMixed({ master: 'new', minion: 'released' }, onTestFinished, { files });
  await fleet.startMinion('a');
  const undecided = [{ id: 'date' }];
  expect((await fleet.runner('drift.check')).a).toMatchObject({ status: 'drifted', undecided });
  await fleet.job('a', 'state.apply');
  expect((await fleet.runner('drift.report')).a).toMatchObject({ status: 'compliant' });
  expect((await fleet.runner('drift.check')).a).toMatchObject({ status: 'unknown', differences: [], undecided });
});
