// Drives Salt and Muster through the same commands, in turn, and prints medians and ratios.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { BIN } from '../test/support/fleet.ts';
import { isRow, ROWS, type Row } from './compare/rows.ts';
import { measure, type System } from './compare/work.ts';

const SALT_VERSION = '3008.4';

const { values } = parseArgs({
  options: {
    rounds: { type: 'string', default: '5' },
    // The names of rows, with commas between them.
    only: { type: 'string' },
    // A checkout of saltstack-formulas/users-formula.
    formula: { type: 'string' },
    // The bin folder of a Salt that is installed already.
    salt: { type: 'string' },
    'muster-only': { type: 'boolean' },
  },
});

function rowNamed(name: string): Row {
  if (isRow(name)) return name;
  throw new Error(`There is no row ${name}. The rows are ${Object.keys(ROWS).join(', ')}`);
}

function whySkipped(row: Row): string | undefined {
  const isFormula = row === 'formula' || row === 'formulaAlone';
  if (isFormula && !values.formula) return 'it needs `--formula DIR`, a checkout of `users-formula`';
  const needsMachine = isFormula || row === 'serviceStatus';
  return needsMachine && process.geteuid?.() !== 0 ? 'it needs root, to boot a throw-away machine' : undefined;
}

function installedSalt(folder: string): System {
  const bin = values.salt ? realpathSync(values.salt) : join(folder, 'bin');
  if (!values.salt) {
    execFileSync('python3', ['-m', 'venv', folder], { stdio: 'inherit' });
    execFileSync(join(bin, 'pip'), ['install', '--quiet', `salt==${SALT_VERSION}`], { stdio: 'inherit' });
  }
  const version = execFileSync(join(bin, 'salt'), ['--version'], { encoding: 'utf8' }).split(' ')[1] ?? '';
  return { name: `Salt ${version}`, bin, figures: {} };
}

const asked = (values.only?.split(',') ?? Object.keys(ROWS)).map(rowNamed);
const formula = values.formula && realpathSync(values.formula);
if (formula && !existsSync(join(formula, 'users/init.sls'))) throw new Error(`${formula} has no users/init.sls`);
const plan = { rows: new Set(asked.filter((row) => !whySkipped(row))), rounds: Number(values.rounds), formula };

const folder = mkdtempSync(join(tmpdir(), 'salt-'));
process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
const salt = values['muster-only'] ? undefined : installedSalt(folder);
const muster: System = { name: 'Muster', bin: BIN, figures: {} };
await measure(salt ? [salt, muster] : [muster], plan);

console.log(`| Work | ${salt?.name ?? 'Salt'} | Muster | Ratio | Goal |\n| --- | --- | --- | --- | --- |`);
for (const row of plan.rows) {
  const { title, unit, reach } = ROWS[row];
  const [theirs, ours] = [salt?.figures[row], muster.figures[row]];
  const shown = (value: number | undefined): string => (value ? `${Number(value.toPrecision(3))} ${unit}` : '');
  const ratio = theirs && ours ? `${(theirs / ours).toFixed(1)}×` : '';
  console.log(`| ${title} | ${shown(theirs)} | ${shown(ours)} | ${ratio} | ${reach ? `${reach}×` : ''} |`);
}
for (const row of asked.filter(whySkipped)) console.log(`\nSkipped: ${ROWS[row].title}, since ${whySkipped(row)}.`);
