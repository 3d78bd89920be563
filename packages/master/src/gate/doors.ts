// Users other than the master's owner come in by two doors: the users' socket (`user-socket.ts`) and the sockets of Salt's
// Python clients (`../salt-clients`). At both, `doorkeeper.ts` says who the caller is, and `gate.ts` what may pass.
import { setMaxListeners } from 'node:events';
import type { Socket } from 'node:net';
import { PublisherAcl } from '@muster/access';
import type { Logger, MasterConfig } from '@muster/config';
import { callerOf, controlMethods, Recent, type Responder, type StoredJob } from '@muster/protocol';
import type { Audit } from '../audit/audit.ts';
import { shownJob } from '../jobs/masking.ts';
import type { Store } from '../store/store.ts';
import { type Credentials, loadPeerCredentials } from './accounts.ts';
import { Doorkeeper } from './doorkeeper.ts';
import type { GateParts } from './gate.ts';

const REMEMBERED_JOBS = 200;

export interface DoorParts {
  readonly config: MasterConfig;
  readonly log: Logger;
  readonly store: Pick<Store, 'job'>;
  readonly audit: Pick<Audit, 'record'>;
  readonly control: Responder<AbortSignal>;
}

export interface Doors {
  readonly keeper: Doorkeeper;
  credentialsOf(socket: Socket): Credentials | undefined;
  /** The signal ends the reads that still wait. */
  gateParts(closed: AbortSignal): GateParts;
}

/** Rejects if `publisher_acl` has a mistake. */
export async function openDoors({ config, log, store, audit: trail, control }: DoorParts): Promise<Doors> {
  const audit: GateParts['audit'] = (note) => trail.record(note);
  const jobs = new Recent<StoredJob>(REMEMBERED_JOBS);
  async function jobNamed(jid: string): Promise<StoredJob | undefined> {
    const known = jobs.get(jid);
    if (known) return known;
    const stored = await store.job(jid);
    const job = stored && shownJob(stored);
    if (job) jobs.set(jid, job, 1);
    return job;
  }
  function gateParts(closed: AbortSignal): GateParts {
    setMaxListeners(0, closed);
    return { master: callerOf(controlMethods, control, closed), jobNamed, audit };
  }
  const { master } = gateParts(new AbortController().signal);
  return {
    keeper: new Doorkeeper({ config, log, acl: new PublisherAcl(config), master, audit }),
    credentialsOf: await loadPeerCredentials(),
    gateParts,
  };
}
