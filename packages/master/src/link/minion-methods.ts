import type { Logger } from '@muster/config';
import {
  callerMethods,
  daemonMethods,
  type fileMethods,
  type Handlers,
  mayMinionSend,
  responderFor,
  tags,
} from '@muster/protocol';
import { dict, MusterError, t, type Value } from '@muster/values';
import type { EventBus } from '../events/bus.ts';
import type { Fleet } from '../fleet.ts';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import type { JobLedger } from '../jobs/ledger.ts';
import type { Mine } from '../mine.ts';
import type { Pillars } from '../pillar/pillars.ts';
import type { Store } from '../store/store.ts';
import type { Session } from './session.ts';
import type { SignInParts } from './sign-in.ts';

export interface MinionMethodParts {
  readonly bus: EventBus;
  readonly store: Store;
  readonly fleet: Fleet;
  readonly dispatcher: Dispatcher;
  readonly ledger: JobLedger;
  readonly pillars: Pillars;
  readonly files: Handlers<typeof fileMethods>;
  readonly mine: Mine;
  readonly log: Logger;
}

/** What each role may ask. The id in everything that is stored or fired is the session's. */
export function minionResponders(parts: MinionMethodParts): SignInParts['responders'] {
  const { bus, store, fleet, dispatcher, ledger, pillars, log } = parts;
  const minionEvent = (id: string, tag: string, data: Value) =>
    bus.event(tag, { id, tag, data, pretag: null, cmd: '_minion_event' });

  const caller: Handlers<typeof callerMethods, Session> = {
    async 'event.send'({ tag, data }, { who: { id } }) {
      if (!mayMinionSend(id, tag)) throw new MusterError('RESERVED_TAG', `The tag ${tag} is not this minion's to send`);
      if (!bus.fits(data)) throw new MusterError('LIMIT_EXCEEDED', "The event is over the master's max_event_size");
      await store.write([minionEvent(id, tag, data)]);
      return null;
    },
    'job.report': async (report, { who }) => ({ jid: await ledger.report(who.id, report) }),
    'job.progress'({ jid, state, total }, { who: { id } }) {
      const runNumber = t.int.readAt('__run_num__', state.get('__run_num__'));
      const ret = bus.fits(state)
        ? state
        : new Map(state).set('changes', 'VALUE_TRIMMED').set('comment', 'VALUE_TRIMMED');
      if (dispatcher.isExpecting(id, jid) && bus.fits(ret)) {
        store.record([minionEvent(id, tags.jobProgress(jid, id, runNumber), dict({ ret, len: total }))]);
      }
      return null;
    },
    'pillar.compile': ({ grains, ...request }, { who }) => pillars.compileFor(who.id, grains, request),
    async 'beacon.send'({ name, data }, { who: { id } }) {
      if (!bus.fits(data)) throw new MusterError('LIMIT_EXCEEDED', "The event is over the master's max_event_size");
      await store.write([bus.event(tags.beacon(id, name), new Map(data).set('id', id))]);
      return null;
    },
    ...parts.files,
    ...parts.mine.handlers(),
  };

  const daemon: Handlers<typeof daemonMethods, Session> = {
    ...caller,
    'session.ready'({ grains, address, jobs }, session) {
      fleet.update({ id: session.who.id, grains, address });
      session.openJobs ??= jobs;
      return null;
    },
    async 'minion.started'(_params, { who: { id } }) {
      const text = `Minion ${id} started at ${new Date().toUTCString()}`;
      await store.write([minionEvent(id, tags.legacyMinionStart, text), minionEvent(id, tags.minionStart(id), text)]);
      return null;
    },
    'grains.update'({ grains }, { who: { id } }) {
      fleet.update({ id, grains, address: fleet.addressOf(id) });
      return null;
    },
    'job.acknowledge'(job, { who }) {
      dispatcher.acknowledge(who.id, job);
      return null;
    },
    async 'job.return'(jobReturn, { who }) {
      await dispatcher.takeReturn(who.id, jobReturn);
      return null;
    },
  };

  const onFault = (err: unknown, method: string): void => log.error({ err, method }, "A minion's request failed");
  return {
    caller: responderFor<typeof callerMethods, Session>({ table: callerMethods, handlers: caller, onFault }),
    daemon: responderFor<typeof daemonMethods, Session>({ table: daemonMethods, handlers: daemon, onFault }),
  };
}
