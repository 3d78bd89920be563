import { type Connection, type HandshakeQueue, MESSAGE_LIMITS, zmtpFrame, zmtpLeadingFrame } from '@muster/protocol';
import type { Plain } from '@muster/values';
import type { Box } from './box.ts';
import { pack } from './codec.ts';
import type { SaltHost } from './host.ts';
import { newProbe } from './probe.ts';

const RETRY_MS = 5000;
const OPEN_PROBES = 8;
/** The protocol has no flow control. Only the answer to a probe shows that what was sent before it has been read. */
const UNREAD_BYTES = { probed: 8 * 1024 * 1024, most: 2 * MESSAGE_LIMITS.bytes };
/** A minion with `zmq_filtering` takes only messages that have a topic. */
const TOPIC = /* @__PURE__ */ zmtpLeadingFrame(Buffer.from('broadcast'));

import type { SaltSession } from './session.ts';

export interface Publishing {
  readonly host: SaltHost;
  readonly box: Box;
  readonly queue: HandshakeQueue;
  /** By job id. */
  readonly probes: Map<string, { subscriber: Subscriber; sentAt: number; sentBytes: number }>;
  /** A minion drops a message whose number is not above the last one's. */
  nextSerial(): number;
}

/** One SUB socket. It says nothing of who it is. */
export class Subscriber {
  session: SaltSession | undefined;
  nextProbeAt = 0;
  readonly #probes: string[] = [];
  /** Of all that has been written: the sum, and how far it had got at the latest probe and at the latest answered one. */
  readonly #bytes = { sent: 0, probed: 0, read: 0 };

  constructor(
    readonly connection: Connection,
    private readonly wantsTopic: boolean,
    private readonly publishing: Publishing,
  ) {}

  get retryMs(): number {
    return Math.min(RETRY_MS, this.publishing.host.probeIntervalMs);
  }

  /** Without an id, the probe is for whichever minion is behind this connection, and its return names that minion. */
  probe(id?: string): void {
    const { host, probes } = this.publishing;
    const probe = newProbe(id === undefined);
    const sentAt = host.clock.steady();
    this.nextProbeAt = sentAt + this.retryMs;
    this.#bytes.probed = this.#bytes.sent;
    probes.set(probe.jid, { subscriber: this, sentAt, sentBytes: this.#bytes.sent });
    if (this.#probes.push(probe.jid) > OPEN_PROBES) probes.delete(this.#probes.shift() ?? '');
    this.send({ ...probe, user: 'muster' }, id);
  }

  noteRead(sentBytes: number): void {
    this.#bytes.read = Math.max(this.#bytes.read, sentBytes);
  }

  forgetProbes(): void {
    for (const jid of this.#probes.splice(0)) this.publishing.probes.delete(jid);
  }

  /** The master has resolved the target, so the job names just this minion. No other would run a copy. */
  send(job: Record<string, Plain | undefined>, id: string | undefined): void {
    const { host, box, queue, nextSerial } = this.publishing;
    const target = id === undefined ? { tgt: '*', tgt_type: 'glob' } : { tgt: [id], tgt_type: 'list' };
    queue.add(() => {
      if (!this.connection.isOpen) return;
      const load = box.seal({ ...job, ...target, ret: job.ret ?? '', serial: nextSerial() });
      const signature = host.signsPublishes ? { sig_algo: 'PKCS1v15-SHA224', sig: host.key.sign(load, 'sha224') } : {};
      const frame = zmtpFrame(pack({ enc: 'aes', load, ...signature }));
      this.#write(this.wantsTopic ? Buffer.concat([TOPIC, frame]) : frame, id);
    });
  }

  #write(frames: Buffer, id: string | undefined): void {
    const bytes = this.#bytes;
    bytes.sent += frames.length;
    if (bytes.sent - bytes.read > UNREAD_BYTES.most) {
      const why = `A Salt minion was closed: it has over ${UNREAD_BYTES.most} bytes of jobs unread`;
      this.publishing.host.log.warn({ minion: id }, why);
      this.connection.close();
      return;
    }
    this.connection.write(frames);
    if (bytes.sent - bytes.probed > UNREAD_BYTES.probed) this.probe(id);
  }
}
