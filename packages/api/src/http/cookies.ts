// A browser shares `session_id` between all ports and paths of a host, so one server's login would replace another's.
// A browser therefore also gets its token in a cookie that is named after the server's address as the browser sees it.
// That name is the same for the servers behind one load balancer, which share their logins.
import { createHash } from 'node:crypto';
import type { ApiServerOptions } from '@muster/config';
import type { FastifyReply, FastifyRequest } from 'fastify';

const SESSION_COOKIE = 'session_id';
const OWN_COOKIE_PREFIX = 'muster_login_';

/** A proxy may change the host and the path of a request, but the dashboard's own address comes as it is. */
function ownCookieOf({ headers, protocol, host }: FastifyRequest, { root_prefix }: ApiServerOptions): string {
  const ofDashboard = /^([^?]+)\/ui\/(?:index\.html)?(?:\?|$)/.exec(headers.referer ?? '')?.[1];
  const address = ofDashboard ?? `${protocol}://${host}${root_prefix.replace(/\/$/, '')}`;
  return OWN_COOKIE_PREFIX + createHash('sha256').update(address).digest('hex').slice(0, 16);
}

export function tokenInCookies(request: FastifyRequest, options: ApiServerOptions): string | undefined {
  const { [ownCookieOf(request, options)]: own, [SESSION_COOKIE]: shared, ...others } = request.cookies;
  const isAnothers = Object.entries(others).some(
    ([name, token]) => name.startsWith(OWN_COOKIE_PREFIX) && token === shared,
  );
  return own ?? (isAnothers ? undefined : shared);
}

export function setLoginCookies(reply: FastifyReply, options: ApiServerOptions, token: string, expires: Date): void {
  const { request } = reply;
  // A browser names its origin in every POST, and a program does not.
  const own = request.headers.origin === undefined ? [] : [ownCookieOf(request, options)];
  for (const name of [SESSION_COOKIE, ...own])
    reply.setCookie(name, token, { path: '/', httpOnly: true, sameSite: 'strict', secure: 'auto', expires });
}

/** Leaves a cookie alone that holds another login. */
export function clearLoginCookies(reply: FastifyReply, token: string): void {
  const { cookies } = reply.request;
  for (const name of new Set([SESSION_COOKIE, ...Object.keys(cookies)])) {
    const isOurs = name === SESSION_COOKIE || name.startsWith(OWN_COOKIE_PREFIX);
    if (isOurs && (cookies[name] ?? token) === token) reply.clearCookie(name, { path: '/' });
  }
}
