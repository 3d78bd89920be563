import { parseJson } from './json.ts';

export type Query = Record<string, string | number | undefined>;

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  /** Whether the same request may succeed later. */
  get isPassing(): boolean {
    return ['UNREACHABLE', 'MASTER_UNAVAILABLE', 'STORE_UNAVAILABLE', 'STOPPING'].includes(this.code);
  }
}

export function withQuery(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** Relative to the dashboard's own folder, so that it works under any `root_prefix`. */
export const urlOf = (path: string, query?: Query): string => withQuery(`../${path}`, query);

/** The login is a cookie that scripts cannot read, so no token is kept here. */
export class Api {
  constructor(private readonly onLoginEnded: () => void) {}

  get<T>(path: string, query?: Query, signal?: AbortSignal): Promise<T> {
    return this.#request(urlOf(path, query), { signal });
  }

  post<T>(path: string, body: object): Promise<T> {
    const headers = { 'Content-Type': 'application/json' };
    return this.#request(urlOf(path), { method: 'POST', headers, body: JSON.stringify(body) });
  }

  async #request<T>(url: string, init: RequestInit): Promise<T> {
    let response: Response;
    let answer: T & { code?: string; return?: string };
    try {
      response = await fetch(url, init);
      answer = parseJson(await response.text());
    } catch {
      // This covers a proxy's error page too.
      throw new ApiError('UNREACHABLE', 'salt-api does not answer.');
    }
    if (response.ok) return answer;
    if (answer.code === 'NOT_LOGGED_IN') this.onLoginEnded();
    throw new ApiError(answer.code ?? 'FAULT', answer.return ?? `The request failed with status ${response.status}.`);
  }
}
