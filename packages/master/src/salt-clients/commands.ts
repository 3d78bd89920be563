// The three commands of Salt's clients: `publish`, `runner` and `wheel`. Each is put into the form of the local socket's
// methods and passes the gate, under the user whom its key, password or token names.
import {
  type commandMethods,
  type FunctionCall,
  formatStamp,
  masterCallOf,
  minionCallsOf,
  type ParamsOf,
  returnerChoice,
} from '@muster/protocol';
import type { ClientRequest } from '@muster/salt-link';
import {
  codeOf,
  type Dict,
  dict,
  isTruthy,
  MusterError,
  messageOf,
  type Plain,
  str,
  t,
  type Value,
} from '@muster/values';
import { isOwner } from '../gate/accounts.ts';
import type { Principal, Standing, Visitor } from '../gate/doorkeeper.ts';
import type { Doors } from '../gate/doors.ts';
import { type GateParts, gate } from '../gate/gate.ts';
import type { Store } from '../store/store.ts';
import type { StandIns } from './stand-ins.ts';
import type { UserKeys } from './user-keys.ts';

export interface CommandParts {
  readonly doors: Doors;
  readonly keys: UserKeys;
  readonly standIns: StandIns;
  readonly store: Pick<Store, 'outcomes'>;
}

export interface Asker {
  readonly visitor: Visitor;
  readonly closed: AbortSignal;
  /** Starts a job, and has its events sent to the asker's own listeners. */
  following<Job extends { jid: string }>(start: () => Promise<Job>): Promise<Job>;
}

type Exchange = Asker & { readonly principal: Principal; readonly gateParts: GateParts };
type JobRequest = ParamsOf<(typeof commandMethods)['jobs.publish']>;

const text = t.text.optional();
const login = t.record({ eauth: text, username: text, password: text, token: text });
const keyHolder = t.record({ key: t.string.default(''), user: t.string.default('') });
const publishing = t.record({
  tgt: t.any,
  tgt_type: t.string.default('glob'),
  fun: t.any,
  arg: t.list(t.any).default([]),
  ret: t.string.default(''),
  kwargs: t.dict.default(new Map()),
});
const extras = t.record({
  delimiter: t.string.default(':'),
  metadata: t.dict.optional(),
  ret_config: text,
  ret_kwargs: t.dict.optional(),
});
const lowArguments = t.record({ arg: t.list(t.any).default([]), kwarg: t.dict.default(new Map()) });

/** What a request holds beside the keywords of its function. */
const ENVELOPE = /^(cmd|client|fun|arg|kwarg|eauth|username|password|token|user|traceparent|tracestate|__.*)$/;

/** `publish` has its credentials among its `kwargs`, and the others have them at the top. */
function credentialsOf({ cmd, load }: ClientRequest): ReturnType<typeof login.read> | undefined {
  const given = login.read(cmd === 'publish' ? publishing.read(load).kwargs : load);
  return given.eauth === undefined && given.token === undefined ? undefined : given;
}

/** Of `user`, only the name after `sudo_` is believed, and only from the owner's key. */
async function standingOf(request: ClientRequest, visitor: Visitor, { doors, keys }: CommandParts): Promise<Standing> {
  const { keeper } = doors;
  const { key, user } = keyHolder.read(request.load);
  const sudo_user = /^sudo_(.+)/.exec(user)?.[1];
  const credentials = credentialsOf(request);
  if (credentials) return (await keeper.admit(visitor, { ...credentials, sudo_user })).standing;
  const account = keys.accountOf(key);
  if (!account) {
    const { message } = keeper.refuse(visitor, user, 'The request has no valid key, password or token');
    throw new MusterError('NOT_LOGGED_IN', message);
  }
  return isOwner(account.uid) ? keeper.asOwner(visitor, account.name, sudo_user) : keeper.asUser(visitor, account.name);
}

/** A client asks the minions of its own slow job whether they still run it. That needs no entry in an access list. */
async function minionsAskedAbout(
  calls: readonly FunctionCall[],
  { principal, gateParts }: Exchange,
  { store }: CommandParts,
): Promise<string[] | undefined> {
  const [{ fun, arg } = { fun: '', arg: [] }] = calls;
  if (!principal.rules || calls.length > 1 || fun !== 'saltutil.find_job' || arg.length !== 1) return undefined;
  const job = await gateParts.jobNamed(str(arg[0] ?? ''));
  return job && job.owner === principal.owner ? [...(await store.outcomes(job.jid)).keys()] : undefined;
}

