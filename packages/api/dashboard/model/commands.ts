import type { Job, JobResult, Json } from '../server/answers.ts';
import { isObject } from '../server/json.ts';
import { unwrapped } from './states.ts';
import { countOf } from './words.ts';

const MAX_NAMED_MINIONS = 2;

export const functionOf = ({ fun }: Pick<Job, 'fun'>): string => [fun].flat().join(', ');

export const ranOnMaster = (job: Job): boolean => /^(runner|wheel)\./.test(functionOf(job));

/** A long list is counted, since its first ids would read like those of any other. */
export function targetOf({ tgt, tgt_type }: Pick<Job, 'tgt' | 'tgt_type'>): string {
  const text = Array.isArray(tgt) ? tgt.join(tgt_type === 'compound' ? ' ' : ',') : String(tgt);
  const listed = tgt_type === 'list' ? text.split(',').length : 0;
  return listed > MAX_NAMED_MINIONS ? `a list of ${countOf(listed, 'minion')}` : text;
}

/** The master stores a runner's return inside a description of its call. */
export function returnOf(job: Job, { return: stored }: JobResult): Json {
  return ranOnMaster(job) && isObject(stored) && 'return' in stored ? unwrapped(stored.return) : stored;
}
