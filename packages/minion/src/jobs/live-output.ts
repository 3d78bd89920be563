import { StringDecoder } from 'node:string_decoder';
import type { Logger } from '@muster/config';
import type { OutputStream } from '@muster/host';
import { BACKOFF, pause, retryDelay } from '@muster/protocol';
import type { OutputWriter, Secrets } from '@muster/runtime';
import { messageOf } from '@muster/values';
import type { MasterCaller } from '../trees.ts';

/** Lines that come within this time share an event. */
const GATHER_MS = 100;
const PART_CHARACTERS = 16 * 1024;
/** How long a finished job waits for its last lines, so that their events come before its return's. */
const LAST_PARTS_MS = 2000;

export interface LiveOutputParts {
  readonly jid: string;
  readonly master: MasterCaller;
  readonly secrets: Pick<Secrets, 'shared' | 'settledLength'>;
  readonly log: Logger;
  /** How many have asked for the output so far. */
  followers(): number;
}

/** One stream of one command. */
class Source {
  readonly #decoder = new StringDecoder();
  #chunks: Buffer[] = [];
  #unsettled = '';
  hasEnded = false;

  add(chunk: Buffer): void {
    this.#chunks.push(chunk);
  }

  /** The lines that are complete, and that later output cannot turn into part of a secret. */
  take(secrets: LiveOutputParts['secrets']): string {
    const fresh = this.#decoder.write(Buffer.concat(this.#chunks.splice(0)));
    if (!this.hasEnded && !fresh.includes('\n')) {
      this.#unsettled += fresh;
      return '';
    }
    const text = this.#unsettled + fresh + (this.hasEnded ? this.#decoder.end() : '');
    const settled = this.hasEnded ? text.length : secrets.settledLength(text);
    this.#unsettled = text.slice(settled);
    if (settled === 0) return '';
    // A return loses the white space at its end before it is masked, which may leave a short secret alone.
    const body = text.slice(0, settled).trimEnd();
    const lines = secrets.shared(body) + text.slice(body.length, settled);
    return lines.endsWith('\n') ? lines : `${lines}\n`;
  }
}

function* partsOf(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const end = start + PART_CHARACTERS;
    const splitsPair = (text.codePointAt(end - 1) ?? 0) > 0xffff;
    yield text.slice(start, splitsPair ? end - 1 : end);
    start = splitsPair ? end - 1 : end;
  }
}

/**
 * Sends the masked output of a job's commands to the master while they run, once somebody follows the job. It never
 * holds a command up, and the return has whatever does not get through.
 */
export class LiveOutput {
  readonly #sources: Source[] = [];
  /** Kept, since each new follower needs them all. */
  readonly #parts: string[] = [];
  readonly #ended = new AbortController();
  #sending: Promise<void> | undefined;

  constructor(private readonly parts: LiveOutputParts) {}

  open(streams: readonly OutputStream[]): OutputWriter | undefined {
    if (streams.length === 0) return undefined;
    const sources = new Map(streams.map((stream) => [stream, new Source()]));
    this.#sources.push(...sources.values());
    return {
      write: (stream, chunk) => {
        sources.get(stream)?.add(chunk);
        this.#sending ??= this.#sendUntilEnded();
      },
      end() {
        for (const source of sources.values()) source.hasEnded = true;
      },
    };
  }

  async finish(): Promise<void> {
    this.#ended.abort();
    if (this.#sending) await Promise.race([this.#sending, pause(LAST_PARTS_MS)]);
  }

  async #sendUntilEnded(): Promise<void> {
    const { jid, master, secrets, log, followers } = this.parts;
    const { signal } = this.#ended;
    let [served, next, failures] = [0, 0, 0];
    for (
      let isLast = false;
      !isLast;
      await pause(failures ? retryDelay(BACKOFF.storage, failures) : GATHER_MS, signal)
    ) {
      isLast = signal.aborted;
      const count = followers();
      if (count === 0) continue;
      if (count > served) [served, next] = [count, 0];
      for (const source of this.#sources) for (const part of partsOf(source.take(secrets))) this.#parts.push(part);
      try {
        for (; next < this.#parts.length; next++)
          await master.call('job.output', { jid, part: next, text: this.#parts[next] ?? '' });
        failures = 0;
      } catch (error) {
        if (failures++ === 0)
          log.warn({ jid }, `The job's output does not reach those who follow it: ${messageOf(error)}`);
      }
    }
  }
}
