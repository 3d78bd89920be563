import type { Client, Verdict } from '@muster/client';
import { isOpen, tags } from '@muster/protocol';
import { messageOf, t } from '@muster/values';
import type { Printer } from '../output/printer.ts';
import { shown, shownLines } from '../output/text.ts';
import { STDERR, STDOUT, warn, write } from '../terminal.ts';
import type { Display } from './display.ts';
import { clearProgress } from './progress.ts';
import type { Watcher } from './run.ts';

const outputEvent = t.record({ id: t.string, part: t.int, text: t.string });

interface Heard {
  nextPart: number;
  printed: string;
  /** The start of a line that is longer than one part. */
  unfinished: string;
  hasReturned?: true;
}

/** Prints each minion's lines as they come, after its id. */
export class LiveOutput {
  readonly #heard = new Map<string, Heard>();
  /** Otherwise a program reads the returns, so they stay whole and the lines go to standard error. */
  readonly replacesReturns: boolean;

  constructor(
    private readonly printer: Printer,
    isStatic = false,
  ) {
    this.replacesReturns = !isStatic && printer.format === undefined && !printer.writesToFile;
  }

  /** As `client.follow`, while it prints the output that is fired after `since`. */
  async *follow(
    client: Client,
    jid: string,
    since: string | undefined,
    options: Parameters<Client['follow']>[1],
  ): ReturnType<Client['follow']> {
    const over = new AbortController();
    const watch = async (): Promise<void> => {
      for await (const { data } of client.events({ tag: tags.jobOutput(jid, '*'), since, signal: over.signal }))
        this.#take(outputEvent.read(data));
    };
    watch().catch((error) => warn(`Further output will come only with the returns: ${messageOf(error)}`));
    try {
      for await (const change of client.follow(jid, options)) {
        if (!isOpen(change.outcome) && change.result) this.#heardFrom(change.id).hasReturned = true;
        yield change;
      }
    } finally {
      over.abort();
    }
  }

  /** For a job that sends its output. */
  watcher(client: Client): Watcher {
    let since: string | undefined;
    return {
      async start(start) {
        since = await client.eventCursor();
        return start({ follow: true });
      },
      // The lines were masked, and the return that goes on from them has to be too.
      follow: (jid, options) => this.follow(client, jid, since, { ...options, masked: this.replacesReturns }),
    };
  }

  /** Of a return that goes on from the lines that were printed, only the rest is. Any other is left to `usual`. */
  displayOver(usual: Display): Display {
    if (!this.replacesReturns) return usual;
    return { ...usual, add: (verdict) => (this.#printRest(verdict) ? undefined : usual.add?.(verdict)) };
  }

  #heardFrom(id: string): Heard {
    const heard = this.#heard.get(id) ?? { nextPart: 0, printed: '', unfinished: '' };
    this.#heard.set(id, heard);
    return heard;
  }

  #take({ id, part, text }: { id: string; part: number; text: string }): void {
    const heard = this.#heardFrom(id);
    // The parts come again for each follower who joins.
    if (part !== heard.nextPart || heard.hasReturned) return;
    heard.nextPart++;
    const end = text.lastIndexOf('\n') + 1;
    if (end > 0) {
      const lines = heard.unfinished + text.slice(0, end);
      heard.unfinished = '';
      if (this.replacesReturns) heard.printed += lines;
      this.#print(id, lines);
    }
    heard.unfinished += text.slice(end);
  }

  #printRest({ id, result, outcome }: Verdict): boolean {
    const whole = result?.return;
    if (!result || typeof whole !== 'string' || outcome === 'interrupted') return false;
    const { printed } = this.#heardFrom(id);
    const isAllPrinted = printed.trimEnd() === whole.trimEnd();
    // A minion that has printed nothing must still be seen to have returned.
    if (isAllPrinted ? printed === '' : !whole.startsWith(printed)) return false;
    if (!isAllPrinted) this.#print(id, whole.slice(printed.length));
    this.#heardFrom(id).printed = '';
    if (result.retcode !== 0) warn(`${id} ended with the return code ${result.retcode}`);
    return true;
  }

  #print(id: string, text: string): void {
    const prefix = this.printer.style.paint('cyan', shown(id).replaceAll('\n', ' '));
    clearProgress();
    write(
      this.replacesReturns ? STDOUT : STDERR,
      shownLines(text)
        .map((line) => `${prefix}: ${line}\n`)
        .join(''),
    );
  }
}
