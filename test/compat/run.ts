import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { codeOf, dict, messageOf } from '@muster/values';
import { canonical, difference, type StepResult } from './judge.ts';
import { Sandbox } from './sandbox.ts';
import { type Case, loadRecord, loadSuites, recordPath, type Suite, stepsOf } from './suite.ts';

const USAGE = `Usage: npm run test:compat -- [options] [suite or glob ...]

Runs commands and compares them with what Salt printed.

  --bin DIR     folder with salt, salt-call, salt-master, ... (default: dist/bin)
  --cases DIR   folder of suites (default: test/compat/cases)
  --only TEXT   only cases whose name contains this
  --record      write the expected results; use it with Salt's own bin folder
  --jobs N      cases to run at once in a suite without a fleet (default: 2)
  --quiet       name failing cases without their differences`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    bin: { type: 'string' },
    cases: { type: 'string' },
    only: { type: 'string' },
    record: { type: 'boolean' },
    jobs: { type: 'string' },
    quiet: { type: 'boolean' },
    help: { type: 'boolean', short: 'h' },
  },
});
const bin = resolve(options.bin ?? fileURLToPath(new URL('../../dist/bin', import.meta.url)));
const casesFolder = options.cases ?? fileURLToPath(new URL('cases', import.meta.url));
const counts = { passed: 0, failed: 0 };

/** Runs cases one after another in one sandbox. */
async function runTogether(suite: Suite, cases: readonly Case[], results: Map<Case, StepResult[]>): Promise<void> {
  const box = await Sandbox.create(bin, suite);
  try {
    await box.startDaemons();
    for (const each of cases) {
      if (each.source !== undefined && suite.source_path) box.write({ [suite.source_path]: each.source });
      box.write(each.files ?? {});
      const steps = [];
      for (const script of stepsOf(suite, each)) steps.push(await box.step(script));
      results.set(each, steps);
    }
  } catch (error) {
    if (codeOf(error) !== 'NO_FLEET') throw error;
    for (const each of cases) results.set(each, [{ outcome: dict({ exit: 'no fleet' }), errors: messageOf(error) }]);
  } finally {
    box.close();
  }
}

async function runCases(suite: Suite, cases: readonly Case[]): Promise<Map<Case, StepResult[]>> {
  const results = new Map<Case, StepResult[]>();
  const queue = (suite.fleet ? [cases] : cases.map((each) => [each])).filter((group) => group.length > 0).values();
  const work = async (): Promise<void> => {
    for (const group of queue) await runTogether(suite, group, results);
  };
  await Promise.all(Array.from({ length: Number(options.jobs) || 2 }, work));
  return results;
}

async function runSuite(suite: Suite): Promise<void> {
  const cases = suite.case.filter((each) => each.name.includes(options.only ?? ''));
  const needsRoot = suite.overlay || suite.other_users;
  if (needsRoot && process.getuid?.() !== 0) return console.log(`SKIP ${suite.name}: it needs root`);
  if (suite.needs && !process.env[suite.needs]) return console.log(`SKIP ${suite.name}: it needs ${suite.needs}`);
  const record = loadRecord(casesFolder, suite);
  const results = await runCases(suite, cases);
  for (const each of cases) {
    const steps = results.get(each) ?? [];
    const outcomes = steps.map(({ outcome }) => outcome);
    if (options.record && outcomes.every((outcome) => typeof outcome.get('exit') === 'number'))
      record.set(each.name, outcomes);
    const report = difference(stepsOf(suite, each), record.get(each.name), steps);
    counts[report ? 'failed' : 'passed'] += 1;
    if (report) console.log(`FAIL ${suite.name}: ${each.name}${options.quiet ? '' : `\n${report}`}`);
  }
  if (options.record && cases.length > 0) {
    const current = [...record].filter(([name]) => suite.case.some((each) => each.name === name));
    writeFileSync(recordPath(casesFolder, suite), `${canonical(new Map(current))}\n`);
  }
}

if (options.help) {
  console.log(USAGE);
} else if (!existsSync(join(bin, 'salt-call'))) {
  console.error(`There is no salt-call in ${bin}`);
  process.exitCode = 1;
} else {
  process.umask(0o022);
  // Through `exit`, at which each sandbox ends its processes.
  process.on('SIGINT', () => process.exit(130)).on('SIGTERM', () => process.exit(143));
  for (const suite of loadSuites(casesFolder, positionals.length > 0 ? positionals : ['*'])) await runSuite(suite);
  console.log(`${counts.passed} passed, ${counts.failed} failed`);
  process.exitCode = counts.passed > 0 && counts.failed === 0 ? 0 : 1;
}
