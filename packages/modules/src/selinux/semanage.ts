import { observed, runQuery } from '@muster/host';
import type { Observer } from '@muster/runtime';

/** The matches among the lines that semanage lists. It loads the whole policy each time, so a state run asks once. */
export async function listed(runtime: Observer, words: readonly string[], line: RegExp): Promise<string[][]> {
  const argv = ['semanage', ...words];
  const listing = await observed(runtime, argv.join(' '), () => runQuery(runtime, argv));
  return Array.from(listing.matchAll(line), (match) => match.slice(1));
}

/** The options that have a value. */
export function givenOptions(values: Record<string, string | undefined>): string[] {
  return Object.entries(values).flatMap(([option, value]) => (value ? [`--${option}=${value}`] : []));
}
