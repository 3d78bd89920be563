import { BlockList, isIP, isIPv6 } from 'node:net';
import type { MinionConfig } from '@muster/config';
import { readFileIfPresent } from '@muster/protocol';
import { ExecutionError } from '../errors.ts';
import type { Environment } from '../processes/launch.ts';

/** What the policy needs of a minion or of the master. */
export interface ProxyRuntime {
  readonly config: Pick<
    MinionConfig,
    `proxy_${'host' | 'port' | 'username' | 'password'}` | 'no_proxy' | 'http_idle_timeout' | 'opts'
  >;
  /** Is told of passwords, so that they stay out of logs and results. */
  readonly services: { readonly secrets: { add(texts: Iterable<string>): void } };
}

/** The first place that names a proxy. It decides alone: its exceptions count, and those of later places do not. */
export interface ProxyPolicy {
  /** Completes "set by ...". */
  readonly origin: string;
  readonly http: URL | undefined;
  readonly https: URL | undefined;
  readonly exceptions: readonly string[];
}

export interface ProxyChoice {
  readonly proxy: URL | undefined;
  readonly reason: string;
}

const SYSTEM_ENVIRONMENT = '/etc/environment';
const VARIABLES = ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy'];

/** A URL, or a text with URLs in it, without user names and passwords. */
export function withoutCredentials(text: string | URL): string {
  return String(text).replace(/([a-z][a-z0-9+.-]*:\/\/)[^\s/]*@/gi, '$1');
}

export function shownProxy(proxy: URL): string {
  return `${proxy.protocol}//${proxy.host}`;
}

function proxyUrl(text: string, origin: string): URL {
  const full = text.includes('://') ? text.trim() : `http://${text.trim()}`;
  if (URL.canParse(full)) return new URL(full);
  throw new ExecutionError(`the proxy set by ${origin} is not host:port or a URL`);
}

function listOf(text: string | undefined): string[] {
  return (text ?? '').split(/[\s,]+/).filter(Boolean);
}

function fromVariables(variables: Environment, origin: string): ProxyPolicy | undefined {
  const read = (name: string): string | undefined => variables[name] || variables[name.toUpperCase()] || undefined;
  const [http, https] = ['http_proxy', 'https_proxy'].map((name) => {
    const text = read(name) ?? read('all_proxy');
    return text === undefined ? undefined : proxyUrl(text, origin);
  });
  return http || https ? { origin, http, https, exceptions: listOf(read('no_proxy')) } : undefined;
}

/** A daemon does not inherit this file, since only logins read it. */
function systemVariables(): Environment {
  const lines = (readFileIfPresent(SYSTEM_ENVIRONMENT) ?? '').matchAll(
    /^\s*(?:export\s+)?(\w+)=(?:"(.*?)"|'(.*?)'|(\S*))/gm,
  );
  return Object.fromEntries([...lines].map(([, name, ...forms]) => [name, forms.find((form) => form !== undefined)]));
}

function roleOf({ opts }: ProxyRuntime['config']): string {
  return opts.get('__role') === 'master' ? 'master' : 'minion';
}

function fromConfig({ config }: ProxyRuntime): ProxyPolicy | undefined {
  const { proxy_host: host, proxy_port, proxy_username, proxy_password } = config;
  if (!host) return undefined;
  const origin = `the ${roleOf(config)}'s proxy_host`;
  const proxy = proxyUrl(isIPv6(host) ? `[${host}]` : host, origin);
  if (proxy_port) proxy.port = String(proxy_port);
  if (proxy_username) proxy.username = encodeURIComponent(proxy_username);
  if (proxy_password) proxy.password = encodeURIComponent(proxy_password);
  return { origin, http: proxy, https: proxy, exceptions: [] };
}

function findPolicy(runtime: ProxyRuntime, own: string | undefined): ProxyPolicy | undefined {
  // As in Salt, `proxy: False` leaves out the minion's own proxy, and not that of the environment.
  const isOff = own?.toLowerCase() === 'false';
  if (own && !isOff) {
    const proxy = proxyUrl(own, 'the proxy argument');
    return { origin: 'the proxy argument', http: proxy, https: proxy, exceptions: [] };
  }
  const policy =
    (isOff ? undefined : fromConfig(runtime)) ??
    fromVariables(process.env, 'the environment') ??
    fromVariables(systemVariables(), SYSTEM_ENVIRONMENT);
  // The minion's own exceptions rank above the environment, so they hold for a proxy from there too.
  return policy && { ...policy, exceptions: [...runtime.config.no_proxy, ...policy.exceptions] };
}

