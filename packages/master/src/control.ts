import type { Logger } from '@muster/config';
import { controlMethods, forwarding, type Responder, responderFor } from '@muster/protocol';
import type { Audit } from './audit/audit.ts';
import type { EventBus } from './events/bus.ts';
import type { EventPages } from './events/pages.ts';
import type { Fleet } from './fleet.ts';
import type { JobLedger } from './jobs/ledger.ts';
import { encodedPage } from './jobs/outcome-pages.ts';
import { type StartingParts, startingHandlers } from './jobs/starting.ts';
import type { KeyRing } from './keys/key-ring.ts';
import type { Presence } from './presence/presence.ts';
import type { Rollouts } from './rollouts/rollouts.ts';
import type { OwnJobs } from './runners/runner-jobs.ts';
import type { Housekeeping } from './store/housekeeping.ts';
import type { Store } from './store/store.ts';
import { type ViewParts, viewHandlers } from './views.ts';

interface OwnParts {
  readonly store: Pick<Store, 'cluster'>;
  readonly bus: Pick<EventBus, 'fire'>;
  readonly eventPages: Pick<EventPages, 'answer'>;
  readonly fleet: Pick<Fleet, 'resolve'>;
  readonly keyRing: Pick<KeyRing, 'list' | 'change'>;
  readonly presence: Pick<Presence, 'isPresent'>;
  readonly ledger: Pick<JobLedger, 'readEncoded'>;
  readonly rollouts: Pick<Rollouts, 'status' | 'turns' | 'steer'>;
  readonly housekeeping: Pick<Housekeeping, 'readers'>;
  readonly audit: Pick<Audit, 'record'>;
  readonly log: Logger;
}

type ControlParts = OwnParts & StartingParts & ViewParts;

/** What the owner of the local socket may ask: everything. */
export function controlResponder(parts: ControlParts, ownJobs: OwnJobs): Responder<AbortSignal> {
  const { bus, fleet, keyRing, presence, ledger, rollouts, log } = parts;
  const { cluster } = parts.store;
  return responderFor<typeof controlMethods, AbortSignal>({
    table: controlMethods,
    // So that what has been done at one master is seen at the next.
    before: cluster && (() => cluster.catchUp()),
    onFault: (err, method) => log.error({ err, method }, 'A local request failed'),
    handlers: {
      async 'targets.resolve'(target) {
        const { minions, missing, undecided } = await fleet.resolve({ ...target, awaitsArrivals: true });
        const presentOf = (ids: string[]): string[] => ids.filter((id) => presence.isPresent(id));
        return { minions, missing, undecided, present: presentOf(minions), undecided_present: presentOf(undecided) };
      },
      ...startingHandlers(parts, ownJobs),
      async 'jobs.read'({ jid, cursor, masked = false }, closed) {
        const page = await parts.housekeeping.readers.reading(jid, closed, ledger.readEncoded(jid, cursor, closed));
        return encodedPage(page, masked);
      },
      'rollouts.read': async ({ jid, wait }, closed) => ({
        status: await rollouts.status(jid, wait ? closed : undefined),
      }),
      'rollouts.turns': ({ jid, after }) => rollouts.turns(jid, after),
      'rollouts.steer': ({ jid, action, ...by }) => rollouts.steer(jid, action, by),
      'events.fire': ({ tag, data, cause }) => bus.fire(tag, data, cause).then(() => null),
      'events.read': ({ tag, since }, closed) => parts.eventPages.answer(tag, since, closed),
      ...viewHandlers(parts),
      'keys.list': () => keyRing.list(),
      'keys.change': ({ action, keys, user = 'unknown', origin }) => keyRing.change(action, keys, { user, origin }),
      'audit.record'(note) {
        parts.audit.record(note);
        return null;
      },
    },
  });
}

/** Stands in while a master of a cluster is without its store. */
export function refusingResponder(reason: () => Error): Responder<AbortSignal> {
  const handlers = forwarding(controlMethods, { call: () => Promise.reject(reason()) });
  return responderFor<typeof controlMethods, AbortSignal>({ table: controlMethods, handlers, onFault() {} });
}
