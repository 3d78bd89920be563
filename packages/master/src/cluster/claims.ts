import { randomUUID } from 'node:crypto';
import { type Introduction, pause } from '@muster/protocol';
import type { Sessions } from '../link/sessions.ts';
import type { Cluster } from '../store/cluster.ts';
import type { Notice } from '../store/notices.ts';

/** For the holder's own probe, and a commit each way. */
const ANSWER_MS = 2500;

/** Decides which master a daemon belongs to, so that a cloned machine cannot be connected to two. */
export class Claims {
  readonly #questions = new Map<string, (isAlive: boolean) => void>();

  constructor(
    private readonly cluster: Cluster,
    private readonly sessions: Sessions,
  ) {}

  /** Whether another process with this key is connected to another master, and answers. */
  async hasRivalElsewhere({ id, instance }: Introduction): Promise<boolean> {
    const holder = this.cluster.otherHolderOf(id);
    if (!holder || holder.instance === instance) return false;
    const question = randomUUID();
    const answered = new AbortController();
    this.#questions.set(question, (isAlive) => answered.abort(isAlive));
    this.cluster.tell({ type: 'probe', id, question });
    await pause(ANSWER_MS, answered.signal);
    this.#questions.delete(question);
    return answered.signal.reason === true;
  }

  /** Gives false if another master has taken the minion again already. */
  async claim({ id, instance }: Introduction): Promise<boolean> {
    await this.cluster.claim(id, instance);
    return this.cluster.holds(id);
  }

  async answer({ id, question }: Notice<'probe'>): Promise<void> {
    if (!this.cluster.holds(id)) return;
    const session = this.sessions.daemon(id);
    const isAlive = session !== undefined && (await this.sessions.answersProbe(session));
    this.cluster.tell({ type: 'answer', question, isAlive });
  }

  takeAnswer({ question, isAlive }: Notice<'answer'>): void {
    this.#questions.get(question)?.(isAlive);
  }
}
