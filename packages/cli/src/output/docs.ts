import type { Dict } from '@muster/values';
import { say } from '../terminal.ts';
import type { Printer } from './printer.ts';
import { shown, sortedEntries } from './text.ts';

/** Prints manual pages, which are keyed by function. */
export function printDocs(pages: Dict, printer: Printer): void {
  if (printer.format !== undefined && printer.format !== 'grouped') {
    printer.print(pages);
    return;
  }
  for (const [name, page] of sortedEntries(pages))
    say(`${shown(name)}:\n\n${shown(page).replace(/^(?=.)/gm, '    ')}\n`);
}
