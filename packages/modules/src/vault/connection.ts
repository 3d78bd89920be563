// Requests to Vault, and the token that they are made with. A process keeps its token for as long as that is good. An
// AppRole's is replaced by a new login, and a configured one is renewed once half of its time has passed.
import { buffer } from 'node:stream/consumers';
import type { VaultSettings } from '@muster/config';
import { ExecutionError, type HttpRequest, httpRequest, parseUrl, unreachable } from '@muster/host';
import { type Dict, dict, dumpJson, isDict, type Plain, parseJson, str, t, toValue, traverse } from '@muster/values';

export type VaultRuntime = Parameters<typeof httpRequest>[0];

export interface Answer {
  readonly status: number;
  readonly body: Dict;
}

export const [DENIED, NOT_FOUND] = [403, 404];

interface Lease {
  readonly token: string;
  /** By the clock of `Date.now`, which goes on while the machine sleeps, as Vault's does. */
  readonly dueAt: number;
}

const leases = /* @__PURE__ */ new Map<string, Lease>();

function dueIn(seconds: number): number {
  return seconds > 0 ? Date.now() + seconds * 500 : Number.POSITIVE_INFINITY;
}

/** Gives the body of a successful answer. `what` completes "Vault refused to ...". */
export function bodyOf({ status, body }: Answer, what: string): Dict {
  if (status < 300) return body;
  const reasons = [body.get('errors') ?? []].flat().map(str).join('; ').replace(/\s+/g, ' ').trim();
  throw new ExecutionError(`Vault refused to ${what} (HTTP ${status}${reasons && `: ${reasons}`})`);
}

const grant = t.record({ auth: t.record({ client_token: t.string, lease_duration: t.int }) });

export function leaseIn(answer: Answer, what: string): Lease {
  const { client_token: token, lease_duration: seconds } = grant.read(bodyOf(answer, what)).auth;
  return { token, dueAt: dueIn(seconds) };
}

export class VaultConnection {
  readonly #identity: string;

  constructor(
    private readonly runtime: VaultRuntime,
    readonly settings: VaultSettings,
  ) {
    this.#identity = JSON.stringify([settings.url, settings.namespace, settings.login]);
  }

  /** Each of `steps` is one step of the path, whatever it holds. With a body it is a POST. */
  async ask(token: string | undefined, steps: readonly string[], body?: Plain): Promise<Answer> {
    const { url: base, namespace, verify, timeoutSeconds } = this.settings;
    if (steps.some((step) => /^\.{0,2}$/.test(step)))
      throw new ExecutionError(`the path ${steps.join('/')} has a step that is empty, '.' or '..'`);
    const url = parseUrl(`${base}/v1/${steps.map(encodeURIComponent).join('/')}`);
    const request: HttpRequest = {
      method: body === undefined ? 'GET' : 'POST',
      body: body === undefined ? undefined : dumpJson(toValue(body)),
      headers: { ...(token && { 'x-vault-token': token }), ...(namespace && { 'x-vault-namespace': namespace }) },
      verifySsl: verify !== false,
      ...(typeof verify === 'string' &&
        (verify.startsWith('-----BEGIN') ? { authorities: verify } : { caBundle: verify })),
      timeoutMs: timeoutSeconds * 1000,
    };
    const response = await httpRequest(this.runtime, url, request);
    const bytes = await buffer(response).catch((error) =>
      Promise.reject(unreachable(this.runtime, url, request, error)),
    );
    const status = response.statusCode ?? 0;
    try {
      return { status, body: status === 204 ? dict() : t.dict.read(parseJson(bytes.toString())) };
    } catch {
      // Such as a proxy's page, whose 404 must not pass for a secret that does not exist.
      throw new ExecutionError(`${url.origin} did not answer as Vault does (HTTP ${status})`);
    }
  }

  /** With this machine's own token. If Vault has ended an AppRole's early, it logs in once more. */
  async askAsSelf(steps: readonly string[], body?: Plain): Promise<Answer> {
    const token = await this.#token();
    const answer = await this.ask(token, steps, body);
    if (answer.status !== DENIED || 'token' in this.settings.login) return answer;
    if ((await this.ask(token, ['auth', 'token', 'lookup-self'])).status !== DENIED) return answer;
    leases.delete(this.#identity);
    return this.ask(await this.#token(), steps, body);
  }

  async #token(): Promise<string> {
    const known = leases.get(this.#identity);
    if (known && known.dueAt > Date.now()) return known.token;
    const { login } = this.settings;
    const lease =
      'token' in login
        ? await this.#renewed(login.token)
        : leaseIn(
            await this.ask(undefined, ['auth', ...login.mount.split('/').filter(Boolean), 'login'], {
              role_id: login.role_id,
              ...(login.secret_id && { secret_id: login.secret_id }),
            }),
            'log the AppRole in',
          );
    leases.set(this.#identity, lease);
    return lease.token;
  }

  /** A token that may not ask about itself, or cannot be renewed, serves as it is until Vault refuses it. */
  async #renewed(token: string): Promise<Lease> {
    const answer = await this.ask(token, ['auth', 'token', 'lookup-self']);
    const data = answer.status === DENIED ? null : traverse(bodyOf(answer, 'describe the token'), 'data');
    if (!isDict(data) || data.get('renewable') !== true) return { token, dueAt: Number.POSITIVE_INFINITY };
    const { ttl, creation_ttl } = t.record({ ttl: t.int, creation_ttl: t.int }).read(data);
    if (ttl > creation_ttl / 2) return { token, dueAt: Date.now() + (ttl - creation_ttl / 2) * 1000 };
    const renewal = await this.ask(token, ['auth', 'token', 'renew-self'], { increment: creation_ttl });
    return renewal.status < 300 ? leaseIn(renewal, 'renew the token') : { token, dueAt: dueIn(ttl) };
  }
}
