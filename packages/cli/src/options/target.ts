import { UsageError } from '../exit.ts';
import { flag, type Given, option, read, refused } from './table.ts';

/** Keyed by Salt's name for the type of target. */
const TARGET_TYPES = {
  pcre: flag('-E, --pcre', 'the target is a regular expression over ids'),
  list: flag('-L, --list', 'the target is a list of ids'),
  grain: flag('-G, --grain', 'the target is grain:glob'),
  grain_pcre: flag('-P, --grain-pcre', 'the target is grain:regex'),
  pillar: flag('-I, --pillar', 'the target is pillar:glob'),
  pillar_pcre: flag('-J, --pillar-pcre', 'the target is pillar:regex'),
  ipcidr: flag('-S, --ipcidr', 'the target is an address or a subnet'),
  nodegroup: flag('-N, --nodegroup', 'the target is the name of a nodegroup'),
  compound: flag('-C, --compound', 'the target combines matchers with and, or and not'),
};

export const TARGET_OPTIONS = {
  ...TARGET_TYPES,
  range: refused('-R, --range', 'there is no range server; use a nodegroup or a list'),
  delimiter: option('--delimiter TEXT', read.text, 'separates the levels of a grain or pillar key (default ":")'),
};

export interface Target {
  readonly tgt: string | string[];
  readonly tgt_type: string;
  readonly delimiter?: string;
}

export function readTarget(expression: string, options: Given<typeof TARGET_OPTIONS>): Target {
  const types = (Object.keys(TARGET_TYPES) as (keyof typeof TARGET_TYPES)[]).filter((type) => options[type]);
  if (types.length > 1) throw new UsageError(`a target has one type, not ${types.join(' and ')}`);
  const [type = 'glob'] = types;
  const tgt = type === 'list' ? expression.split(/[\s,]+/).filter(Boolean) : expression;
  return { tgt, tgt_type: type, delimiter: options.delimiter };
}

export function listTarget(ids: readonly string[]): Target {
  return { tgt: [...ids], tgt_type: 'list' };
}
