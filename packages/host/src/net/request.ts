import { existsSync, readFileSync } from 'node:fs';
import type { Agent, IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { type MinionConfig, MUSTER_VERSION } from '@muster/config';
import { codeOf, messageOf } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { describeRoute, type ProxyRuntime, proxyFor, safelyDecoded, withoutCredentials } from './proxy.ts';

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Where Debian, Red Hat, SUSE and Alpine keep the certificates that the machine trusts. Node would use its own list. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

export interface HttpRuntime extends ProxyRuntime {
  readonly config: ProxyRuntime['config'] &
    Pick<MinionConfig, 'ca_bundle' | 'verify_ssl' | 'http_connect_timeout' | 'http_request_timeout'>;
}

export interface HttpRequest {
  readonly method?: string | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly body?: string | Uint8Array | undefined;
  /** The `proxy` argument of the state or function. */
  readonly proxy?: string | undefined;
  readonly verifySsl?: boolean | undefined;
  readonly caBundle?: string | undefined;
  /** Certificates in PEM, in place of a bundle's file. */
  readonly authorities?: string | undefined;
  /** The client's own certificate. */
  readonly identity?: { readonly cert: Buffer; readonly key: Buffer } | undefined;
  /** For the whole exchange, the body included. */
  readonly timeoutMs?: number | undefined;
}

export function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new ExecutionError(`${withoutCredentials(text)} is not an http or https URL`);
}

/** The file of the authorities that the minion trusts. */
export function trustedBundle({ config }: Pick<HttpRuntime, 'config'>): string | undefined {
  return config.ca_bundle ?? (process.env.SSL_CERT_FILE || SYSTEM_BUNDLES.find(existsSync));
}

function tlsOptions({ config }: HttpRuntime, request: HttpRequest): ConnectionOptions {
  const bundle = request.caBundle ?? trustedBundle({ config });
  return {
    rejectUnauthorized: request.verifySsl ?? config.verify_ssl,
    ca: request.authorities ?? (bundle && readFileSync(bundle)),
  };
}

async function agentFor(
  proxy: URL | undefined,
  url: URL,
  tls: () => ConnectionOptions,
  signal: AbortSignal,
): Promise<Agent | false> {
  if (!proxy) return false;
  if (!/^https?:$/.test(proxy.protocol)) throw new Error(`a ${proxy.protocol.slice(0, -1)} proxy is not supported`);
  const options = { ...(proxy.protocol === 'https:' ? tls() : {}), signal };
  if (url.protocol === 'http:') return new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options);
  return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options);
}

function headersOf({ headers = {}, body }: HttpRequest): Record<string, string> {
  // Node gives the length by itself only for some methods. Without it, a server takes a DELETE to have no body.
  const isFramed = body === undefined || 'transfer-encoding' in headers;
  const length = isFramed ? undefined : { 'content-length': String(Buffer.byteLength(body)) };
  return { 'User-Agent': `Muster/${MUSTER_VERSION}`, 'Accept-Encoding': 'identity', ...headers, ...length };
}

function headersWhere({ headers = {} }: HttpRequest, isKept: (name: string) => boolean): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => isKept(name.toLowerCase())));
}

/** The request that follows a redirect. */
function redirected(request: HttpRequest, status: number, isSameOrigin: boolean): HttpRequest {
  // Any other header may hold a token that was meant for the first host alone.
  const isHarmless = (name: string): boolean => ['accept', 'content-type', 'user-agent'].includes(name);
  const next = isSameOrigin ? request : { ...request, headers: headersWhere(request, isHarmless), identity: undefined };
  // A PUT or DELETE that became a GET would succeed without having been carried out.
  const becomesGet = status === 303 ? request.method !== 'HEAD' : status === 302 && request.method === 'POST';
  if (!becomesGet) return next;
  const headers = headersWhere(next, (name) => !/^(content-|transfer-encoding)/.test(name));
  return { ...next, method: 'GET', body: undefined, headers };
}

