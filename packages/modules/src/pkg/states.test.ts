import { throughFiles } from '@muster/host';
import { runJobCall } from '@muster/runtime';
import { parseYaml } from '@muster/values';
import { expect, test } from 'vitest';
import { minionWith, testCases } from '../../test/cases.ts';
import { JOB, plain } from '../../test/support.ts';

const options = 'grains: {os_family: Debian, osarch: amd64}';
const [OLD, NEW] = ['7.88.1-10+deb12u5', '7.88.1-10+deb12u15'];
const SETTINGS = '-o APT::Cmd::Pattern-Only=true';
const UPDATE = `apt-get ${SETTINGS} -q update`;
const UNATTENDED =
  '-q -y -o DPkg::Lock::Timeout=300 -o DPkg::Options::=--force-confold -o DPkg::Options::=--force-confdef';
const aptGet = (words) => throughFiles([`apt-get ${SETTINGS} ${UNATTENDED} ${words}`]).join(' ');
const aptMark = (words) => `apt-mark ${SETTINGS} ${words}`;
const status = (...lines) => ({ 'dpkg-query': ['install ok installed bash:amd64 5.2.15-2+b8', ...lines].join('\n') });
const curl = (version, selection = 'install') => `${selection} ok installed curl:amd64 ${version}`;
const policy = (candidate) => ({ policy: `curl:\n  Installed: ${OLD}\n  Candidate: ${candidate}\n  Version table:\n` });
const installs = (...lines) => ({ 'install -- curl': { answers: status(curl(NEW), ...lines) } });
const toInstall = { curl: { old: '', new: 'installed' } };

testCases(
  [
    {
      state: 'pkg.installed',
      title: 'refreshes and installs, and learns what came along',
      args: { name: 'curl' },
      answers: status(),
      after: installs(`install ok installed libcurl4:amd64 ${NEW}`),
      commands: [UPDATE, aptGet('install -- curl')],
      changes: { curl: { old: '', new: NEW }, libcurl4: { old: '', new: NEW } },
      preview: toInstall,
    },
    {
      state: 'pkg.installed',
      title: 'leaves a version that fits, without a refresh',
      args: { name: 'curl', version: '7.88*' },
      answers: status(curl(OLD)),
      commands: [],
      changes: {},
    },
    {
      state: 'pkg.installed',
      title: 'only holds a package that is there',
      args: { name: 'curl', hold: true },
      answers: status(curl(OLD)),
      commands: [aptMark('hold -- curl')],
      changes: { curl: { old: 'install', new: 'hold' } },
    },
    {
      state: 'pkg.installed',
      title: 'reports the version and the hold in one entry',
      args: { name: 'curl', hold: true, refresh: false },
      answers: status(),
      after: installs(),
      commands: [aptGet('install -- curl'), aptMark('hold -- curl')],
      changes: { curl: { old: 'install', new: `${NEW}\nhold` } },
      preview: toInstall,
    },
    {
      state: 'pkg.installed',
      title: 'reports the installation when the hold fails',
      args: { name: 'curl', hold: true, refresh: false },
      answers: { ...status(), 'apt-mark': { retcode: 100, stderr: 'E: Executing dpkg failed. Are you root?\n' } },
      after: installs(),
      commands: [aptGet('install -- curl'), aptMark('hold -- curl')],
      fails: 'Executing dpkg failed',
      changes: { curl: { old: '', new: NEW } },
      preview: toInstall,
    },
    {
      state: 'pkg.latest',
      title: 'decides on the refreshed index, in a dry run too',
      args: { name: 'curl' },
      answers: { ...status(curl(OLD)), ...policy(OLD) },
      after: { [UPDATE]: { answers: policy(NEW) }, ...installs() },
      commands: [UPDATE, aptGet('install -- curl')],
      rehearsed: [UPDATE],
      changes: { curl: { old: OLD, new: NEW } },
    },
    {
      state: 'pkg.latest',
      title: 'does not report the refresh as a change',
      args: { name: 'curl' },
      answers: { ...status(curl(OLD)), ...policy(OLD) },
      commands: [UPDATE],
      rehearsed: [UPDATE],
      changes: {},
    },
    {
      state: 'pkg.latest',
      title: 'fails when the index cannot be refreshed',
      args: { name: 'curl' },
      answers: { [UPDATE]: { stderr: 'W: Some index files failed to download. They have been ignored.\n' } },
      commands: [UPDATE],
      rehearsed: [UPDATE],
      fails: 'pkg.latest: the package index could not be refreshed',
      changes: {},
    },
    {
      state: 'pkg.uptodate',
      title: 'upgrades what a simulation names',
      args: { name: 'all' },
      answers: {
        ...status(curl(OLD)),
        '--simulate': `Inst curl [${OLD}] (${NEW} Debian:12.15/oldstable [amd64])\n`,
      },
      after: { upgrade: { answers: status(curl(NEW)) } },
      commands: [aptGet('upgrade')],
      changes: { curl: { old: OLD, new: NEW } },
    },
    {
      state: 'pkg.removed',
      title: 'removes a package',
      args: { name: 'curl' },
      answers: status(curl(OLD)),
      after: { remove: { answers: status() } },
      commands: [aptGet('remove -- curl')],
      changes: { curl: { old: OLD, new: '' } },
      preview: { curl: { old: '', new: 'removed' } },
    },
    {
      state: 'pkg.held',
      title: 'holds one package and releases the others',
      args: { name: 'bash', replace: true },
      answers: status(curl(OLD, 'hold')),
      commands: [aptMark('hold -- bash'), aptMark('unhold -- curl')],
      changes: {
        bash: { name: 'bash', changes: { old: 'install', new: 'hold' }, result: true, comment: 'bash is held.' },
        curl: { name: 'curl', changes: { old: 'hold', new: 'install' }, result: true, comment: 'curl is not held.' },
      },
    },
  ].map((each) => ({ options, ...each })),
);

async function resultsOf(minion, job, sls: string, describeRun?) {
  const given = { args: [parseYaml(sls)], kwargs: new Map() };
  return Object.values(plain((await runJobCall(minion, { ...JOB, ...job }, 'state.high', given, describeRun)).return));
}

test('pkg.latest installs no version that its plan did not show', async () => {
  const nano = 'install ok installed nano:amd64 7.2';
  const after = { remove: { answers: { ...status(curl(OLD)), ...policy(`${NEW}1`) } } };
  const minion = minionWith({ options, answers: { ...status(curl(OLD), nano), ...policy(NEW) }, after });
  const sls = '{nano: {pkg: [removed, order: 1]}, curl: {pkg: [latest]}}';
  await resultsOf(minion, { plan: true }, sls);
  expect(await resultsOf(minion, { applies_plan: JOB.jid }, sls)).toMatchObject([
    { result: true },
    {
      result: false,
      comment: expect.stringContaining(`would now install curl ${NEW}1, which is not what the plan showed`),
    },
  ]);
});

test.each([
  [OLD, {}, ['pkg_|-curl_|-curl_|-latest']],
  [NEW, { curl: { old: OLD, new: NEW } }, []],
])('a check judges pkg.latest by an index that offers %s, without a refresh', async (offered, changes, always) => {
  const answers = { [UPDATE]: { retcode: 100 }, ...status(curl(OLD)), ...policy(offered) };
  const run = {};
  const [state] = await resultsOf(
    minionWith({ options, answers }),
    { yields: true },
    '{curl: {pkg: [latest]}}',
    (said) => Object.assign(run, said),
  );
  expect([state.result, state.changes, run.always]).toEqual([null, changes, always]);
});