/** `own` is the `proxy` argument of the state or function. The password counts as a secret from here on. */
export function proxyPolicy(runtime: ProxyRuntime, own?: string): ProxyPolicy | undefined {
  const policy = findPolicy(runtime, own);
  for (const proxy of [policy?.http, policy?.https]) {
    if (proxy?.password) runtime.services.secrets.add([proxy.password, safelyDecoded(proxy.password)]);
  }
  return policy;
}

export function safelyDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function isInSubnet(host: string, subnet: string): boolean {
  const [address = '', bits = ''] = subnet.split('/');
  if (!isIP(host) || isIP(address) !== isIP(host) || !/^\d+$/.test(bits) || Number(bits) > (isIPv6(host) ? 128 : 32))
    return false;
  const family = isIPv6(host) ? 'ipv6' : 'ipv4';
  const list = new BlockList();
  list.addSubnet(address, Number(bits), family);
  return list.check(host, family);
}

/** An exception is `*`, a subnet, or a name or address with an optional port. A name covers those under it. */
function isExcepted(url: URL, exception: string): boolean {
  const host = url.hostname.replace(/^\[|\]$|\.$/g, '');
  if (exception === '*' || exception === host || isInSubnet(host, exception)) return true;
  const [, name = '', port] = /^(?:\*?\.)?\[?(.*?)\]?(?::(\d+))?$/.exec(exception.toLowerCase()) ?? [];
  if (port !== undefined && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  return host === name || (!isIP(host) && host.endsWith(`.${name}`));
}

export function proxyFor(runtime: ProxyRuntime, url: URL, own?: string): ProxyChoice {
  const policy = proxyPolicy(runtime, own);
  if (!policy) return { proxy: undefined, reason: 'no proxy is set' };
  const exception = policy.exceptions.find((each) => isExcepted(url, each));
  if (exception !== undefined) return { proxy: undefined, reason: `no_proxy has ${exception}` };
  const proxy = url.protocol === 'https:' ? policy.https : url.protocol === 'http:' ? policy.http : undefined;
  return {
    proxy,
    reason: proxy ? `set by ${policy.origin}` : `${policy.origin} sets none for ${url.protocol.slice(0, -1)}`,
  };
}

/** For a message about a URL that could not be reached: `through the proxy ... (why)` or `directly (why)`. */
export function describeRoute(runtime: ProxyRuntime, url: URL, own?: string): string {
  const { proxy, reason } = proxyFor(runtime, url, own);
  return `${proxy ? `through the proxy ${shownProxy(proxy)}` : 'directly'} (${reason})`;
}

/**
 * The variables that make a child process follow the policy, to be laid over its environment; `undefined` removes one.
 * With no policy there are none, and the tool's own configuration applies.
 */
export function proxyVariables(runtime: ProxyRuntime, own?: string): Environment {
  const policy = proxyPolicy(runtime, own);
  if (!policy) return {};
  const text = (proxy: URL | undefined): string | undefined => proxy?.href.replace(/\/$/, '');
  const values = [text(policy.http), text(policy.https), undefined, policy.exceptions.join(',') || undefined];
  return Object.fromEntries(
    VARIABLES.flatMap((name, index) => [name, name.toUpperCase()].map((spelled) => [spelled, values[index]])),
  );
}

/** The same for a tool, which has settings of its own to fall back on. */
export function describeToolRoute(runtime: ProxyRuntime, url: URL, tool: string, own?: string): string {
  return proxyPolicy(runtime, own)
    ? describeRoute(runtime, url, own)
    : `with ${tool}'s own proxy settings (the ${roleOf(runtime.config)} has none)`;
}

/** Makes the password in a URL a secret, and gives the URL back. */
export function guardedUrl({ services }: ProxyRuntime, url: string): string {
  const password = /:\/\/[^\s/:@]*:([^\s/]+)@/.exec(url)?.[1];
  if (password) services.secrets.add([password, safelyDecoded(password)]);
  return url;
}
