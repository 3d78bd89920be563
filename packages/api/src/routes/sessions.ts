import { CREDENTIALS, originOf } from '@muster/access';
import type { Login } from '@muster/protocol';
import { dict, MusterError, type Plain } from '@muster/values';
import { chunksOf } from '../commands/lowstate.ts';
import type { ApiParts } from '../context.ts';
import { addressOf, SESSION_COOKIE, tokenOf } from '../http/origins.ts';
import { openRoute, type Route, route } from '../http/route.ts';

function describeLogin({ lists }: ApiParts, login: Login): Record<string, Plain> {
  const { expire, start, user, eauth } = login;
  return { expire, start, user, eauth, perms: lists.of(login).entries };
}

const LOGOUT_NOTED =
  'This server no longer takes your token. The master has not stored that yet, and until it has, other masters of a cluster may take it.';

/** It is not gated, since it must work while neither the master nor the account can be asked. */
const logoutRoute: Route = {
  ...openRoute({ method: 'POST', path: '/logout', summary: 'End the token.' }, async ({ parts, request, reply }) => {
    const ending = await parts.tokens.end(tokenOf(request, parts.options) ?? '', originOf(addressOf(request)));
    if (ending === 'unknown token') throw new MusterError('NOT_LOGGED_IN', 'The token is unknown or has expired');
    reply.clearCookie(SESSION_COOKIE, { path: '/' }).code(ending === 'stored' ? 200 : 202);
    return { return: ending === 'stored' ? 'Your token has been cleared' : LOGOUT_NOTED };
  }),
  needsLogin: true,
};

export const sessionRoutes: Route[] = [
  openRoute({ method: 'GET', path: '/login', summary: 'Ask for a login.' }, ({ reply }) => {
    reply.header('WWW-Authenticate', 'Session');
    return { status: null, return: 'Please log in' };
  }),
  openRoute(
    {
      method: 'POST',
      path: '/login',
      summary: 'Log in. The token also comes as a header and as a cookie.',
      body: CREDENTIALS,
    },
    async ({ parts, body, request, reply }) => {
      const identity = await parts.logins.identify(chunksOf(body ?? [])[0] ?? dict(), addressOf(request));
      const { token, login } = await parts.logins.issue(identity);
      const expires = new Date(login.expire * 1000);
      reply.header('X-Auth-Token', token);
      reply.setCookie(SESSION_COOKIE, token, {
        path: '/',
        httpOnly: true,
        sameSite: 'strict',
        secure: 'auto',
        expires,
      });
      return { return: [{ token, ...describeLogin(parts, login) }] };
    },
  ),
  logoutRoute,
  openRoute({ method: 'GET', path: '/muster/logins', summary: 'Name the ways to log in.' }, ({ parts }) => ({
    eauth: parts.logins.methods,
  })),
  route(
    { method: 'GET', path: '/muster/session', summary: 'Describe the present login.' },
    ({ parts }, { login, caller }) => ({
      ...describeLogin(parts, login),
      clients: parts.config.netapi_enable_clients,
      may_list_keys: caller.rights.may('wheel', 'key.list_all'),
    }),
  ),
];

export const tokenRoute: Route = openRoute(
  { method: 'POST', path: '/token', summary: 'Get a token without a cookie.', body: CREDENTIALS },
  async ({ parts: { logins }, body, request }) => {
    const tokens = [];
    for (const credentials of chunksOf(body)) {
      const { token, login } = await logins.issue(await logins.identify(credentials, addressOf(request)));
      tokens.push({ start: login.start, expire: login.expire, name: login.user, eauth: login.eauth, token });
    }
    return tokens;
  },
);
