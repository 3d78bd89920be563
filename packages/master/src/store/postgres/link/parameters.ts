import { badLink } from './failure.ts';
import { serviceParameters } from './service.ts';
import { parseUrl } from './url.ts';

interface Rule {
  /** The environment variable that stands in for the parameter. */
  readonly variable?: string;
  /** The values that are obeyed, and how to say that. Without it, any text is. */
  readonly takes?: readonly [form: RegExp, expects: string];
}

const oneOf = (...words: string[]): Rule['takes'] => [
  new RegExp(`^(${words.join('|').replaceAll('.', '\\.')})$`),
  words.join(' or '),
];
const NUMBER: Rule['takes'] = [/^\s*[+-]?\d{1,9}\s*$/, 'a whole number'];
const TLS_VERSION: Rule['takes'] = [/^(TLSv1(\.[123])?)?$/i, 'TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3'];
const UNSUPPORTED: Rule['takes'] = [/^$/, 'left out: Muster does not support it'];

/** libpq's parameters. One that is not here, or has a value that is not obeyed, is refused. */
const RULES = {
  service: { variable: 'PGSERVICE' },
  host: { variable: 'PGHOST' },
  hostaddr: { variable: 'PGHOSTADDR' },
  port: { variable: 'PGPORT' },
  dbname: { variable: 'PGDATABASE' },
  user: { variable: 'PGUSER' },
  password: { variable: 'PGPASSWORD' },
  passfile: { variable: 'PGPASSFILE' },
  require_auth: { variable: 'PGREQUIREAUTH' },
  channel_binding: { variable: 'PGCHANNELBINDING', takes: oneOf('disable', 'prefer', 'require') },
  connect_timeout: { variable: 'PGCONNECT_TIMEOUT', takes: NUMBER },
  client_encoding: { variable: 'PGCLIENTENCODING', takes: [/^(utf-?8|unicode|auto|)$/i, 'UTF8'] },
  options: { variable: 'PGOPTIONS' },
  application_name: { variable: 'PGAPPNAME' },
  fallback_application_name: {},
  keepalives: { takes: NUMBER },
  keepalives_idle: { takes: NUMBER },
  keepalives_interval: { takes: NUMBER },
  keepalives_count: { takes: NUMBER },
  tcp_user_timeout: { takes: NUMBER },
  target_session_attrs: {
    variable: 'PGTARGETSESSIONATTRS',
    takes: [/^(any|read-write|primary|prefer-standby)$/, 'any, read-write, primary or prefer-standby: a master writes'],
  },
  load_balance_hosts: { variable: 'PGLOADBALANCEHOSTS', takes: oneOf('disable', 'random') },
  sslmode: { variable: 'PGSSLMODE', takes: oneOf('disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full') },
  sslnegotiation: { variable: 'PGSSLNEGOTIATION', takes: oneOf('postgres', 'direct') },
  sslrootcert: { variable: 'PGSSLROOTCERT' },
  sslcrl: { variable: 'PGSSLCRL' },
  sslcrldir: { variable: 'PGSSLCRLDIR' },
  sslcert: { variable: 'PGSSLCERT' },
  sslkey: { variable: 'PGSSLKEY' },
  sslpassword: {},
  sslcertmode: { variable: 'PGSSLCERTMODE', takes: oneOf('allow', 'disable') },
  sslsni: { variable: 'PGSSLSNI', takes: oneOf('0', '1') },
  // PostgreSQL 14 and later never compress, whatever the client offers.
  sslcompression: { variable: 'PGSSLCOMPRESSION', takes: oneOf('0', '1') },
  ssl_min_protocol_version: { variable: 'PGSSLMINPROTOCOLVERSION', takes: TLS_VERSION },
  ssl_max_protocol_version: { variable: 'PGSSLMAXPROTOCOLVERSION', takes: TLS_VERSION },
  // As in a libpq that was built without GSSAPI.
  gssencmode: { variable: 'PGGSSENCMODE', takes: oneOf('disable', 'prefer') },
  gssdelegation: { variable: 'PGGSSDELEGATION', takes: oneOf('0') },
  gsslib: { variable: 'PGGSSLIB', takes: UNSUPPORTED },
  krbsrvname: { variable: 'PGKRBSRVNAME', takes: UNSUPPORTED },
  requirepeer: { variable: 'PGREQUIREPEER', takes: UNSUPPORTED },
  replication: { takes: [/^(0|false|off|no|)$/i, 'off'] },
  min_protocol_version: { variable: 'PGMINPROTOCOLVERSION', takes: oneOf('3.0') },
  max_protocol_version: { variable: 'PGMAXPROTOCOLVERSION', takes: oneOf('3.0') },
} satisfies Record<string, Rule>;

export type Parameters = { readonly [Name in keyof typeof RULES]?: string };

/** Each parameter comes from the URL, or else from its service, or else from the environment. */
export function parametersOf(url: string, env: NodeJS.ProcessEnv, home: string): Parameters {
  const own = parseUrl(url);
  const service = own.get('service') ?? env.PGSERVICE;
  const given = new Map([...(service ? serviceParameters(service, env, home) : []), ...own]);
  const unknown = [...given.keys()].find((name) => !Object.hasOwn(RULES, name));
  if (unknown) throw badLink(`Muster does not support the parameter ${unknown}`);
  const parameters: Record<string, string> = env.PGREQUIRESSL?.startsWith('1') ? { sslmode: 'require' } : {};
  for (const [name, { variable, takes }] of Object.entries<Rule>(RULES)) {
    const value = given.get(name) ?? (variable && env[variable]);
    if (value === undefined) continue;
    if (takes && !takes[0].test(value)) {
      const source = own.has(name) ? '' : `, from ${given.has(name) ? 'its service' : variable},`;
      throw badLink(`${name}${source} must be ${takes[1]}`);
    }
    parameters[name] = value;
  }
  return parameters;
}
