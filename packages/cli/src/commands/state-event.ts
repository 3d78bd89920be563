import type { BusEvent, FunctionCall } from '@muster/protocol';
import { bindArguments, callArguments, t } from '@muster/values';
import { EXIT } from '../exit.ts';
import { json } from '../output/outputters.ts';
import { printable } from '../output/text.ts';
import { say } from '../terminal.ts';

export const STATE_EVENT = 'state.event';

export const STATE_EVENT_PAGE = `Print events from the master's bus: the tag, a tab, and the data as JSON.

state.event(tagmatch='*', count=-1, quiet=False, pretty=False, since=None, cursors=False)

Arguments:
    tagmatch: a glob over tags
    count: stop after this many events
    quiet: print nothing, only wait
    pretty: indent the JSON
    since: start after this cursor, or at 'oldest'; fails if events in between are no longer kept
    cursors: print each event's cursor in a third column

CLI Example:

    salt-run state.event 'salt/presence/*' cursors=True`;

const NODES = ['master', 'minion'] as const;

/** Opens the bus of the node that was asked for, or else that of the command. */
export type Bus = (
  node: (typeof NODES)[number] | undefined,
  wanted: { tag: string; since: string | undefined },
) => AsyncIterable<BusEvent> | Promise<AsyncIterable<BusEvent>>;

const SIGNATURE = {
  params: {
    tagmatch: t.text.default('*'),
    count: t.int.default(-1),
    quiet: t.boolean.default(false),
    sock_dir: t.text.optional(),
    pretty: t.boolean.default(false),
    node: t.oneOf(NODES).optional(),
  },
  options: { since: t.text.optional(), cursors: t.boolean.default(false) },
};

export function eventLine(
  { tag, data, cursor }: BusEvent,
  { pretty, cursors }: { pretty: boolean; cursors: boolean },
): string {
  // Minions choose tags, and one must not pass for a line or a column of its own.
  const columns = [printable(tag).replace(/[\t\n]/g, ' '), json(data, { indent: pretty ? 'pretty' : -1 })];
  return (cursors ? [...columns, cursor] : columns).join('\t');
}

/** Runs in the command and not in a daemon, so that a slow reader holds up nobody else. */
export async function followEvents(bus: Bus, { arg, words }: FunctionCall): Promise<number> {
  const { tagmatch, count, quiet, since, node, ...layout } = bindArguments(SIGNATURE, callArguments(arg, words));
  let seen = 0;
  for await (const event of await bus(node, { tag: tagmatch, since })) {
    const hasReader = quiet || say(eventLine(event, layout));
    seen += 1;
    if (!hasReader || (count >= 0 && seen >= count)) break;
  }
  return EXIT.ok;
}
