// What the master's configuration lets the API do, whoever asks.
import { authoriseCall, type OwnKind } from '@muster/access';
import { type ApiClient, isBarredRunner, refuseBarredRunner } from '@muster/config';
import type { FunctionCall } from '@muster/protocol';
import { codeOf, MusterError } from '@muster/values';
import type { ApiParts, Caller } from '../context.ts';

type Clients = readonly [ApiClient, ...ApiClient[]];

export const RUNNER_CLIENTS: Clients = ['runner', 'runner_async'];
export const MINION_CLIENTS: Clients = ['local_async', 'local', 'local_batch', 'local_subset'];

/** Any one of the clients is enough. */
export function isEnabled({ config }: ApiParts, ...clients: Clients): boolean {
  return clients.some((client) => config.netapi_enable_clients.includes(client));
}

export function checkEnabled(parts: ApiParts, ...clients: Clients): void {
  if (isEnabled(parts, ...clients)) return;
  throw new MusterError('CLIENT_DISABLED', `The client ${clients[0]} is disabled. Add it to netapi_enable_clients.`);
}

export function isOffered({ config }: ApiParts, kind: OwnKind, fun: string): boolean {
  return !isBarredRunner(config, kind, fun);
}

/** For a route that does the work of a runner or a wheel function, without a job by which the master would check it. */
export function authoriseInPlaceOf({ config }: ApiParts, caller: Caller, kind: OwnKind, call: FunctionCall): void {
  authoriseCall(caller, kind, call);
  refuseBarredRunner(config, kind, call.fun);
}

const REFUSALS = ['NOT_ALLOWED', 'CLIENT_DISABLED', 'NOT_SUPPORTED', 'UNKNOWN_FUNCTION'];

/** Whether `authorise` would let the caller pass. Since the caller has only asked, a refusal is not audited. */
export async function wouldPass(caller: Caller, authorise: (caller: Caller) => Promise<unknown>): Promise<boolean> {
  try {
    await authorise({ ...caller, audit() {} });
    return true;
  } catch (error) {
    if (REFUSALS.includes(codeOf(error) ?? '')) return false;
    throw error;
  }
}
