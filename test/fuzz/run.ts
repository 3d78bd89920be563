import { readdirSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { parseArgs } from 'node:util';
import { fuzz } from './campaign.ts';

const known = readdirSync(new URL('targets', import.meta.url)).map((file) => basename(file, '.ts'));
const { values, positionals } = parseArgs({
  options: { seconds: { type: 'string', default: '60' } },
  allowPositionals: true,
});
if (!/^[1-9]\d*$/.test(values.seconds) || positionals.some((name) => !known.includes(name))) {
  console.error(`Usage: npm run fuzz -- [target...] [--seconds N]\nTargets: ${known.join(', ')}`);
  process.exit(2);
}

console.log('| Target | Executions | Seconds | Probes | Reached by seeds | Reached after | Findings |');
console.log('|---|--:|--:|--:|--:|--:|--:|');
for (const name of positionals.length > 0 ? positionals : known) {
  const { executions, seconds, probes, findings } = await fuzz(name, Number(values.seconds));
  const share = `${probes.byCorpus} (${Math.round((100 * probes.byCorpus) / probes.total)}%)`;
  const cells = [name, executions.toLocaleString('en'), seconds, probes.total, probes.bySeeds, share, findings.length];
  console.log(`| ${cells.join(' | ')} |`);
  for (const file of findings) console.error(relative('.', file));
  if (findings.length > 0) process.exitCode = 1;
}
