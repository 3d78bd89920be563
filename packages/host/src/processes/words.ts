/** An option with its value, or nothing when there is no value. */
export function valued(option: string, value: string | number | undefined): string[] {
  return value === undefined ? [] : [option, String(value)];
}

/** Words for a command line, if the condition holds. */
export function when(condition: boolean | undefined, ...words: string[]): string[] {
  return condition ? words : [];
}
