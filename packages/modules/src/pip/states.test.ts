import { writeFileSync } from 'node:fs';
import { runJobCall } from '@muster/runtime';
import { parseYaml } from '@muster/values';
import { expect, test } from 'vitest';
import { minionWith } from '../../test/cases.ts';
import { JOB, plain, temporaryFolder } from '../../test/support.ts';

const answers = { 'pip list': '[{"name": "shop", "version": "1.0"}]', '--dry-run': { retcode: 1 } };

test.each([
  ['name: shop, force_reinstall: true', true],
  ['name: shop==1.0, force_reinstall: true', true],
  ['name: shop==2.0, force_reinstall: true', false],
  ['name: shop>1, ignore_installed: true', false],
  ['name: cart, force_reinstall: true', false],
  ['requirements: FILE, force_reinstall: true', false],
  ['editable: /srv/shop', true],
  ['requirements: FILE, editable: /srv/shop', false],
])('pip.installed with %s only runs every time, and hides no drift: %s', async (args, isRoutine) => {
  const file = `${temporaryFolder()}/requirements.txt`;
  writeFileSync(file, 'shop==2.0\n');
  const given = {
    args: [parseYaml(`x: {pip.installed: [${args.replace('FILE', file)}]}`)],
    kwargs: new Map([['test', true]]),
  };
  const run = { always: [] };
  const result = await runJobCall(minionWith({ answers }), JOB, 'state.high', given, (said) =>
    Object.assign(run, said),
  );
  expect([Object.values(plain(result.return)), run.always.length > 0]).toMatchObject([[{ result: null }], isRoutine]);
});
