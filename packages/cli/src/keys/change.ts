import type { Client } from '@muster/client';
import { idsByGroup, KEY_STATES, type KeyAction, type KeyState, matchesAny } from '@muster/protocol';
import { EXIT } from '../exit.ts';
import type { Printer } from '../output/printer.ts';
import { printable } from '../output/text.ts';
import { readLine, STDOUT, say, warn, write } from '../terminal.ts';

export type KeyStore = Pick<Client, 'listKeys' | 'changeKeys'>;

export interface ChangeOptions {
  readonly yes?: boolean;
  readonly quiet?: boolean;
  readonly includeAll?: boolean;
  readonly includeAccepted?: boolean;
  readonly includeRejected?: boolean;
  readonly includeDenied?: boolean;
}

const DONE: Record<KeyAction, string> = { accept: 'accepted', reject: 'rejected', delete: 'deleted' };

export function statesInReach(action: KeyAction, options: ChangeOptions): readonly KeyState[] {
  if (action === 'delete') return KEY_STATES;
  const states: KeyState[] = ['pending'];
  if (action === 'accept' && (options.includeRejected || options.includeAll)) states.push('rejected');
  if (action === 'reject' && (options.includeAccepted || options.includeAll)) states.push('accepted');
  if (options.includeDenied) states.push('denied');
  return states;
}

function confirm(action: KeyAction): boolean {
  const yesByDefault = action !== 'delete';
  write(STDOUT, `Proceed? ${yesByDefault ? '[n/Y]' : '[N/y]'} `);
  const answer = readLine()?.trim();
  if (answer === undefined) warn('\nNo answer came, so nothing has changed. Pass -y to go ahead without one.');
  return answer === '' ? yesByDefault : /^y/i.test(answer ?? '');
}

export async function changeKeys(
  store: KeyStore,
  printer: Printer,
  action: KeyAction,
  patterns: string,
  options: ChangeOptions,
): Promise<number> {
  const states = statesInReach(action, options);
  const chosen = (await store.listKeys()).filter(({ id, state }) => states.includes(state) && matchesAny(patterns, id));
  if (chosen.length === 0) {
    // Scripts know these words of Salt's, which says "unaccepted" for a deletion too.
    const kinds = ['unaccepted', ...(action === 'delete' ? [] : states.slice(1))].join(' or ');
    if (!options.quiet) say(`The key glob '${printable(patterns)}' does not match any ${kinds} keys.`);
    return EXIT.ok;
  }
  if (!(options.quiet && options.yes)) {
    say(`The following keys are going to be ${DONE[action]}:`);
    printer.print(idsByGroup(chosen), { out: 'key' });
  }
  if (!options.yes && !confirm(action)) return EXIT.ok;

  const changed = new Set((await store.changeKeys(action, chosen)).map(({ id }) => id));
  const ids = [...new Set(chosen.map(({ id }) => id))].sort();
  for (const id of ids) {
    if (!changed.has(id)) warn(`The key for minion ${id} was not ${DONE[action]}: it changed after it was listed.`);
    else if (!options.quiet) say(`Key for minion ${printable(id)} ${DONE[action]}.`);
  }
  return ids.every((id) => changed.has(id)) ? EXIT.ok : EXIT.failed;
}