async function publish(load: Dict, exchange: Exchange, parts: CommandParts): Promise<Plain> {
  const { principal, gateParts, following } = exchange;
  const { tgt, tgt_type, fun, arg, ret, kwargs } = publishing.read(load);
  if (isTruthy(kwargs.get('module_executors') ?? null))
    throw new MusterError('NOT_SUPPORTED', 'There are no executors');
  const { user, owner, origin } = principal;
  const { calls, multi } = minionCallsOf({ fun, arg, kwarg: dict(), given: kwargs });
  const given = extras.read(new Map([...kwargs].filter(([, value]) => value !== '')));
  const request: JobRequest = { ...given, tgt, tgt_type, calls, multi, ...returnerChoice({ ...given, ret }), user };
  const among = tgt_type === 'list' ? await minionsAskedAbout(calls, exchange, parts) : undefined;
  const inquiry = { tgt, tgt_type, delimiter: ':', calls, multi, user, owner, origin, among };
  try {
    const job = await following(async () =>
      among ? gateParts.master.call('jobs.publish', inquiry) : gate(principal, gateParts)['jobs.publish'](request),
    );
    await parts.standIns.add(job.jid, job.minions).catch((error: unknown) => {
      throw new MusterError(
        'EXECUTION_FAILED',
        `The job ${job.jid} has started, but cannot be waited for: ${messageOf(error)}`,
      );
    });
    return { enc: 'clear', load: job };
  } catch (error) {
    if (codeOf(error) !== 'NO_MATCH') throw error;
    return { enc: 'clear', load: { jid: null, minions: [] } };
  }
}

function callIn(fun: Value, low: Dict, skipped: (name: string) => boolean): FunctionCall {
  const beside = [...low].filter(([name]) => !ENVELOPE.test(str(name)) && !skipped(str(name)));
  const { arg, kwarg } = lowArguments.read(low);
  return masterCallOf(fun, arg, new Map([...beside, ...kwarg]));
}

async function runner(load: Dict, { principal, gateParts, following }: Exchange): Promise<Plain> {
  const call = callIn(load.get('fun') ?? null, lowArguments.read(load).kwarg, () => false);
  const request = { call, user: principal.user, async: true };
  const { jid } = await following(async () => gate(principal, gateParts)['runners.run'](request));
  return { tag: `salt/run/${jid}`, jid };
}

async function wheel(request: ClientRequest, { principal, gateParts }: Exchange): Promise<Plain> {
  const { load } = request;
  const { user } = principal;
  const call = callIn(load.get('fun') ?? null, load, (name) => name === 'key' && !credentialsOf(request));
  const { jid, result } = await gate(principal, gateParts)['wheel.run']({ call, user, async: false });
  const tag = `salt/wheel/${jid}`;
  const ending = { return: result?.return ?? null, success: result?.success ?? false };
  return { tag, data: { fun: `wheel.${call.fun}`, jid, tag, user, _stamp: formatStamp(Date.now() * 1000), ...ending } };
}

/** The client raises the exception of this name. */
function exceptionFor(request: ClientRequest, error: unknown): string {
  const code = codeOf(error) ?? '';
  const isUnknown = ['NOT_LOGGED_IN', 'TOO_MANY_LOGINS', 'ACCOUNT_UNCHECKED'].includes(code);
  if (!isUnknown && code !== 'NOT_ALLOWED') return 'SaltInvocationError';
  if (request.cmd === 'publish') return isUnknown ? 'AuthenticationError' : 'AuthorizationError';
  if (request.load.has('token')) return 'TokenAuthenticationError';
  return request.load.has('eauth') ? 'EauthAuthenticationError' : 'AuthenticationError';
}

export function errorReply(request: ClientRequest, error: unknown): Plain {
  return { error: { name: exceptionFor(request, error), message: messageOf(error) } };
}

export async function answerCommand(request: ClientRequest, asker: Asker, parts: CommandParts): Promise<Plain> {
  const { cmd, load } = request;
  // On an empty answer, a client that has outlived a restart reads its key again and asks once more.
  if (cmd === 'publish' && !credentialsOf(request) && parts.keys.isOutdated(keyHolder.read(load).key)) return '';
  const principal = await (await standingOf(request, asker.visitor, parts))();
  // A client that has given up sends its request again, on another connection.
  asker.closed.throwIfAborted();
  const exchange = { ...asker, principal, gateParts: parts.doors.gateParts(asker.closed) };
  if (cmd === 'publish') return publish(load, exchange, parts);
  return cmd === 'runner' ? runner(load, exchange) : wheel(request, exchange);
}
