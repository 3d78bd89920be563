import { ExecutionError } from '@muster/host';
import { type Dict, isDict, isList, str, type Value } from '@muster/values';

const FIELD = /(\{\w+(?:\[[^[\]{}]+\])*\})/;
const MAX_EXPANSIONS = 1000;

function valuesOf(field: string, sources: Dict): string[] {
  const [name = '', ...keys] = field.match(/[^[\]{}]+/g) ?? [];
  let found: Value | undefined = sources.get(name);
  if (found === undefined)
    throw new ExecutionError(`there is no field {${name}}, only ${[...sources.keys()].join(', ')}`);
  for (const key of keys) found = isDict(found) ? found.get(key) : isList(found) ? found[Number(key)] : undefined;
  return (isDict(found) ? [...found.keys()] : [found ?? []].flat()).map(str);
}

/**
 * Fills in fields such as `{minion}` and `{pillar[roles]}`. A list or a dictionary gives a text for each member, and a
 * missing key gives none. What is filled in is never read for further fields.
 */
export function expanded(pattern: string, sources: Dict): string[] {
  // Text and fields take turns.
  const pieces = pattern.split(FIELD);
  if (pieces.some((piece, index) => index % 2 === 0 && /[{}]/.test(piece)))
    throw new ExecutionError(`a field of ${pattern} is not of the form {minion} or {pillar[KEY]}`);
  let choices = [new Map<string, string>()];
  for (const field of new Set(pieces.filter((_, index) => index % 2 === 1))) {
    const values = valuesOf(field, sources);
    if (choices.length * values.length > MAX_EXPANSIONS)
      throw new ExecutionError(`${pattern} stands for more than ${MAX_EXPANSIONS} names`);
    choices = choices.flatMap((chosen) => values.map((value) => new Map(chosen).set(field, value)));
  }
  return choices.map((chosen) => pieces.map((piece) => chosen.get(piece) ?? piece).join(''));
}
