import { CREDENTIALS, driftReach, originOf } from '@muster/access';
import type { Login } from '@muster/protocol';
import { dict, MusterError, type Plain } from '@muster/values';
import { isEnabled, isOffered, RUNNER_CLIENTS } from '../commands/enabled.ts';
import { chunksOf } from '../commands/lowstate.ts';
import type { ApiParts, Caller } from '../context.ts';
import { clearLoginCookies, setLoginCookies } from '../http/cookies.ts';
import { addressOf, tokenOf } from '../http/origins.ts';
import { openRoute, type Route, route } from '../http/route.ts';

function describeLogin({ lists }: ApiParts, login: Login): Record<string, Plain> {
  const { expire, start, user, eauth } = login;
  return { expire, start, user, eauth, perms: lists.of(login).entries };
}

/** What a page needs to know to offer only what can work. */
async function abilitiesOf(parts: ApiParts, { rights, client }: Caller): Promise<Record<string, boolean>> {
  const drift = await driftReach(rights);
  const hasRunners = isEnabled(parts, ...RUNNER_CLIENTS);
  const runners = async (): Promise<string[]> => [
    ...parts.runners.functions.keys(),
    ...[...(await parts.master.call('runners.custom', {})).keys()].map(String),
  ];
  const mayRun = (fun: string): boolean => rights.mayAtAll('runner', fun) && isOffered(parts, 'runner', fun);
  return {
    may_list_keys: rights.may('wheel', 'key.list_all'),
    may_read_audit: hasRunners && mayRun('audit.list'),
    may_invite:
      isEnabled(parts, 'wheel') && rights.mayAtAll('wheel', 'key.invite') && isOffered(parts, 'wheel', 'key.invite'),
    may_list_invitations:
      isEnabled(parts, 'wheel') &&
      rights.may('wheel', 'key.list_invitations') &&
      isOffered(parts, 'wheel', 'key.list_invitations'),
    may_run_runners: hasRunners && (await runners()).some(mayRun),
    sees_all_jobs: rights.may('runner', 'jobs.list_job'),
    sees_all_drift: drift.isAll,
    sees_some_drift: drift.isAll || (await client.resolve({ tgt: '*' })).minions.some(drift.has),
  };
}

const LOGOUT_NOTED =
  'This server no longer takes your token. The master has not stored that yet, and until it has, other masters of a cluster may take it.';

/** It is not gated, since it must work while neither the master nor the account can be asked. */
const logoutRoute: Route = {
  ...openRoute({ method: 'POST', path: '/logout', summary: 'End the token.' }, async ({ parts, request, reply }) => {
    const token = tokenOf(request, parts.options) ?? '';
    const ending = await parts.tokens.end(token, originOf(addressOf(request)));
    if (ending === 'unknown token') throw new MusterError('NOT_LOGGED_IN', 'The token is unknown or has expired');
    clearLoginCookies(reply, token);
    reply.code(ending === 'stored' ? 200 : 202);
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
      reply.header('X-Auth-Token', token);
      setLoginCookies(reply, parts.options, token, new Date(login.expire * 1000));
      return { return: [{ token, ...describeLogin(parts, login) }] };
    },
  ),
  logoutRoute,
  openRoute({ method: 'GET', path: '/muster/logins', summary: 'Name the ways to log in.' }, ({ parts }) => ({
    eauth: parts.logins.methods,
  })),
  route(
    { method: 'GET', path: '/muster/session', summary: 'Describe the present login.' },
    async ({ parts }, { login, caller }) => ({
      ...describeLogin(parts, login),
      clients: parts.config.netapi_enable_clients,
      ...(await abilitiesOf(parts, caller)),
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
