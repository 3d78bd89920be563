import { parseJson } from './json.ts';

export type Query = Record<string, string | number | undefined>;

/** How long a page waits before it asks again in an outage. */
export const RETRY_MS = 2000;

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }

  /** Whether salt-api or the master was away. */
  get isOutage(): boolean {
    return ['UNREACHABLE', 'MASTER_UNAVAILABLE', 'STOPPING'].includes(this.code);
  }

  /** Whether the same request may succeed later. */
  get isPassing(): boolean {
    return this.isOutage || ['STORE_UNAVAILABLE', 'ACCOUNT_UNCHECKED'].includes(this.code);
  }

  /** Whether the server turned the request down. After any other error it may have acted. */
  get isRefusal(): boolean {
    return this.status !== undefined && this.status < 500;
  }
}

export function withQuery(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** Relative to the dashboard's own folder, so that it works under any `root_prefix`. */
export const urlOf = (path: string, query?: Query): string => withQuery(`../${path}`, query);

/** Whether salt-api and the master both answer. */
export const isHealthy = (): Promise<boolean> =>
  fetch(urlOf('healthz')).then(
    ({ ok }) => ok,
    () => false,
  );

/** The login is a cookie that scripts cannot read, so no token is kept here. */
export class Api {
  constructor(private readonly onLoginEnded: () => void) {}

  async get<T>(path: string, query?: Query, signal?: AbortSignal): Promise<T> {
    return (await this.#request<T>(urlOf(path, query), { signal })).answer;
  }

  async post<T>(
    path: string,
    body: object,
    init: { headers?: Record<string, string>; signal?: AbortSignal } = {},
  ): Promise<T> {
    const headers = { 'Content-Type': 'application/json', ...init.headers };
    const request = { ...init, method: 'POST', headers, body: JSON.stringify(body) };
    return (await this.#request<T>(urlOf(path), request)).answer;
  }

  /** Resolves once the login no longer works, with the server's reservation if the master has yet to hear of it. */
  async logOut(): Promise<string | undefined> {
    try {
      const { status, answer } = await this.#request<{ return: string }>(urlOf('logout'), { method: 'POST' });
      return status === 202 ? answer.return : undefined;
    } catch (caught) {
      const { code, message, status } = caught as ApiError;
      if (code === 'NOT_LOGGED_IN') return undefined;
      throw new ApiError('LOGOUT_FAILED', `The logout failed, so your login may still work. ${message}`, status);
    }
  }

  async #request<T>(url: string, init: RequestInit): Promise<{ status: number; answer: T }> {
    let response: Response;
    let answer: T & { code?: string; return?: string };
    try {
      response = await fetch(url, init);
      answer = parseJson(await response.text());
    } catch {
      // This covers a proxy's error page too.
      throw new ApiError('UNREACHABLE', 'salt-api does not answer.');
    }
    const { status } = response;
    if (response.ok) return { status, answer };
    if (answer.code === 'NOT_LOGGED_IN') this.onLoginEnded();
    throw new ApiError(answer.code ?? 'FAULT', answer.return ?? `The request failed with status ${status}.`, status);
  }
}
