import type { Logger } from '@muster/config';
import {
  callerMethods,
  daemonMethods,
  type Encoded,
  encode,
  type fileMethods,
  type Handlers,
  type JobReturn,
  mayMinionSend,
  type peerMethods,
  type Requester,
  responderFor,
  tags,
} from '@muster/protocol';
import { type Dict, dict, MusterError, type Plain, t, type Value } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { EventBus } from '../events/bus.ts';
import type { Fleet } from '../fleet.ts';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import type { JobLedger } from '../jobs/ledger.ts';
import { maskOf } from '../jobs/masking.ts';
import { announceReturnerError } from '../jobs/returner-errors.ts';
import type { Mine } from '../mine.ts';
import type { Pillars } from '../pillar/pillars.ts';
import type { Store } from '../store/store.ts';
import type { MasterTops } from '../trees/master-tops.ts';
import type { PushedFiles } from '../trees/pushed-files.ts';
import { RateLimit } from './rate-limit.ts';
import { maskingForSalt } from './salt-masking.ts';
import type { SignInParts } from './sign-in.ts';

export interface MinionMethodParts {
  readonly bus: EventBus;
  readonly store: Store;
  readonly fleet: Fleet;
  readonly dispatcher: Dispatcher;
  readonly ledger: JobLedger;
  readonly pillars: Pillars;
  readonly files: Handlers<typeof fileMethods>;
  readonly peers: Handlers<typeof peerMethods, Requester>;
  readonly pushedFiles: PushedFiles;
  readonly tops: MasterTops;
  readonly mine: Mine;
  readonly clock: Clock;
  readonly log: Logger;
}

const MAX_ADDRESS_LENGTH = 100;
const MAX_GRAINS_BYTES = 8 * 1024 * 1024;

/** The master holds every minion's grains in memory. */
function checkGrains(grains: Dict): Dict {
  if (encode(grains).length <= MAX_GRAINS_BYTES) return grains;
  throw new MusterError('LIMIT_EXCEEDED', `The grains are over ${MAX_GRAINS_BYTES} bytes`);
}

/** A minion that can describe its state runs has made none if it describes none. Those of any other are inferred. */
function withStateRuns<Ending extends Pick<JobReturn, 'state_runs'>>(ending: Ending, who: Requester['who']): Ending {
  return who.checks_plans && !ending.state_runs ? { ...ending, state_runs: [] } : ending;
}

