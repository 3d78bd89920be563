import type { Job, Json, JsonObject } from '../server/answers.ts';
import { isObject } from '../server/json.ts';

/** Text that a command line would read as a number, a constant, a collection or a keyword. */
const READS_AS_OTHER = /^([-+.]?\d[\w.:+-]*|true|false|yes|no|on|off|null|none|~|)$|^["'[{]|^[\w.-]+=|^\S+: /i;

const isKeywords = (value: Json): value is JsonObject => isObject(value) && value.__kwarg__ === true;

const quote = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const wordOf = (value: Json): string =>
  quote(typeof value === 'string' && !READS_AS_OTHER.test(value) ? value : JSON.stringify(value));

function keywordsOf({ arg }: Job): JsonObject {
  const { __kwarg__, ...keywords } = arg.find(isKeywords) ?? {};
  return keywords;
}

/** The arguments as they would be typed after `salt`. */
export function argumentsOf(job: Job): string {
  const keywords = Object.entries(keywordsOf(job)).map(([name, value]) => `${name}=${wordOf(value)}`);
  return [...job.arg.filter((value) => !isKeywords(value)).map(wordOf), ...keywords].join(' ');
}

export const functionOf = ({ fun }: Job): string => [fun].flat().join(', ');

export const targetOf = ({ tgt }: Job): string => (Array.isArray(tgt) ? tgt.join(',') : String(tgt));

export function isHighstate(job: Job): boolean {
  const { mods, test } = keywordsOf(job);
  const appliesTop = job.fun === 'state.apply' && !mods && job.arg.every(isKeywords);
  return !test && (job.fun === 'state.highstate' || appliesTop);
}

export const ranOnMaster = (job: Job): boolean => /^(runner|wheel)\./.test(functionOf(job));
