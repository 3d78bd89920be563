// In a large fleet heartbeats are far apart. In between, the kernel sends each host a TCP keepalive probe, which costs
// this process nothing. The kernel never decides a loss: its probes are a second apart at best, so a lossy link would
// flap. A host that misses one probe is only sent its next heartbeat early, which TCP repeats much faster.
import type { Connection, LinkState } from '@muster/protocol';

/** The kernel's timers fire a little late. */
const TIMER_SLACK_MS = 200;

type Link = Pick<Connection, 'linkState' | 'keepAliveEvery'>;

export type Finding =
  /** The host has missed a keepalive probe. */
  | { readonly kind: 'quiet' }
  /** A heartbeat or its echo may be waiting behind a transfer, which last moved at this time. */
  | { readonly kind: 'transfer'; readonly movedAt: number };

/** Reads the kernel's view of one daemon's two connections. */
export class LinkWatch {
  #lookAt = 0;
  #askedAt = 0;
  /** While a beat is unanswered. `end` is a place in the publish connection's bytes that is not before that beat. */
  #beat: { end?: number } | undefined;

  constructor(
    private readonly requester: Link,
    private readonly subscriber: Link,
  ) {}

  asked(at: number): void {
    this.#askedAt = at;
    this.#beat ??= {};
  }

  answered(beatAt: number): void {
    this.#beat = beatAt < this.#askedAt ? {} : undefined;
  }

  look(now: number, keepaliveSeconds: number): Finding | undefined {
    if (!this.#beat && now < this.#lookAt) return undefined;
    this.subscriber.keepAliveEvery(keepaliveSeconds);
    const publish = this.subscriber.linkState();
    if (!publish) return undefined;
    if (this.#beat) {
      this.#beat.end ??= publish.writtenBytes;
      return this.#transfer(publish, publish.ackedBytes < this.#beat.end, now);
    }
    const heardAt = now - Math.min(publish.sinceAckMs, publish.sinceDataMs);
    this.#lookAt = heardAt + keepaliveSeconds * 1000 + publish.roundTripMs + TIMER_SLACK_MS;
    return now >= this.#lookAt ? { kind: 'quiet' } : undefined;
  }

  #transfer(publish: LinkState, isBeatOnItsWay: boolean, now: number): Finding | undefined {
    const request = this.requester.linkState();
    if (!request) return undefined;
    // The kernel of a frozen minion acknowledges too. So that counts only while the beat itself has not got through.
    const sending = isBeatOnItsWay ? [publish, request].filter(({ isSending }) => isSending) : [];
    const sinceMs = Math.min(request.sinceDataMs, ...sending.map(({ sinceAckMs }) => sinceAckMs));
    return { kind: 'transfer', movedAt: now - sinceMs };
  }
}
