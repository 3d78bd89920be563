import { type InferRecord, isDict, isList, str, t, type Value } from '@muster/values';
import { kind } from './kinds.ts';
import { loginOptions } from './login-options.ts';

export const API_CLIENTS = [
  'local',
  'local_async',
  'local_batch',
  'local_subset',
  'runner',
  'runner_async',
  'wheel',
  'wheel_async',
] as const;
export type ApiClient = (typeof API_CLIENTS)[number];

function serverOptions() {
  const texts = t.custom('text or a list', (value) => (isList(value) ? value : [value]).map(str));
  const urlPath = t.text.refined('a path such as /app', (text) =>
    /^[\w./~-]*$/.test(text) ? `/${text.replace(/^\/+|\/+$/g, '')}` : undefined,
  );
  return {
    port: kind.port.default(8000).about('The port to listen on.'),
    host: kind.text.optional().about('The address to listen on; by default all of IPv4.'),
    address: kind.text.optional().about("`rest_tornado`'s name for `host`."),
    ssl_crt: kind.path.optional().about('The certificate.'),
    ssl_key: kind.path.optional().about('Its key, unless it is in the same file.'),
    ssl_chain: kind.path.optional().about('Intermediate certificates.'),
    ssl_ca_certs: kind.path.optional().about('Authorities that the certificates of clients must come from.'),
    ssl_cert_reqs: kind.text.optional().about('`CERT_REQUIRED` refuses clients without such a certificate.'),
    ssl_allowed_cn: texts.optional().about("The common names that a client's certificate may have."),
    disable_ssl: kind.flag.default(false).about('Serve plain HTTP.'),
    root_prefix: urlPath.default('/').about('Put in front of every route.'),
    max_request_body_size: kind.wholeNumber(1).default(1_048_576).about('The most bytes in a request.'),
    enable_sessions: kind.flag.default(true).about('False removes `/login`, `/logout`, `/minions` and `/jobs`.'),
    webhook_url: urlPath.default('/hook').about('Where hooks are posted.'),
    webhook_disable_auth: kind.flag.default(false).about('Take hooks from anyone.'),
    metrics_token: kind.text.optional().about('A bearer token that opens `/metrics` alone.'),
    metrics_disable_auth: kind.flag.default(false).about('Show `/metrics` to anyone.'),
    authorized_ips: texts.default([]).about('If given, only these addresses are served.'),
    api_acl: t
      .record({ users: t.dict.optional() })
      .optional()
      .about('`users` gives the addresses from which each user may log in.'),
    cors_origin: texts.default([]).about('Other origins whose pages may call the API.'),
    trusted_proxies: texts.default([]).about('Addresses and subnets whose `X-Forwarded-*` headers are believed.'),
    app: kind.path.optional().about('The HTML file of another web application, such as SaltGUI.'),
    app_path: urlPath.default('/app').about('Where that file is served.'),
    static: kind.path.optional().about("A folder of that application's files."),
    static_path: urlPath.default('/static').about('Where that folder is served.'),
    favicon: kind.path.optional().about('The file to serve as `/favicon.ico`.'),
  };
}

/** What `rest_cherrypy` and `rest_tornado` hold. */
export const API_SERVER_OPTIONS = /* @__PURE__ */ serverOptions();
export type ApiServerOptions = InferRecord<typeof API_SERVER_OPTIONS>;

function readBlacklist(value: Value): Map<string, string[]> | undefined {
  if (!isDict(value) || [...value.keys()].some((key) => key !== 'users' && key !== 'modules')) return undefined;
  const entries = (key: string): string[] => t.list(kind.text).readAt(key, [value.get(key) ?? []].flat());
  return new Map(['users', 'modules'].map((key) => [key, entries(key)]));
}

export function apiOptions() {
  return {
    rest_cherrypy: t.dict.optional().about('The settings of `salt-api`.'),
    rest_tornado: t.dict.optional().about('The same, used if `rest_cherrypy` is not set.'),
    netapi_enable_clients: t
      .list(kind.text)
      .default([])
      .about('The clients that the REST API may run, such as `local`.'),
    external_auth: t.dict.default(new Map()).about('For each way to log in, the access list of each user and group.'),
    publisher_acl: t.dict
      .default(new Map())
      .about('The [access list](../guides/access.md) of each user of this machine who may run commands.'),
    publisher_acl_blacklist: t
      .custom('a dictionary with the lists users and modules', readBlacklist)
      .default(new Map())
      .about('The `users` and `modules` for which no job starts.'),
    sudo_acl: kind.flag.default(false).about('Hold those who come through `sudo` to their entries in `publisher_acl`.'),
    token_file: kind.path.default('~/.salt_token').about('Where `salt -T` keeps its token.'),
    permissive_acl: kind.flag.default(false).about("Give the list of `'*'` also to users who have one of their own."),
    token_expire: kind.size.default(43_200).about('Seconds for which a login lasts.'),
    sharedsecret: kind.text.optional().about('The password of every user of `sharedsecret`.'),
    ...loginOptions(),
    api_pidfile: kind.path.default('/var/run/muster-api.pid').about('Holds the process id of `salt-api`.'),
    api_logfile: kind.path.default('/var/log/salt/muster-api').about('The log of `salt-api`.'),
  };
}
