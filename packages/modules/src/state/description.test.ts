import { type RunDescription, runJobCall } from '@muster/runtime';
import { callArguments, readWords } from '@muster/values';
import { expect, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';
import { JOB } from '../../test/support.ts';

function minionWithStates(sls: string): FileMinion {
  const minion = new FileMinion({ 'salt/top.sls': "base: {'*': [site]}", 'salt/other.sls': "base: {'*': [site]}" });
  minion.write('salt/site.sls', sls.replaceAll('OUT', minion.out));
  return minion;
}

async function describedRun(minion: FileMinion, line: string): Promise<RunDescription> {
  const [fun = '', ...words] = line.split(' ');
  const run: RunDescription = { whole: false };
  minion.serveFiles();
  await runJobCall(minion, JOB, fun, callArguments(readWords(words), words), (said) => Object.assign(run, said));
  return run;
}

test.each([
  ['state.apply', true, false],
  ['state.apply test=True', true, true],
  ['state.highstate True', true, true],
  ['state.test', true, true],
  ['state.request', true, true],
  ['state.apply terse=True', true, false],
  ['state.top top.sls', true, false],
  ['state.top other.sls', false, false],
  ['state.apply site', false, false],
  ['state.apply mock=True', false, false],
  ['state.apply exclude=x', false, false],
  ['state.apply whitelist=site', false, false],
  ['state.apply pillar={"a":1}', false, false],
  ['state.apply saltenv=base', false, false],
  ['state.apply pillarenv=dev', false, false],
  ['state.apply tset=True', false, false],
])('%s: whole is %s, and dry is %s', async (line, whole, dry) => {
  expect(await describedRun(minionWithStates('a: test.nop'), line)).toMatchObject({ whole, dry });
});

test('a highstate that does not compile is whole, and one that is disabled in any part is not', async () => {
  expect(await describedRun(minionWithStates('{{ broken'), 'state.apply')).toMatchObject({ whole: true });
  for (const disabled of ['highstate', 'test.*']) {
    const minion = minionWithStates('a: test.nop');
    await minion.job('state.disable', disabled);
    expect(await describedRun(minion, 'state.apply')).toMatchObject({ whole: false });
  }
});

test('the pillar can make a run dry', async () => {
  const minion = minionWithStates('a: test.nop');
  minion.pillar.set('test', true);
  expect(await describedRun(minion, 'state.apply')).toMatchObject({ whole: true, dry: true });
});

const ROUTINE = `
command: {cmd.run: [name: 'true']}
call: {module.run: [test.ping: []]}
pretence: test.succeed_with_changes
touched: {file.touch: [name: OUT/there]}
copied: {file.copy: [name: OUT/same, source: OUT/there, force: True]}
watcher: {cmd.wait: [name: 'true', watch: [command]]}
chained: {cmd.run: [name: 'true', onchanges: [watcher]]}
ahead: {cmd.run: [name: 'true', prereq: [call]]}
hearer: {cmd.wait: [name: 'true', listen: [command]]}

drifted: {file.managed: [name: OUT/new, contents: x]}
first-touch: {file.touch: [name: OUT/absent]}
stale-copy: {file.copy: [name: OUT/stale, source: OUT/there, force: True]}
guarded: {cmd.run: [name: 'true', unless: 'false']}
creating: {cmd.run: [name: 'true', creates: OUT/never]}
own-watcher: {cmd.wait: [name: 'true', watch: [command, drifted]]}
own-change: {cmd.run: [name: 'true', onchanges: [drifted]]}
own-hearer: {cmd.wait: [name: 'true', listen: [drifted]]}
drifted-too: {file.managed: [name: OUT/other, contents: x, onchanges: [command]]}
failing: test.fail_without_changes
recovery: {cmd.run: [name: 'true', onfail: [failing]]}
`;

test.each(['state.apply test=True', 'state.apply'])('%s lists the states that act in every run', async (line) => {
  const minion = minionWithStates(ROUTINE);
  for (const [name, text] of Object.entries({ there: 'a', same: 'a', stale: 'b' })) minion.write(`out/${name}`, text);
  const { always = [] } = await describedRun(minion, line);
  expect(always.map((key) => key.split('_|-')[1]).sort()).toEqual(
    ['ahead', 'call', 'chained', 'command', 'copied', 'listener_hearer', 'pretence', 'touched', 'watcher'].sort(),
  );
});
