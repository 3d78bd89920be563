import type { MasterConnection } from '@muster/client';
import { type BusEvent, Recent } from '@muster/protocol';
import { dict, dumpJson } from '@muster/values';

const PAGES_BYTES = 4 * 1024 * 1024;
const TEXTS_BYTES = 16 * 1024 * 1024;
/** What a page or an event takes besides its text. */
const ENTRY_BYTES = 300;

/** An event as it is sent. The other forms are parts of `block`. */
export interface EventText {
  /** A whole server-sent event: its `id`, `tag` and `data` lines. */
  readonly block: Buffer;
  /** Where its `data` line begins. */
  readonly dataAt: number;
}

export interface EventPage {
  readonly events: readonly { readonly event: BusEvent; readonly text: EventText }[];
  readonly cursor: string;
}

export function textOf({ cursor, tag, data }: BusEvent): EventText {
  const head = `id: ${cursor}\ntag: ${tag}\n`;
  return { block: Buffer.from(`${head}data: ${dumpJson(dict({ tag, data }))}\n\n`), dataAt: Buffer.byteLength(head) };
}

/** Reads events from the master. Streams at the same place share one request, and all share the text of an event. */
export class EventPages {
  readonly #asked = new Map<string, Promise<EventPage | undefined>>();
  readonly #pages = new Recent<EventPage>(PAGES_BYTES);
  readonly #texts = new Recent<EventText>(TEXTS_BYTES);

  constructor(private readonly master: MasterConnection) {}

  /** Gives nothing once the server stops. */
  read(tag: string, since: string): Promise<EventPage | undefined> {
    const key = `${since}\n${tag}`;
    const known = this.#pages.get(key);
    if (known) return Promise.resolve(known);
    const asked = this.#asked.get(key) ?? this.#ask(key, tag, since).finally(() => this.#asked.delete(key));
    this.#asked.set(key, asked);
    return asked;
  }

  async #ask(key: string, tag: string, since: string): Promise<EventPage | undefined> {
    const answer = await this.master.read('events.read', { tag, since });
    if (!answer) return undefined;
    const events = answer.events.map((event) => ({ event, text: this.#textOf(event) }));
    const page = { events, cursor: answer.cursor };
    const bytes = events.reduce((sum, { text }) => sum + ENTRY_BYTES + text.block.length, ENTRY_BYTES + key.length);
    if (answer.cursor !== since && since !== 'oldest') this.#pages.set(key, page, bytes);
    return page;
  }

  #textOf(event: BusEvent): EventText {
    const known = this.#texts.get(event.cursor);
    if (known) return known;
    const text = textOf(event);
    this.#texts.set(event.cursor, text, ENTRY_BYTES + text.block.length);
    return text;
  }
}
