// Drives Salt and Muster through the same commands, one after the other, and prints medians and ratios.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { BIN } from '../test/support/fleet.ts';
import { type Figures, measure, WORK } from './compare/work.ts';

const { values } = parseArgs({
  options: {
    rounds: { type: 'string', default: '5' },
    // The bin folder of a Salt that is installed already.
    salt: { type: 'string' },
    'muster-only': { type: 'boolean' },
  },
});
const rounds = Number(values.rounds);

async function measureSalt(): Promise<{ version: string; figures: Figures }> {
  const folder = mkdtempSync(join(tmpdir(), 'salt-'));
  try {
    const bin = values.salt ?? join(folder, 'bin');
    if (!values.salt) {
      execFileSync('python3', ['-m', 'venv', folder], { stdio: 'inherit' });
      execFileSync(join(bin, 'pip'), ['install', '--quiet', 'salt'], { stdio: 'inherit' });
    }
    const version = execFileSync(join(bin, 'salt'), ['--version'], { encoding: 'utf8' }).split(' ')[1] ?? '';
    return { version, figures: await measure(bin, rounds) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const salt = values['muster-only'] ? undefined : await measureSalt();
const muster = await measure(BIN, rounds);

console.log(`| Work | Salt ${salt?.version ?? ''} | Muster | Ratio | Goal |\n| --- | --- | --- | --- | --- |`);
for (const [name, { title, unit, reach }] of Object.entries(WORK)) {
  const [theirs, ours] = [salt?.figures[name as keyof Figures], muster[name as keyof Figures]];
  const shown = (value: number | undefined): string => (value ? `${Number(value.toPrecision(3))} ${unit}` : '');
  const ratio = theirs ? `${(theirs / ours).toFixed(1)}×` : '';
  console.log(`| ${title} | ${shown(theirs)} | ${shown(ours)} | ${ratio} | ${reach ? `${reach}×` : 'as with none'} |`);
}
