import { randomUUID } from 'node:crypto';
import {
  type Ending,
  funAndArg,
  type Introduction,
  type JobOrder,
  MISSED_BEATS,
  type MinionSession,
  type OpenJob,
} from '@muster/protocol';
import type { Plain } from '@muster/values';
import { dryRunRefusal } from './dry-run.ts';
import type { SaltHost, SaltPresence } from './host.ts';
import type { ProbeAnswer } from './probe.ts';

/** What a session needs of its minion's SUB socket. */
interface PublishChannel {
  readonly retryMs: number;
  readonly connection: { close(): void };
  probe(id: string): void;
  send(job: Record<string, Plain | undefined>, id: string): void;
}

/** A job may be between its end and its return when one probe looks. */
const MISSES_OF_A_DEAD_JOB = 2;

/** A publish connection that a minion has shown to be its own. Its heartbeats are probes. */
export class SaltSession implements MinionSession {
  readonly who: Introduction;
  readonly startedAt: number;
  readonly isSubscribed = true;
  readonly heldBytes = 0;
  nextBeatAt = 0;
  echoes = 1;
  isEnded = false;
  presence: SaltPresence | undefined;
  /** The jobs that have not returned, with when each was sent and how many probes since have not found it. */
  readonly #awaited = new Map<string, { sentAt: number; misses: number }>();

  constructor(
    id: string,
    readonly openJobs: readonly OpenJob[],
    readonly pillarenv: string | undefined,
    private readonly subscriber: PublishChannel,
    private readonly host: SaltHost,
  ) {
    this.who = { id, role: 'daemon', instance: randomUUID(), runs_returners: true };
    this.startedAt = host.clock.steady();
    for (const { jid } of openJobs) this.#awaited.set(jid, { sentAt: 0, misses: 0 });
  }

  /** Each probe starts a process on the minion, so they have an interval of their own. */
  beat(at: number): void {
    this.nextBeatAt = at + this.subscriber.retryMs;
    this.subscriber.probe(this.who.id);
  }

  heard(sentAt: number): void {
    const { probeIntervalMs, clock } = this.host;
    this.echoes++;
    this.nextBeatAt = clock.steady() + probeIntervalMs;
    this.presence?.onEcho({ at: sentAt, interval: probeIntervalMs / MISSED_BEATS });
  }

  takeAnswer(sentAt: number, { running }: ProbeAnswer): void {
    this.heard(sentAt);
    for (const [jid, job] of this.#awaited) {
      if (job.sentAt >= sentAt) continue;
      job.misses = running.some((each) => each.jid === jid) ? 0 : job.misses + 1;
      if (job.misses < MISSES_OF_A_DEAD_JOB) continue;
      this.#awaited.delete(jid);
      this.host.giveUp(this.who.id, jid);
    }
  }

  noteReturn(jid: string): void {
    this.#awaited.delete(jid);
  }

  /** Salt's minion keeps no journal and acknowledges nothing, so a job counts as delivered before it is sent. */
  publish(job: JobOrder): void {
    const { jid, user, metadata, ret, ret_config, ret_kwargs, peer } = job;
    const { id } = this.who;
    const send = (): void => {
      this.#awaited.set(jid, { sentAt: this.host.clock.steady(), misses: 0 });
      this.subscriber.send(
        // A function reads the publishing minion as `__pub_id`. Were it left out, a keyword of that name would count.
        { jid, user, id: peer, metadata, ret, ret_config, ret_kwargs, ...(funAndArg(job) as Record<string, Plain>) },
        id,
      );
    };
    const refusal = dryRunRefusal(job.calls);
    const refuse = (): Promise<unknown> => {
      const result = { return: refusal ?? null, retcode: 1, success: false, out: 'nested' };
      return this.host.callerFor(id).call('job.return', { jid, result, interrupted: false });
    };
    this.host
      .noteDelivery(id, { jid })
      .then(() => (refusal === undefined ? send() : refuse()))
      .catch(() => this.host.giveUp(id, jid));
  }

  end(ending: Ending): void {
    if (this.isEnded) return;
    this.isEnded = true;
    this.subscriber.connection.close();
    this.presence?.onEnd(ending);
  }
}
