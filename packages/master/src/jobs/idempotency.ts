/**
 * Starts a job once for each idempotency key. The key goes into the job's `origin`, which is unique in the store, so it
 * is written in the job's own transaction, holds between masters, and ends with the job. Beside it lies a digest of the
 * request, by which a repeat is told from another request that uses the same key.
 */
import { createHash, createHmac } from 'node:crypto';
import { encode, type idempotencyFields } from '@muster/protocol';
import { type InferRecord, MusterError, type Plain } from '@muster/values';
import type { KeyChain } from '../keys/key-chain.ts';
import type { ClaimedJob, JobWrite, Store } from '../store/store.ts';
import { Turns } from '../store/turns.ts';

export type KeyedRequest = InferRecord<typeof idempotencyFields> & { readonly user: string };

/** Ties a job to its key. The store refuses the whole transaction if another master has just used that key. */
export type Claim = (write: JobWrite) => JobWrite;

export interface Attempt<Answer> {
  /** All that a repeat must have in common with the first request. */
  readonly asked: Plain;
  start(claim?: Claim): Promise<Answer>;
  recall(jid: string): Promise<Answer>;
}

/** What the origins of all the key's jobs begin with. */
function prefixOf({ user, idempotency_key }: KeyedRequest): string {
  const hash = createHash('sha256').update(JSON.stringify([user, idempotency_key]));
  return `key ${hash.digest('base64url')} `;
}

/** In hex, since a part may hold any text and the store compares origins by range. */
function originOf(request: KeyedRequest): string {
  return prefixOf(request) + Buffer.from(request.part_of?.part ?? '').toString('hex');
}

/** Keyed with a private key of the master's, so that the store alone gives no way to guess a secret argument. */
function digestOf(request: KeyedRequest, asked: Plain, { privateKey }: KeyChain['current']): string {
  return createHmac('sha256', privateKey.export({ type: 'pkcs8', format: 'der' }))
    .update(`muster request ${prefixOf(request)}`)
    .update(encode(request.part_of ? ['whole', request.part_of.request] : ['single', asked]))
    .digest('base64url');
}

export class Idempotency {
  readonly #turns = new Turns();

  constructor(
    private readonly store: Pick<Store, 'claimedJobs'>,
    private readonly keys: { readonly chain: KeyChain },
  ) {}

  once<Answer>(request: KeyedRequest, { asked, start, recall }: Attempt<Answer>): Promise<Answer> {
    if (request.idempotency_key === undefined) return start();
    const [prefix, origin] = [prefixOf(request), originOf(request)];
    return this.#turns.take(prefix, async () => {
      // Any job of the key tells what was asked under it.
      const [first] = await this.store.claimedJobs(prefix, 1);
      if (first) this.#checkSame(request, asked, first);
      const [nearest] = first ? await this.store.claimedJobs(origin, 1) : [];
      if (nearest?.origin === origin) return recall(nearest.jid);
      const requestDigest = digestOf(request, asked, this.keys.chain.current);
      return start((write) => ({ ...write, job: { ...write.job, requestDigest }, origin, refusesRepeat: true }));
    });
  }

  /** The jobs of a request whose parts begin with the given one, oldest first. */
  async started(request: KeyedRequest): Promise<string[]> {
    const [first] = await this.store.claimedJobs(prefixOf(request), 1);
    if (!first) return [];
    this.#checkSame(request, null, first);
    return (await this.store.claimedJobs(originOf(request))).map(({ jid }) => jid).sort();
  }

  #checkSame(request: KeyedRequest, asked: Plain, { jid, requestDigest }: ClaimedJob): void {
    const { current, former } = this.keys.chain;
    if ([current, ...former].some((identity) => digestOf(request, asked, identity) === requestDigest)) return;
    throw new MusterError(
      'IDEMPOTENCY_KEY_REUSED',
      `This idempotency key started the job ${jid} for a different request. Nothing more was started.`,
    );
  }
}
