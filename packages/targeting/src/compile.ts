import { type Dict, isDict, isList, MusterError, repr, str, typeName, type Value } from '@muster/values';
import { compoundTarget, expressionOf } from './compound.ts';
import { Nodegroups } from './nodegroups.ts';
import { listTarget, SIMPLE_TARGETS, type SimpleType } from './simple.ts';
import { Excerpt, type Target } from './target.ts';

export interface TargetOptions {
  /** Between the keys of a grain or pillar target. In a compound target each term names its own. */
  readonly delimiter?: string;
  readonly nodegroups?: Dict;
}

export const TARGET_TYPES: readonly string[] = [...Object.keys(SIMPLE_TARGETS), 'nodegroup', 'compound'];

function textOf(value: Value): string {
  if (value !== null && !isDict(value) && !isList(value)) return str(value);
  return new Excerpt(repr(value)).fail(`expected text, not a ${typeName(value)}`);
}

/** Checks a target and prepares it for matching many minions. Throws `INVALID_TARGET` if it is malformed. */
export function compileTarget(tgt: Value, tgtType: string, options: TargetOptions = {}): Target {
  return compileWith(new Nodegroups(options.nodegroups ?? new Map()), tgt, tgtType, options.delimiter);
}

export function compileWith(nodegroups: Nodegroups, tgt: Value, tgtType: string, delimiter = ':'): Target {
  if (!TARGET_TYPES.includes(tgtType)) {
    throw new MusterError(
      'INVALID_TARGET',
      `The target type must be one of ${TARGET_TYPES.join(', ')}, not ${repr(tgtType)}`,
    );
  }
  if (tgtType === 'compound') {
    return compoundTarget(expressionOf(isList(tgt) ? tgt.map(textOf) : textOf(tgt)), (name) => nodegroups.target(name));
  }
  if (tgtType === 'list' && isList(tgt)) return listTarget(tgt.map(textOf));
  const source = new Excerpt(textOf(tgt));
  // An unset shell variable gives this, and as a regular expression it would match the whole fleet.
  if (source.text === '') source.fail('it is empty');
  if (tgtType === 'nodegroup') return nodegroups.target(source);
  return SIMPLE_TARGETS[tgtType as SimpleType](source, delimiter);
}
