import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { renderJinja } from '@muster/templates';
import { type Dict, dict, dumpYaml, MusterError, parseJson, parseYaml, repr } from '@muster/values';
import { Dice } from './dice.ts';
import { awkwardData, yamlDocument } from './documents.ts';
import { expression } from './expressions.ts';
import { template } from './statements.ts';

interface Family {
  readonly name: string;
  /** How oracle.py treats the text. */
  readonly kind: string;
  readonly count: number;
  generate(dice: Dice): string;
  answer(text: string): string | Promise<string>;
}

const SHOWN = 8;
/** If fewer cases than this have a result, the generator is mostly comparing errors with errors. */
const LEAST_VALID_SHARE = 0.5;

function unreachable(): never {
  throw new Error('generated templates call nothing outside themselves');
}

function rendering(jinjaOptions?: Dict): Family['answer'] {
  const functions = { names: () => [], has: () => false, call: unreachable };
  const context = { variables: new Map(), functions, askMachine: unreachable, load: unreachable, jinjaOptions };
  return (text) => renderJinja({ text, path: 'generated' }, context);
}

function dumping(flow: boolean): Family['answer'] {
  return (text) => dumpYaml(parseJson(text), { flow });
}

const printing = (sort: string) => (dice: Dice) => `{{ ${expression(dice, sort)} }}`;
const trimmed = dict({ trim_blocks: true, lstrip_blocks: true });
const FAMILIES: Family[] = [
  ...['any', 'number', 'text', 'truth', 'list'].map((sort) => ({
    name: `expressions (${sort})`,
    kind: 'jinja',
    count: 2000,
    generate: printing(sort),
    answer: rendering(),
  })),
  { name: 'tags', kind: 'jinja', count: 750, generate: template, answer: rendering() },
  { name: 'tags (trimmed)', kind: 'jinja-trimmed', count: 750, generate: template, answer: rendering(trimmed) },
  {
    name: 'reading YAML',
    kind: 'yaml-load',
    count: 4000,
    generate: yamlDocument,
    answer: (text) => repr(parseYaml(text)),
  },
  { name: 'writing flow YAML', kind: 'yaml-flow', count: 2000, generate: awkwardData, answer: dumping(true) },
  { name: 'writing block YAML', kind: 'yaml-block', count: 2000, generate: awkwardData, answer: dumping(false) },
];

/** Debian's packages serve only Debian's Python, so that one is tried before the first on the PATH. */
function findPython(candidates: string[]): string {
  const found = candidates.find((python) => spawnSync(python, ['-c', 'import jinja2, yaml']).status === 0);
  if (found) return found;
  console.error('Needs a Python with Jinja2 3.1 and PyYAML. On Debian: apt-get install python3-jinja2 python3-yaml');
  return process.exit(2);
}

function askOracle(python: string, cases: string[][]): (string | null)[] {
  const { status, stdout } = spawnSync(python, [fileURLToPath(new URL('oracle.py', import.meta.url))], {
    input: JSON.stringify(cases),
    encoding: 'utf8',
    maxBuffer: 2 ** 29,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  if (status !== 0) throw new Error('oracle.py failed');
  return JSON.parse(stdout);
}

async function agrees(family: Family, texts: string[], expected: (string | null)[]): Promise<boolean> {
  let differing = 0;
  for (const [index, text] of texts.entries()) {
    let [got, problem]: [string | null, string] = [null, ''];
    try {
      got = await family.answer(text);
    } catch (error) {
      if (!(error instanceof MusterError)) throw error;
      problem = error.message.split('\n')[0] ?? '';
    }
    if (got === expected[index] || ++differing > SHOWN) continue;
    const show = (answer: string | null | undefined): string => (answer === null ? 'an error' : JSON.stringify(answer));
    console.log(`${text}\n  Python: ${show(expected[index])}\n  Muster: ${show(got)} ${problem}`);
  }
  const valid = expected.filter((answer) => answer !== null).length;
  console.log(`${family.name}: ${texts.length} cases, ${valid} with a result, ${differing} differ`);
  return differing === 0 && valid >= texts.length * LEAST_VALID_SHARE;
}

const { values: options } = parseArgs({ options: { seed: { type: 'string' }, python: { type: 'string' } } });
const seed = Number(options.seed ?? 1);
if (!Number.isInteger(seed)) throw new Error('--seed takes a whole number');
const dice = new Dice(seed);
const batches = FAMILIES.map((family) => ({
  family,
  texts: Array.from({ length: family.count }, () => family.generate(dice)),
}));
const answers = askOracle(
  findPython(options.python ? [options.python] : ['/usr/bin/python3', 'python3']),
  batches.flatMap(({ family, texts }) => texts.map((text) => [family.kind, text])),
);
for (const { family, texts } of batches) {
  if (!(await agrees(family, texts, answers.splice(0, texts.length)))) process.exitCode = 1;
}
