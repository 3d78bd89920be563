import { ExecutionError } from '@muster/host';
import {
  type Caller,
  callOf,
  commandMethods,
  greeting,
  type MinionOutcome,
  masterCallOf,
  minionCallsOf,
  returnerChoice,
  returnerFields,
  targetFields,
  writtenTarget,
} from '@muster/protocol';
import { type MinionRuntime, starterOf } from '@muster/runtime';
import { codeOf, type Dict, equals, type Plain, repr, t } from '@muster/values';
import { withLogin } from './logins.ts';
import { daemonAddress, isAway, polled, socketOf, withDaemon } from './sockets.ts';

type Master = Caller<typeof commandMethods>;

const pythonCall = t.record({ fun: t.string, arg: t.list(t.any), kwarg: t.dict });

function withMaster<T>(details: Dict, work: (master: Master, user?: string) => Promise<T>): Promise<T> {
  const { address, login } = t.record({ address: daemonAddress, login: greeting.optional() }).read(details);
  if (!login) return withDaemon(socketOf(address), commandMethods, work);
  if (login.password === undefined && login.token === undefined)
    throw new ExecutionError('eauth and username need a password, or else a token');
  return withLogin(address, login, work);
}

export function resolveTarget(details: Dict): Promise<Plain> {
  return withMaster(details, (master) => master.call('targets.resolve', t.record(targetFields).read(details)));
}

/** None if no minion matches. */
export async function publishJob(runtime: MinionRuntime, details: Dict): Promise<Plain> {
  const { flags, ...given } = t
    .record({
      ...targetFields,
      flags: t.dict,
      ...returnerFields,
      calls: t.list(pythonCall),
      multi: t.boolean,
      within: t.list(writtenTarget).optional(),
      timeout: t.number.optional(),
      metadata: t.dict.optional(),
    })
    .read(details);
  const calls = given.calls.flatMap((call) => minionCallsOf({ ...call, given: flags }).calls);
  const everything = callOf('', [calls.map(({ arg }) => arg), given.ret_kwargs ?? null, given.metadata ?? null]);
  const job = { ...given, ...returnerChoice(given), calls, ...starterOf(runtime, everything) };
  return withMaster(details, (master) => master.call('jobs.publish', job)).catch((error) => {
    if (codeOf(error) === 'NO_MATCH') return null;
    throw error;
  });
}

/** What is made of these returns is to be hidden from others just as they are in their own events. */
async function noteMasks(
  { services }: MinionRuntime,
  master: Master,
  jid: string,
  since: string | undefined,
  whole: MinionOutcome[],
): Promise<void> {
  const waiting = new Map(whole.flatMap(({ id, result }) => (result ? [[id, result.return] as const] : [])));
  for (let [cursor, isDone] = [since, false]; waiting.size > 0 && !isDone; ) {
    const page = await master.call('jobs.read', { jid, cursor, masked: true });
    for (const { id, result } of page.outcomes) {
      const value = waiting.get(id);
      if (!result || value === undefined) continue;
      if (!equals(value, result.return)) services.secrets.showAs(value, result.return);
      waiting.delete(id);
    }
    [cursor, isDone] = [page.cursor, page.done];
  }
}

/** The outcomes that have changed after `since`. None while the master is away. */
export async function readJob(runtime: MinionRuntime, details: Dict): Promise<Plain> {
  const { jid, since, wait } = t.record({ jid: t.string, since: t.string.optional(), wait: t.number }).read(details);
  try {
    const page = await polled(`${jid} ${since} ${repr(details.get('login') ?? null)}`, wait, () =>
      withMaster(details, (master) => master.call('jobs.read', { jid, cursor: since })),
    );
    if (!page) return { outcomes: [], cursor: since ?? null, done: false };
    if (page.outcomes.some(({ result }) => result))
      await withMaster(details, (master) => noteMasks(runtime, master, jid, since, page.outcomes));
    return page;
  } catch (error) {
    if (isAway(error)) return null;
    throw error;
  }
}

export async function runOnMaster(runtime: MinionRuntime, details: Dict): Promise<Plain> {
  const given = t.record({ kind: t.oneOf(['runner', 'wheel']), call: pythonCall, async: t.boolean }).read(details);
  const call = masterCallOf(given.call.fun, given.call.arg, given.call.kwarg);
  const request = { call, async: given.async, ...starterOf(runtime, call) };
  return withMaster(details, async (master, user = request.user) => {
    const { jid, result, masked } = await master.call(given.kind === 'runner' ? 'runners.run' : 'wheel.run', request);
    if (result && masked !== undefined) runtime.services.secrets.showAs(result.return, masked);
    return { jid, result, user };
  });
}
