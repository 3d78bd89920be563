import { type Infer, t, type Value } from '@muster/values';
import { cause } from './cause.ts';
import { type FunctionCall, functionCall, jobResult, REFUSALS, writtenTarget } from './control.ts';
import { mineMethods } from './mine.ts';
import { eventTag, jobId, minionId } from './names.ts';
import { peerMethods } from './peer-calls.ts';
import { type ReturnerChoice, returnerFields } from './returners.ts';
import { method } from './rpc.ts';
import { treeMethods } from './trees.ts';

/** Opens the first message in the clear, and is the handshake's prologue. */
export const PROTOCOL_LABEL = /* @__PURE__ */ Buffer.from('MUSTER/1');
export const TOKEN_BYTES = 16;
/** Either end gives the other up after this many heartbeat intervals of silence, and the master of a large fleet sooner. */
export const MISSED_BEATS = 3;

/** The payload of the third handshake message. */
export const introduction = t.record({
  id: minionId,
  role: t.oneOf(['daemon', 'caller']),
  /** Random for each process, so that a daemon that reconnects is not taken for a clone of itself. */
  instance: t.string,
  /** Those that `autosign_grains` names. */
  grains: t.dict.optional(),
  /** The token of an invitation for this id. */
  invitation: t.string.optional(),
  /** It reads a reply that rides in another frame. */
  takes_riders: t.boolean.optional(),
  /** It heeds the `ret` of a job. */
  runs_returners: t.boolean.optional(),
  /** It heeds the `plan`, `applies_plan` and `yields` of a job. */
  checks_plans: t.boolean.optional(),
});
export type Introduction = Infer<typeof introduction>;

/** The first signal on the reply stream. `pending` may be followed by `retry`, once the key has been decided on. */
export const verdictSignal = t.record({
  type: t.oneOf(['welcome', 'pending', 'retry', 'rejected', 'denied', 'duplicate', 'full', 'uninvited']),
  token: t.bytes.optional(),
  publish_port: t.int.optional(),
  /** The publish stream may share the request connection, since a load balancer could part the two. */
  shares_connection: t.boolean.optional(),
  /** The id of the store, by which a minion knows its own master under another address. */
  store: t.string.optional(),
  /** For a daemon, the digest of the grains that the master has from it. */
  grains_digest: t.string.optional(),
});
export type Verdict = Infer<typeof verdictSignal>;

/** Signals within a session. One of an unknown type is ignored. */
export const sessionSignal = t.record({
  /** From the master `beat` and `evicted`; from the minion `subscribe`, `echo` and `goodbye`. */
  type: t.string,
  /** In a beat, a reading of the master's own clock, which the echo repeats. */
  at: t.number.default(0),
  /** In a beat, the milliseconds until the next one. */
  interval: t.number.default(0),
});

export const jobOrderFields = {
  jid: jobId,
  calls: t.list(functionCall),
  multi: t.boolean,
  tgt: t.any,
  tgt_type: t.string,
  /** Between the levels of a grain or pillar key in `tgt`. */
  delimiter: t.string.optional(),
  /** Targets on grains or pillar, with their nodegroups. The minion runs the job only if its own data bears them out. */
  condition: t.record({ targets: t.list(writtenTarget), nodegroups: t.dict }).optional(),
  user: t.string,
  /** The minion that published it, as its session names it. Unlike `user`, no caller can choose it. */
  peer: t.string.optional(),
  /** Texts in the arguments that are secret, beyond what the functions' schemas say. */
  secrets: t.list(t.string).optional(),
  /** Someone wants each state's result as it finishes. */
  progress: t.boolean.optional(),
  /** Someone wants the output of its commands as it comes. */
  follow: t.boolean.optional(),
  /** It waits in the store for minions that are absent. */
  held: t.boolean.optional(),
  /** It is a dry run of states that the minion remembers, so that a later job can apply exactly that. */
  plan: t.boolean.optional(),
  /** The job that made the plan. The minion changes nothing unless it would still do what that one showed. */
  applies_plan: jobId.optional(),
  /** It is a dry run of states that gives way to any other state run. */
  yields: t.boolean.optional(),
  /** The name of the scheduled job that started it. */
  schedule: t.string.optional(),
  metadata: t.any.optional(),
  ...returnerFields,
  cause,
  /** The store that has the job. A minion gives it back in `recalled`. */
  store: t.string.optional(),
};
export const jobOrder = t.record(jobOrderFields);
export type JobOrder = Infer<typeof jobOrder>;

/** Salt's `fun` and `arg` of a job: lists of each when several functions run in one call. */
export function funAndArg({ calls, multi }: Pick<JobOrder, 'calls' | 'multi'>) {
  const [only] = calls;
  if (only && !multi) return { fun: only.fun, arg: only.arg };
  return { fun: calls.map((call) => call.fun), arg: calls.map((call) => call.arg) };
}

