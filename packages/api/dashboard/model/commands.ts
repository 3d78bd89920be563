import type { Job, Json, JsonObject } from '../server/answers.ts';
import { isObject } from '../server/json.ts';

const isKeywords = (value: Json): value is JsonObject => isObject(value) && value.__kwarg__ === true;

function keywordsOf({ arg }: Job): JsonObject {
  const { __kwarg__, ...keywords } = arg.find(isKeywords) ?? {};
  return keywords;
}

export const functionOf = ({ fun }: Job): string => [fun].flat().join(', ');

export const targetOf = ({ tgt, tgt_type }: Job): string =>
  Array.isArray(tgt) ? tgt.join(tgt_type === 'compound' ? ' ' : ',') : String(tgt);

export function isHighstate(job: Job): boolean {
  const { mods, test } = keywordsOf(job);
  const appliesTop = job.fun === 'state.apply' && !mods && job.arg.every(isKeywords);
  return !test && (job.fun === 'state.highstate' || appliesTop);
}

export const ranOnMaster = (job: Job): boolean => /^(runner|wheel)\./.test(functionOf(job));