async function exchange(
  runtime: HttpRuntime,
  url: URL,
  request: HttpRequest,
  giveUpAt: number,
): Promise<IncomingMessage> {
  const { http_connect_timeout: connectSeconds, http_idle_timeout: idleSeconds } = runtime.config;
  const isSecure = url.protocol === 'https:';
  const tls = (): ConnectionOptions => tlsOptions(runtime, request);
  const abort = new AbortController();
  const agent = await agentFor(proxyFor(runtime, url, request.proxy).proxy, url, tls, abort.signal);
  const { request: send } = isSecure ? await import('node:https') : await import('node:http');
  const hostname = url.hostname.replace(/^\[|\]$/g, '');
  return new Promise((resolve, reject) => {
    let response: IncomingMessage | undefined;
    const outgoing = send({
      ...(isSecure ? { ...tls(), ...request.identity, servername: isIP(hostname) ? '' : hostname } : {}),
      agent,
      hostname,
      port: url.port || (isSecure ? 443 : 80),
      path: url.pathname + url.search,
      method: request.method ?? 'GET',
      auth: url.username || url.password ? `${safelyDecoded(url.username)}:${safelyDecoded(url.password)}` : undefined,
      headers: headersOf(request),
    });
    const giveUp = (why: string) => (): void => {
      const error = new Error(why);
      reject(error);
      (response ?? outgoing).destroy(error);
      abort.abort();
    };
    const connecting = setTimeout(giveUp(`no connection within ${connectSeconds} s`), connectSeconds * 1000);
    const overall = setTimeout(giveUp('the time allowed for the request ran out'), giveUpAt - performance.now());
    outgoing.on('socket', (socket) => {
      if (socket.connecting) socket.once('connect', () => clearTimeout(connecting));
      else clearTimeout(connecting);
    });
    outgoing.setTimeout(idleSeconds * 1000, giveUp(`no data for ${idleSeconds} s`));
    outgoing.on('close', () => [connecting, overall].map(clearTimeout));
    outgoing.on('error', reject);
    outgoing.on('response', (incoming) => {
      response = incoming;
      resolve(incoming);
    });
    outgoing.end(request.body);
  });
}

export function unreachable(runtime: HttpRuntime, url: URL, request: HttpRequest, cause: unknown): ExecutionError {
  const route = describeRoute(runtime, url, request.proxy);
  // Node reports several addresses that all failed as one error without a message.
  const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  // OpenSSL's own name for the failure is what people search for.
  const kind = /CERT|^UNABLE_TO_/.test(codeOf(cause) ?? '') ? ' (SSL: CERTIFICATE_VERIFY_FAILED)' : '';
  return new ExecutionError(withoutCredentials(`${url} could not be fetched ${route}: ${reason}${kind}`), { cause });
}

/** Every HTTP request of a minion goes through here, and so through the proxy policy. The body is the caller's to read. */
export async function httpRequest(
  runtime: HttpRuntime,
  first: URL,
  options: HttpRequest = {},
): Promise<IncomingMessage> {
  const giveUpAt = performance.now() + (options.timeoutMs ?? runtime.config.http_request_timeout * 1000);
  let [url, request] = [first, options];
  if (url.password) runtime.services.secrets.add([url.password, safelyDecoded(url.password)]);
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await exchange(runtime, url, request, giveUpAt);
      const { statusCode = 0, headers } = response;
      if (!REDIRECTS.includes(statusCode) || !headers.location) return response;
      response.destroy();
      const next = parseUrl(new URL(headers.location, url).href);
      if (url.protocol === 'https:' && next.protocol === 'http:')
        throw new Error(`it redirects to ${next}, without TLS`);
      const isSameOrigin = next.origin === url.origin;
      if (isSameOrigin && !next.username && !next.password)
        [next.username, next.password] = [url.username, url.password];
      request = redirected(request, statusCode, isSameOrigin);
      url = next;
    }
    throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
  } catch (cause) {
    throw unreachable(runtime, url, request, cause);
  }
}