/** A message on the publish stream. One of an unknown type is ignored. */
export const publication = t.record({ type: t.string, job: jobOrder.optional() });

/** What a minion can tell of a job that the master may have forgotten. Without `calls` if they are too large. */
export const recalledJob = t.record({
  calls: jobOrderFields.calls.optional(),
  multi: t.boolean.default(false),
  user: t.string,
  secrets: jobOrderFields.secrets,
  store: jobOrderFields.store,
});
export type RecalledJob = Infer<typeof recalledJob>;

/** What the results of a state run do not show about it. */
export const stateRun = t.record({
  /** The function of the job whose return holds the results. */
  fun: t.string,
  /** It covered the minion's own highstate, all of it, and was not mocked. */
  whole: t.boolean,
  dry: t.boolean,
  /** The keys of the results whose states have something to do in every run, such as a `cmd.run` without a condition. */
  always: t.list(t.string),
  /** When it ended, in milliseconds since 1970 by the minion's clock. Returns need not arrive in that order. */
  ended: t.number.optional(),
});
export type StateRun = Infer<typeof stateRun>;

export const jobReturn = t.record({
  jid: jobId,
  result: jobResult,
  /** The job's process ended without a result, so the text of `result` is the minion's. */
  interrupted: t.boolean.default(false),
  /** The job did not run, because of its `condition`. */
  refused: t.oneOf(REFUSALS).optional(),
  /** The return with its secrets hidden, for events and listings. Absent if it holds none. */
  masked: t.any.optional(),
  /** For a job that was taken in an earlier session. */
  recalled: recalledJob.optional(),
  /** One for each function of the job that applies states. */
  state_runs: t.list(stateRun).optional(),
});
export type JobReturn = Infer<typeof jobReturn>;

/** One that is `queued` has not begun, and is forgotten if the daemon ends. */
const openJob = t.record({ jid: jobId, pid: t.int.optional(), queued: t.boolean.optional() });
export type OpenJob = Infer<typeof openJob>;

/** What `salt-call`, a job's process and the daemon may all ask of the master. */
export const callerMethods = {
  ...treeMethods,
  ...mineMethods,
  ...peerMethods,
  'beacon.send': method(t.record({ name: eventTag, data: t.dict }), t.any),
  'event.send': method(t.record({ tag: eventTag, data: t.any, cause }), t.any),
  'job.progress': method(t.record({ jid: jobId, state: t.dict, total: t.int }), t.any),
  // Parts are counted from 0, and are sent again from there for each follower who joins.
  'job.output': method(t.record({ jid: jobId, part: t.int, text: t.string }), t.any),
  // The master gives such a job its id, so it cannot join another's.
  'job.report': method(
    t.record({
      call: functionCall,
      user: t.string,
      result: jobResult,
      masked: t.any.optional(),
      secrets: jobOrderFields.secrets,
      interrupted: t.boolean.optional(),
      state_runs: t.list(stateRun).optional(),
      schedule: t.string.optional(),
      metadata: t.any.optional(),
      /** The minion's own id for the job. A report that repeats one is stored only once. */
      origin: jobId.optional(),
      cause,
    }),
    t.record({ jid: jobId }),
  ),
};

export const daemonMethods = {
  ...callerMethods,
  'session.ready': method(
    t.record({
      grains: t.dict.optional(),
      /** In place of `grains`, if the welcome has named this digest. */
      grains_digest: t.string.optional(),
      address: t.string,
      jobs: t.list(openJob),
      /** The `store` of the last answer that this process had. */
      last_store: t.string.optional(),
    }),
    // Unless it `is_known`, the minion fetches its pillar and publishes its mine again.
    t.record({ store: t.string, is_known: t.boolean }).optional(),
  ),
  'minion.started': method(t.record({}), t.any),
  'grains.update': method(t.record({ grains: t.dict }), t.any),
  'job.acknowledge': method(openJob, t.any),
  // The answer means that the return is on the master's disk.
  'job.return': method(jobReturn, t.any),
  'returner.failed': method(
    t.record({ jid: jobId, returner: t.string, error: t.string, schedule: t.string.optional() }),
    t.any,
  ),
};

/** A call from its positional values and its keywords. */
export function callOf(
  fun: string,
  args: readonly Value[] = [],
  keywords: ReadonlyMap<Value, Value> = new Map(),
): FunctionCall {
  const marked = keywords.size > 0 ? [new Map<Value, Value>([...keywords, ['__kwarg__', true]])] : [];
  return { fun, arg: [...args, ...marked], words: undefined };
}

/**
 * The calls that an access list must allow for a job. `ret_kwargs` can aim a returner at any file or server, with the
 * minion's rights, so it counts as a call of the function `returner.kwargs`.
 */
export function callsToAuthorise(job: { readonly calls: readonly FunctionCall[] } & ReturnerChoice): FunctionCall[] {
  return [...job.calls, ...(job.ret_kwargs?.size ? [callOf('returner.kwargs', [], job.ret_kwargs)] : [])];
}
