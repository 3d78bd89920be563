import { isList, pythonRegex, type RegexFlags, type Schema, str, t } from '@muster/values';

const FLAG_BITS: Readonly<Record<string, number>> = {
  I: 2,
  IGNORECASE: 2,
  L: 4,
  LOCALE: 4,
  M: 8,
  MULTILINE: 8,
  S: 16,
  DOTALL: 16,
  U: 32,
  UNICODE: 32,
  X: 64,
  VERBOSE: 64,
  A: 256,
  ASCII: 256,
};

export const regexFlags: Schema<RegexFlags> = t
  .custom<RegexFlags>("flags of Python's re, such as [IGNORECASE, MULTILINE]", (value) => {
    const flags = (isList(value) ? value : [value]).map((flag) =>
      typeof flag === 'number' ? flag : FLAG_BITS[str(flag).toUpperCase()],
    );
    if (!flags.every((flag) => flag !== undefined)) return undefined;
    const has = (bit: number): boolean => flags.some((flag) => flag & bit);
    return { ignoreCase: has(2), multiline: has(8), dotAll: has(16), verbose: has(64) };
  })
  .default({ multiline: true })
  .about("Flags of Python's re, by name or as a number. By default, MULTILINE.");

/** A pattern that matches the text as it is. */
export function literalPattern(text: string): string {
  return text.replace(/[()[\]{}?*+\-|^$\\.&~# \t\n\r\v\f]/g, '\\$&');
}

export function searches(pattern: string, text: string, flags: RegexFlags = { multiline: true }): boolean {
  return pythonRegex(pattern, flags).test(text);
}
