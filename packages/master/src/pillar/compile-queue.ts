import type { Requester } from '@muster/protocol';
import { MusterError } from '@muster/values';
import { FairQueue } from '../fair-queue.ts';
import { digestOf } from './outline.ts';

/** Of the requests that wait. Each minion's first is always taken, so that the others cannot shut it out. */
const MAX_BYTES_PER_MINION = 32 * 1024 * 1024;
const MAX_BYTES = 256 * 1024 * 1024;
/** So that small requests are bounded in number too. */
const BYTES_PER_REQUEST = 16 * 1024;

interface Waiting<Result> {
  readonly id: string;
  readonly digest: string;
  readonly bytes: number;
  readonly askers: Set<Requester>;
  readonly compile: () => Promise<Result>;
  readonly result: Promise<Result>;
  settle(result: Promise<Result>): void;
}

function isAbandoned({ askers }: Waiting<unknown>): boolean {
  for (const asker of askers) if (asker.isEnded) askers.delete(asker);
  return askers.size === 0;
}

/** The compiles that minions wait for. Minions take turns, and none has more than half of the workers. */
export class CompileQueue<Result> {
  readonly #queue = new FairQueue<Waiting<Result>>();
  /** The minion of each compile that runs. */
  readonly #running: string[] = [];
  #bytes = 0;

  constructor(private readonly workers: number) {}

  /** Equal `request`s that wait share one compile, which begins after all of them were made, and so is fresh for each. */
  add(asker: Requester, request: Uint8Array, compile: () => Promise<Result>): Promise<Result> {
    const { id } = asker.who;
    for (const waiting of this.#queue.remove(id, isAbandoned)) this.#drop(waiting);
    const [digest, bytes, own] = [digestOf(request), request.length + BYTES_PER_REQUEST, this.#queue.of(id)];
    const same = own.find((waiting) => waiting.digest === digest);
    same?.askers.add(asker);
    if (same) return same.result;
    const ownBytes = own.reduce((sum, waiting) => sum + waiting.bytes, bytes);
    if (own.length > 0 && (ownBytes > MAX_BYTES_PER_MINION || this.#bytes + bytes > MAX_BYTES)) {
      const full = `The queue of pillars to compile has no more room for this minion, which has ${own.length} in it`;
      throw new MusterError('LIMIT_EXCEEDED', full);
    }
    let settle: Waiting<Result>['settle'] = () => {};
    const result = new Promise<Result>((resolve) => {
      settle = resolve;
    });
    this.#queue.push(id, { id, digest, bytes, askers: new Set([asker]), compile, result, settle });
    this.#bytes += bytes;
    this.#advance();
    return result;
  }

  #drop({ bytes, settle }: Waiting<Result>): void {
    this.#bytes -= bytes;
    settle(Promise.reject(new MusterError('SESSION_ENDED', 'The session ended before its pillar was compiled')));
  }

  #advance(): void {
    const hasShareLeft = (id: string): boolean => this.#running.filter((each) => each === id).length < this.workers / 2;
    while (this.#running.length < this.workers) {
      const next = this.#queue.shift(hasShareLeft);
      if (!next) return;
      if (isAbandoned(next)) this.#drop(next);
      else this.#begin(next);
    }
  }

  #begin({ id, bytes, compile, settle }: Waiting<Result>): void {
    this.#bytes -= bytes;
    this.#running.push(id);
    settle(
      compile().finally(() => {
        this.#running.splice(this.#running.indexOf(id), 1);
        this.#advance();
      }),
    );
  }
}
