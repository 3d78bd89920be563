// A function that accepts any keyword would swallow `test=True` and then act. So a request for a dry run is refused
// unless the function declares `test`, or says why the request is safe with it.
import { str } from './repr.ts';
import type { Signature } from './signature.ts';
import type { Value } from './value.ts';

export interface DryRunTraits {
  /** It changes nothing, so `test` is a keyword like any other. */
  readonly readOnly?: boolean;
  /** It hands its keywords to another function, which makes the dry run or refuses it. */
  readonly relays?: boolean;
}

/** Only a value that plainly says no counts as no. */
export function asksForDryRun(keyword: string, value: Value): boolean {
  return /^(test|dry[-_]?run)$/i.test(keyword) && !/^(false|no|off|0|none|)$/i.test(str(value));
}

/** The keyword that asks for a dry run which `callee` would not make, if there is one. */
export function unheededDryRun(
  callee: Signature & DryRunTraits,
  keywords: ReadonlyMap<string, Value>,
): string | undefined {
  if (callee.readOnly || callee.relays) return undefined;
  const declares = (name: string): boolean =>
    Object.hasOwn(callee.params ?? {}, name) || Object.hasOwn(callee.options ?? {}, name);
  for (const [keyword, value] of keywords) if (asksForDryRun(keyword, value) && !declares(keyword)) return keyword;
  return undefined;
}
