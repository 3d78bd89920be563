import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { countProbes, instrument } from './instrument.ts';
import type { FuzzTarget } from './target.ts';

const HERE = import.meta.dirname;
const HANG_MS = 2000;
const HEAP_MIB = 512;
const MAX_INPUT_BYTES = 8192;
const AFL_SETTINGS = {
  AFL_SKIP_BIN_CHECK: '1',
  AFL_MAP_SIZE: '65536',
  AFL_NO_UI: '1',
  AFL_NO_AFFINITY: '1',
  AFL_SKIP_CPUFREQ: '1',
  AFL_FAST_CAL: '1',
  AFL_DISABLE_TRIM: '1',
  // The worker reports failures itself, so it does not matter where core dumps go.
  AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES: '1',
};

export interface Outcome {
  readonly executions: number;
  readonly seconds: number;
  readonly probes: { readonly bySeeds: number; readonly byCorpus: number; readonly total: number };
  /** Files with an input that failed or hung. */
  readonly findings: readonly string[];
}

function filesIn(folder: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true });
  return entries.filter((entry) => entry.isFile() && entry.name !== 'README.txt').map(({ name }) => join(folder, name));
}

function dictionaryLine(word: string | Buffer): string {
  return `"${Buffer.from(word).toString('hex').replace(/../g, '\\x$&')}"\n`;
}

async function bundle(name: string, target: FuzzTarget, outfile: string): Promise<void> {
  const contents = `import { work } from './worker.ts'; import { target } from './targets/${name}.ts'; work(target);`;
  await build({
    stdin: { contents, resolveDir: HERE },
    bundle: true,
    platform: 'node',
    target: 'node20',
    external: ['koffi'],
    plugins: [instrument(target.covers)],
    outfile,
  });
}

/** Runs AFL++ on one target, starting from its seeds. */
export async function fuzz(name: string, seconds: number): Promise<Outcome> {
  const { target }: { target: FuzzTarget } = await import(`./targets/${name}.ts`);
  const folder = join(HERE, '../../.fuzz', name);
  const [worker, seeds, words] = [join(folder, 'worker.cjs'), join(folder, 'seeds'), join(folder, 'words')];
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(seeds, { recursive: true });
  for (const [index, seed] of target.seeds.entries()) writeFileSync(join(seeds, String(index)), seed);
  writeFileSync(words, target.words.map(dictionaryLine).join(''));
  await bundle(name, target, worker);

  const reachedBy = (inputs: string): number => Number(execFileSync(process.execPath, [worker, ...filesIn(inputs)]));
  const bySeeds = reachedBy(seeds);
  const options = ['-i', seeds, '-o', folder, '-x', words, '-V', seconds, '-t', HANG_MS, '-G', MAX_INPUT_BYTES];
  const command = [process.execPath, join(HERE, 'fork-server.mjs'), `--max-old-space-size=${HEAP_MIB}`, worker];
  const { error, status, stdout } = spawnSync('afl-fuzz', [...options.map(String), '--', ...command], {
    env: { ...AFL_SETTINGS, ...process.env },
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  if (error) throw new Error(`Could not run afl-fuzz. Install AFL++, as with "apt install afl++": ${error.message}`);
  if (status !== 0) throw new Error(`afl-fuzz failed:\n${stdout.slice(-2000)}`);

  const results = join(folder, 'default');
  const statistics = readFileSync(join(results, 'fuzzer_stats'), 'utf8');
  const statistic = (key: string): number => Number(new RegExp(`^${key} *: (\\d+)`, 'm').exec(statistics)?.[1]);
  return {
    executions: statistic('execs_done'),
    seconds: statistic('run_time'),
    probes: { bySeeds, byCorpus: reachedBy(join(results, 'queue')), total: countProbes(readFileSync(worker, 'utf8')) },
    findings: ['crashes', 'hangs'].flatMap((kind) => filesIn(join(results, kind))),
  };
}
