import type { BusEvent } from './answers.ts';
import { type Api, type ApiError, urlOf } from './api.ts';
import { parseJson } from './json.ts';

/** Events come in batches, so that a storm of them costs a few renders. */
const BATCH_MS = 100;
const HEALTH_CHECK_MS = 2000;

export type Connection = 'connecting' | 'live' | 'reconnecting' | 'no_master';

export interface Listener {
  onEvents?(events: readonly BusEvent[]): void;
  onConnection?(connection: Connection): void;
  /** Whether it wants events while the tab is hidden. */
  readonly inBackground?: boolean;
}

/** The tab's one stream. A browser allows six connections to a host, so a hidden tab gives its own back. */
export class EventStream {
  connection: Connection = 'connecting';
  readonly #listeners = new Set<Listener>();
  #source: EventSource | undefined;
  #cursor: string | undefined;
  #batch: BusEvent[] = [];
  #isMasterUp = true;
  #isChecking = false;

  constructor(private readonly api: Api) {}

  /** Gives the function that stops it. */
  start(): () => void {
    const follow = () => this.#followVisibility();
    const timer = setInterval(() => void this.#checkHealth(), HEALTH_CHECK_MS);
    document.addEventListener('visibilitychange', follow);
    follow();
    return () => {
      clearInterval(timer);
      document.removeEventListener('visibilitychange', follow);
      this.#close();
    };
  }

  listen(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  #followVisibility(): void {
    const isWanted = !document.hidden || [...this.#listeners].some(({ inBackground }) => inBackground);
    if (!isWanted) this.#close();
    else if (!this.#source) this.#open();
  }

  #open(): void {
    this.#source = new EventSource(urlOf('events', { since: this.#cursor }));
    this.#source.onopen = () => this.#report(this.#isMasterUp ? 'live' : 'no_master');
    this.#source.onerror = () => this.#report(this.#isMasterUp ? 'reconnecting' : 'no_master');
    this.#source.onmessage = ({ data, lastEventId: cursor }) => {
      this.#cursor = cursor;
      if (this.#batch.length === 0) setTimeout(() => this.#deliver(), BATCH_MS);
      this.#batch.push({ ...parseJson<BusEvent>(data), cursor });
    };
  }

  /** Pages reload when the stream is live again, which is cheaper than a replay of hours. */
  #close(): void {
    this.#source?.close();
    this.#source = undefined;
    this.#cursor = undefined;
    this.#report('connecting');
  }

  #deliver(): void {
    const events = this.#batch.splice(0);
    for (const listener of this.#listeners) listener.onEvents?.(events);
  }

  /** The stream stays open while salt-api waits for its master, and a browser gives it up after an error status. */
  async #checkHealth(): Promise<void> {
    const source = this.#source;
    if (!source || this.#isChecking) return;
    this.#isChecking = true;
    try {
      await this.api.get('healthz', {}, AbortSignal.timeout(5 * HEALTH_CHECK_MS));
      this.#isMasterUp = true;
      if (source.readyState === EventSource.OPEN) this.#report('live');
      if (source.readyState !== EventSource.CLOSED) return;
      // An EventSource does not say why it was refused. This request finds an ended login.
      await this.api.get('muster/session');
      if (source === this.#source) this.#open();
    } catch (error) {
      this.#isMasterUp = (error as ApiError).code === 'UNREACHABLE';
      this.#report(this.#isMasterUp ? 'reconnecting' : 'no_master');
    } finally {
      this.#isChecking = false;
    }
  }

  #report(connection: Connection): void {
    if (connection === this.connection) return;
    this.connection = connection;
    for (const listener of this.#listeners) listener.onConnection?.(connection);
  }
}