/** What each role may ask. The id in everything that is stored or fired is the session's. */
export function minionResponders(parts: MinionMethodParts): SignInParts['responders'] {
  const { bus, store, fleet, dispatcher, ledger, pillars, log } = parts;
  const minionEvent = (id: string, tag: string, data: Value) =>
    bus.event(tag, { id, tag, data, pretag: null, cmd: '_minion_event' });

  const rateLimit = new RateLimit(parts.clock);
  /** For what a minion stores without having been asked. */
  const rateLimited =
    <Params, Result>(handler: (params: Params, session: Requester) => Result) =>
    (params: Params, session: Requester): Result => {
      rateLimit.charge(session.who.id, encode(params as Plain).length);
      return handler(params, session);
    };

  const unlimited: Handlers<typeof callerMethods, Requester, Encoded> = {
    async 'event.send'({ tag, data, cause }, { who: { id } }) {
      if (!mayMinionSend(id, tag)) throw new MusterError('RESERVED_TAG', `The tag ${tag} is not this minion's to send`);
      if (!bus.fits(data)) throw new MusterError('LIMIT_EXCEEDED', "The event is over the master's max_event_size");
      await store.write(bus.withCause(minionEvent(id, tag, data), cause));
      return null;
    },
    'job.report': async (report, { who }) => ({ jid: await ledger.report(who.id, withStateRuns(report, who)) }),
    'job.progress'({ jid, state: given, total }, { who: { id } }) {
      const job = dispatcher.openJob(id, jid);
      if (!job) return null;
      const state = maskOf(job).value(given);
      const runNumber = t.int.readAt('__run_num__', state.get('__run_num__'));
      const ret = bus.fits(state)
        ? state
        : new Map(state).set('changes', 'VALUE_TRIMMED').set('comment', 'VALUE_TRIMMED');
      if (bus.fits(ret)) {
        store.record([minionEvent(id, tags.jobProgress(jid, id, runNumber), dict({ ret, len: total }))]);
      }
      return null;
    },
    async 'job.output'({ jid, part, text: given }, { who: { id } }) {
      const job = dispatcher.openJob(id, jid);
      if (!job) return null;
      const text = maskOf(job).value(given);
      if (!bus.fits(text)) throw new MusterError('LIMIT_EXCEEDED', "The output is over the master's max_event_size");
      await store.write([bus.event(tags.jobOutput(jid, id), { id, jid, part, text })]);
      return null;
    },
    'pillar.compile'({ grains, ...request }, session) {
      const { id } = session.who;
      checkGrains(grains);
      if (request.held && fleet.hasClearedGrains(id)) fleet.update({ id, grains, address: fleet.addressOf(id) });
      return pillars.compileFor(session, grains, request);
    },
    async 'beacon.send'({ name, data }, { who: { id } }) {
      if (!bus.fits(data)) throw new MusterError('LIMIT_EXCEEDED', "The event is over the master's max_event_size");
      await store.write([bus.event(tags.beacon(id, name), new Map(data).set('id', id))]);
      return null;
    },
    'tops.match': ({ grains }, session) => parts.tops.match(session, checkGrains(grains)),
    'files.push': (chunk, { who }) => parts.pushedFiles.receive(who.id, chunk),
    ...parts.files,
    ...parts.peers,
    ...parts.mine.handlers(),
  };

  const caller: typeof unlimited = {
    ...unlimited,
    'event.send': rateLimited(unlimited['event.send']),
    'beacon.send': rateLimited(unlimited['beacon.send']),
    'job.report': rateLimited(unlimited['job.report']),
    'job.progress': rateLimited(unlimited['job.progress']),
    'job.output': rateLimited(unlimited['job.output']),
    'mine.set': rateLimited(unlimited['mine.set']),
    'mine.delete': rateLimited(unlimited['mine.delete']),
  };

  const daemon: Handlers<typeof daemonMethods, Requester, Encoded> = {
    ...caller,
    'session.ready'({ grains, grains_digest, address: reported, jobs, last_store }, session) {
      const { id } = session.who;
      const address = reported.slice(0, MAX_ADDRESS_LENGTH);
      if (grains) fleet.update({ id, grains: checkGrains(grains), address });
      else fleet.confirm(id, address, grains_digest);
      session.openJobs ??= jobs;
      if (last_store !== undefined && last_store !== store.id) pillars.copies.discard(id);
      const isKnown = pillars.copies.isGood(id);
      if (!isKnown || last_store === undefined) pillars.expect(id);
      return { store: store.id, is_known: isKnown };
    },
    async 'minion.started'(_params, { who: { id, instance } }) {
      rateLimit.charge(id, 1);
      const text = `Minion ${id} started at ${new Date().toUTCString()}`;
      const events = [tags.legacyMinionStart, tags.minionStart(id)].map((tag) => minionEvent(id, tag, text));
      await store.write([{ op: 'start', id, instance, events }]);
      return null;
    },
    'grains.update'({ grains }, { who: { id } }) {
      rateLimit.charge(id, encode(grains).length);
      fleet.update({ id, grains: checkGrains(grains), address: fleet.addressOf(id) });
      return null;
    },
    'job.acknowledge'(job, { who }) {
      dispatcher.acknowledge(who.id, job);
      return null;
    },
    'returner.failed': rateLimited((failure, { who }) => {
      announceReturnerError(parts, who.id, failure);
      return null;
    }),
    async 'job.return'(jobReturn, { who }, letAnswerWait) {
      const isBusy = dispatcher.isBusy;
      await dispatcher.takeReturn(who.id, withStateRuns(jobReturn, who), () =>
        rateLimit.charge(who.id, encode(jobReturn).length),
      );
      if (isBusy) letAnswerWait?.();
      return null;
    },
  };

  const onFault = (err: unknown, method: string): void => log.error({ err, method }, "A minion's request failed");
  return {
    caller: responderFor<typeof callerMethods, Requester>({ table: callerMethods, handlers: caller, onFault }),
    daemon: responderFor<typeof daemonMethods, Requester>({ table: daemonMethods, handlers: daemon, onFault }),
    salt: responderFor<typeof daemonMethods, Requester>({
      table: daemonMethods,
      handlers: maskingForSalt(daemon),
      onFault,
    }),
  };
}
