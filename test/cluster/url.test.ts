// Each URL is given to Muster and to psql, which must reach the same server in the same way, or both fail.
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { networkInterfaces, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { readLink } from '../../packages/master/src/store/postgres/link/link.ts';
import { Server } from '../../packages/master/src/store/postgres/server.ts';
import { certificateMaker, revocationList } from '../support/certificates.ts';
import { freePort } from '../support/fleet.ts';
import { POSTGRES_PASSWORD, Postgres, PSQL } from '../support/postgres.ts';

const hasIpv6 = networkInterfaces().lo?.some(({ address }) => address === '::1');
const psqlRelease = Number(/\d+/.exec(execFileSync(PSQL, ['--version'], { encoding: 'utf8' })));
const folder = mkdtempSync(join(tmpdir(), 'muster-url-'));
const [primary, standby, plain] = [
  new Postgres(`127.0.0.1,127.0.0.2${hasIpv6 ? ',::1' : ''}`),
  new Postgres(),
  new Postgres(),
];
const silent = createServer((socket) => socket.on('error', () => {})).listen(await freePort(), '127.0.0.1');
afterAll(async () => {
  silent.close();
  rmSync(folder, { recursive: true });
  for (const server of [standby, primary, plain]) await server.close();
});

function file(name, text, mode = 0o600) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  chmodSync(path, mode);
  return path;
}

const certify = certificateMaker(afterAll);
const [authority, stranger] = [certify('authority'), certify('stranger')];
const own = certify('127.0.0.2', authority, 'IP:127.0.0.1,DNS:localhost,DNS:*.db.example.test');
const client = certify('certified', authority);
const [revoking, harmless] = [revocationList(authority, 'revoking', own), revocationList(authority, 'harmless')];
const keyAs = (name, ...how) => file(name, execFileSync('openssl', ['pkey', '-in', client.key, ...how]));

await Promise.all([primary.create(), plain.create(), silent.listening || once(silent, 'listening')]);
for (const name of ['tlsonly', 'plainonly', 'certified', 'trusted', 'cleartext', 'kerberos'])
  await primary.sql(`CREATE ROLE ${name} LOGIN PASSWORD '${POSTGRES_PASSWORD}'`);
await primary.sql(`CREATE ROLE "a:b@c" LOGIN PASSWORD 'é+#?:\\'`);
await primary.sql('CREATE DATABASE "d b/+"');
await primary.secure(own, authority, [
  'hostnossl all tlsonly all reject',
  'hostssl all plainonly all reject',
  'hostssl all certified all cert',
  'host all trusted all trust',
  'host all cleartext all password',
  'host all kerberos all gss',
  'host all all all scram-sha-256',
]);
await Promise.all([standby.follow(primary), plain.sql(`ALTER ROLE fleet SET default_transaction_read_only = on`)]);
// Without a listed address, the common name counts for one.
await standby.secure(certify('127.0.0.1', authority, 'DNS:elsewhere.example.test'), authority);

const SECRET = encodeURIComponent(POSTGRES_PASSWORD);
const [P, S, N] = [primary, standby, plain].map(({ port }) => `127.0.0.1:${port}`);
const [DEAD, SILENT] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${silent.address().port}`];
const at = (hosts, query = '', user = 'fleet') => `postgres://${user}:${SECRET}@${hosts}/postgres?${query}`;
const bare = (hosts, query = '') => `postgres://fleet@${hosts}/postgres?${query}`;
const CA = `sslrootcert=${authority.crt}`;
const FULL = `sslmode=verify-full&${CA}`;
const CLIENT = `sslmode=require&sslcert=${client.crt}&sslkey=`;
const passLine = (host, port, secret = POSTGRES_PASSWORD) => `${host}:${port}:*:fleet:${secret}\n`;

function homeWith(name, files) {
  for (const [each, text] of Object.entries(files)) file(`${name}/${each}`, text);
  return { HOME: join(folder, name) };
}

const trusting = (name, { crt }, more = {}) => homeWith(name, { '.postgresql/root.crt': readFileSync(crt), ...more });
const hashed = (name, path) => {
  copyFileSync(path, file(`${name}/entry.pem`, ''));
  execFileSync('openssl', ['rehash', join(folder, name)]);
  return join(folder, name);
};

const FACTS = `SELECT json_build_object('port', current_setting('port')::integer, 'tls', ssl, 'version', version,
  'user', current_user, 'database', current_database(), 'name', current_setting('application_name'),
  'memory', current_setting('work_mem'), 'address', host(inet_server_addr()))::text AS facts
  FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;

async function byMuster(url, env) {
  let server: Server | undefined;
  try {
    server = new Server(readLink(url, { name: 'fleet', home: env.HOME }, env), 3000);
    const [{ facts }] = await (await server.connect())(FACTS);
    // The pool's connections go the same way.
    expect(await server.read(FACTS)).toEqual([{ facts }]);
    return JSON.parse(facts);
  } catch (error) {
    if (!error.code?.startsWith('STORE_')) throw error;
    return `${error.code} ${error.message}`;
  } finally {
    server?.end(undefined);
  }
}

const byPsql = (url, env) =>
  promisify(execFile)(PSQL, ['-XAtw', '-d', url, '-c', FACTS], { env }).then(
    ({ stdout }) => JSON.parse(stdout),
    () => 'refused',
  );

const [TLS, CLEAR] = [true, false].map((tls) => ({ port: primary.port, tls }));
const STANDBY = { port: standby.port };
const NO_TLS = { port: plain.port, tls: false };

/** The URL, what is reached or Muster's error, the environment, and the first release of libpq that knows the case. */
const CASES = {
  'TLS is the default': [at(P), TLS],
  'and is not demanded': [at(N), NO_TLS],
  disable: [at(P, 'sslmode=disable'), CLEAR],
  'disable, where TLS is demanded': [at(P, 'sslmode=disable', 'tlsonly'), /UNUSABLE.*pg_hba/],
  allow: [at(P, 'sslmode=allow'), CLEAR],
  'allow, where TLS is demanded': [at(P, 'sslmode=allow', 'tlsonly'), TLS],
  'allow, and a wrong password without TLS': [bare(N, 'sslmode=allow&password=x'), /UNUSABLE.*password auth/],
  'prefer, where TLS is rejected': [at(P, '', 'plainonly'), CLEAR],
  'prefer, with another authority': [at(P, `sslrootcert=${stranger.crt}`), CLEAR],
  'require takes a private authority': [at(P, 'sslmode=require'), TLS],
  'require, without TLS': [at(N, 'sslmode=require'), /UNUSABLE.*offers no TLS/],
  'require, with its authority': [at(P, `sslmode=require&${CA}`), TLS],
  'require, with another': [at(P, `sslmode=require&sslrootcert=${stranger.crt}`), /UNUSABLE.*certificate/],
  'require, with another by default': [at(P, 'sslmode=require'), /UNUSABLE.*certificate/, trusting('a', stranger)],
  'require, with a missing one': [at(P, 'sslmode=require&sslrootcert=/missing'), TLS],
  'require, with an empty one': [at(P, `sslmode=require&sslrootcert=${file('empty', '')}`), /has no certificate/],
  'ssl=true': [at(N, 'ssl=true'), /offers no TLS/],
  PGSSLMODE: [at(N), /offers no TLS/, { PGSSLMODE: 'require' }],
  PGREQUIRESSL: [at(N), /offers no TLS/, { PGREQUIRESSL: '1' }],
  'the URL before the environment': [at(P, 'sslmode=disable'), CLEAR, { PGSSLMODE: 'require' }],
  'verify-ca ignores the name': [at(`127.0.0.2:${primary.port}`, `sslmode=verify-ca&${CA}`), TLS],
  'verify-ca needs an authority': [at(P, 'sslmode=verify-ca'), /UNUSABLE.*root.crt does not exist/],
  'verify-full, by address': [at(P, FULL), TLS],
  'verify-full, by name': [at(`localhost:${primary.port}`, FULL), TLS],
  'verify-full, by the default file': [at(P, 'sslmode=verify-full'), TLS, trusting('b', authority)],
  'verify-full, by a wildcard': [at(`One.db.example.test:${primary.port}`, `${FULL}&hostaddr=127.0.0.1`), TLS],
  'verify-full, below a wildcard': [at(`a.b.db.example.test:${primary.port}`, `${FULL}&hostaddr=127.0.0.1`), /not for/],
  'verify-full, by the common name': [at(S, FULL), STANDBY],
  'verify-full, another address': [at(`127.0.0.2:${primary.port}`, FULL), /UNUSABLE.*not for the name 127.0.0.2/],
  'verify-full, with no name': [at(`:${primary.port}`, `${FULL}&hostaddr=127.0.0.1`), /needs a host/],
  'system authorities': [at(P, 'sslrootcert=system'), /UNUSABLE.*certificate/, {}, 16],
  'system, with SSL_CERT_FILE': [at(P, 'sslrootcert=system'), TLS, { SSL_CERT_FILE: authority.crt }, 16],
  'system, with SSL_CERT_DIR': [at(P, 'sslrootcert=system'), TLS, { SSL_CERT_DIR: hashed('cas', authority.crt) }, 16],
  'system, with a weak mode': [at(P, 'sslrootcert=system&sslmode=require'), /needs sslmode=verify-full/, {}, 16],
  sslcrl: [at(P, `${FULL}&sslcrl=${revoking}`), /UNUSABLE.*revoked/],
  'sslcrl, of others': [at(P, `${FULL}&sslcrl=${harmless}`), TLS],
  sslcrldir: [at(P, `${FULL}&sslcrldir=${hashed('crls', revoking)}`), /revoked/],
  'the default list': [
    at(P, 'sslmode=require'),
    /revoked/,
    trusting('c', authority, { '.postgresql/root.crl': readFileSync(revoking) }),
  ],
  sslcert: [at(P, CLIENT + client.key, 'certified'), { ...TLS, user: 'certified' }],
  'no sslcert': [at(P, 'sslmode=require', 'certified'), /UNUSABLE.*client certificate/],
  'sslcert by default': [
    at(P, '', 'certified'),
    TLS,
    homeWith('d', {
      '.postgresql/postgresql.crt': readFileSync(client.crt),
      '.postgresql/postgresql.key': readFileSync(client.key),
    }),
  ],
  sslcertmode: [at(P, `${CLIENT}${client.key}&sslcertmode=disable`, 'certified'), /client certificate/, {}, 16],
  'a key in DER': [at(P, CLIENT + keyAs('der', '-outform', 'DER'), 'certified'), TLS],
  sslpassword: [
    at(P, `${CLIENT}${keyAs('sealed', '-aes256', '-passout', 'pass:word')}&sslpassword=word`, 'certified'),
    TLS,
  ],
  'a wrong sslpassword': [at(P, `${CLIENT}${folder}/sealed&sslpassword=${SECRET}`, 'certified'), /does not open/],
  'a key that all may read': [at(P, CLIENT + file('open', readFileSync(client.key), 0o644), 'certified'), /mode 600/],
  'a highest version': [at(P, 'ssl_max_protocol_version=TLSv1.2'), { version: 'TLSv1.2' }],
  'versions that exclude all': [at(P, 'ssl_max_protocol_version=TLSv1.1'), /is below/],
  'channel binding': [at(P, 'channel_binding=require'), TLS],
  'channel binding without TLS': [at(N, 'channel_binding=require'), /UNUSABLE.*channel_binding/],
  'channel binding without a login': [at(P, 'channel_binding=require', 'trusted'), /channel_binding/],
  require_auth: [at(P, 'require_auth=md5,scram-sha-256'), TLS, {}, 16],
  'require_auth, negated': [at(P, 'require_auth=!password', 'cleartext'), /UNUSABLE.*require_auth/, {}, 16],
  'require_auth, without a login': [at(P, 'require_auth=password', 'trusted'), /require_auth/, {}, 16],
  GSSAPI: [at(P, '', 'kerberos'), /UNUSABLE.*GSSAPI/],

  'the first host that answers': [at(`${DEAD},${S},${P}`), STANDBY],
  'a silent host': [at(`${SILENT},${P}`, 'connect_timeout=2'), TLS],
  'no host that answers': [at(`${DEAD},${SILENT}`, 'connect_timeout=1'), /UNAVAILABLE.*REFUSED.*does not answer/],
  'read-write': [at(`${S},${N},${DEAD},${P}`, 'target_session_attrs=read-write'), TLS],
  'no read-write': [at(`${S},${N}`, 'target_session_attrs=read-write'), /UNAVAILABLE.*read-only.*read-only/],
  primary: [at(`${S},${N},${P}`, 'target_session_attrs=primary'), NO_TLS],
  'prefer-standby': [at(`${P},${S}`, 'target_session_attrs=prefer-standby'), STANDBY],
  'prefer-standby, without one': [at(`${DEAD},${P}`, 'target_session_attrs=prefer-standby'), TLS],
  PGTARGETSESSIONATTRS: [at(`${S},${P}`), TLS, { PGTARGETSESSIONATTRS: 'primary' }],
  'a refused login ends the search': [at(`${N},${P}`, '', 'tlsonly'), /UNUSABLE.*password authentication/],
  'so does refused TLS': [at(`${N},${P}`, 'sslmode=require'), /offers no TLS/],
  'hosts in any order': [
    at(`${S},${DEAD},${P}`, 'load_balance_hosts=random&target_session_attrs=primary'),
    TLS,
    {},
    16,
  ],
  'host and port as parameters': [at(DEAD, `host=127.0.0.3,127.0.0.2&port=${primary.port}`), { address: '127.0.0.2' }],
  'too many ports': [at(P, 'port=1,2'), /one for each host/],
  'a socket': [bare(`${encodeURIComponent(primary.folder)}:${primary.port}`, 'sslmode=verify-full'), CLEAR],
  'a socket as a parameter': [bare('', `host=${primary.folder}&port=${primary.port}`), { address: null }],
  ...(hasIpv6 && { IPv6: [at(`${DEAD},[::1]:${primary.port}`), { ...TLS, address: '::1' }] }),
  'TCP parameters': [at(P, 'keepalives_idle=9&keepalives_interval=3&keepalives_count=2&tcp_user_timeout=9000'), TLS],

  escapes: [`postgresql://a%3Ab%40c:é+#?:\\@${P}/d%20b/+`, { user: 'a:b@c', database: 'd b/+' }],
  'all as parameters': [
    `postgres://?host=127.0.0.1&port=${primary.port}&user=fleet&dbname=postgres&password=${SECRET}`,
    TLS,
  ],
  'all from the environment': [
    'postgres://',
    { ...TLS, name: 'env', memory: '7MB' },
    {
      PGHOST: '127.0.0.1',
      PGPORT: `${primary.port}`,
      PGUSER: 'fleet',
      PGDATABASE: 'postgres',
      PGPASSWORD: POSTGRES_PASSWORD,
      PGAPPNAME: 'env',
      PGOPTIONS: '-c work_mem=7MB',
    },
  ],
  'a name and options': [
    at(P, 'application_name=a+b%20c&options=-c%20work_mem%3D9MB'),
    { name: 'a+b c', memory: '9MB' },
  ],
  'empty options': [at(P, 'options='), { memory: '4MB' }, { PGOPTIONS: '-c work_mem=7MB' }],
  'a wrong option': [at(P, 'options=-c%20nonsense%3D1'), /UNUSABLE.*nonsense/],
  'the database is the user': [`postgres://fleet:${SECRET}@${P}`, /UNUSABLE.*database "fleet" does not exist/],
  '.pgpass': [
    bare(P),
    TLS,
    homeWith('e', { '.pgpass': `#*:*:*:*:x\r\n${passLine('*', 1, 'x')}${passLine('127.0.0.1', '*')}` }),
  ],
  'escapes in a passfile': [
    `postgres://a%3Ab%40c@${P}/postgres`,
    TLS,
    { PGPASSFILE: file('escapes', '*:*:*:a\\:b@c:é+#?\\:\\\\:rest\r\n') },
  ],
  'a password for each host': [
    bare(
      `${S},${P}`,
      `target_session_attrs=primary&passfile=${file('each', passLine('*', standby.port) + passLine('*', '*', 'x'))}`,
    ),
    /standby.*password authentication/,
  ],
  'a passfile that all may read': [
    bare(P, `passfile=${file('loose', passLine('*', '*'), 0o644)}`),
    /UNUSABLE.*mode is 600/,
  ],
  'no password': [bare(P), /UNUSABLE.*asks for a password/],
  'a service': [
    at('', 'service=db&sslmode=disable'),
    CLEAR,
    {
      PGPORT: '1',
      ...homeWith('f', {
        '.pg_service.conf': `[other]\nport=2\n# note\n[db]\nhost=127.0.0.1\nport=${primary.port}\nsslmode=require\n`,
      }),
    },
  ],
  'an unknown service': [at(P), /defines the service db/, { PGSERVICE: 'db' }],
  'an unknown parameter': [at(P, 'sslmod=require'), /UNUSABLE.*parameter sslmod$/],
  "another driver's mode": [at(P, 'sslmode=no-verify'), /sslmode must be/],
  'a bad variable': [at(P), /connect_timeout, from PGCONNECT_TIMEOUT, must be/, { PGCONNECT_TIMEOUT: 'soon' }],
  'a bad escape': [bare(P, 'password=100%'), /%25/],
  'a bare = in a value': [at(P, 'options=-cwork_mem=9MB'), /options has an =/],
  'an open bracket': [at('[::1'), /IPv6/],
  'a bad port': [at('127.0.0.1:99999'), /each port/],
};

test.each(Object.entries(CASES))('%s', async (_name, [url, expected, variables, since = 0]) => {
  const env = { HOME: folder, ...variables };
  const ours = await byMuster(url, env);
  if (expected instanceof RegExp) expect(ours).toMatch(expected);
  else expect(ours).toMatchObject(expected);
  expect(JSON.stringify(ours)).not.toMatch(/p(@|%40)ss/);
  if (psqlRelease < since) return;
  const theirs = await byPsql(url, env);
  expect(theirs.name === 'psql' ? { ...theirs, name: ours.name } : theirs).toEqual(
    expected instanceof RegExp ? 'refused' : ours,
  );
});

test('a renewed certificate is used for the next connection', async () => {
  const install = ({ crt, key }) => [file('renewed.crt', readFileSync(crt)), file('renewed.key', readFileSync(key))];
  const [crt, key] = install(client);
  const url = at(P, `sslmode=require&sslcert=${crt}&sslkey=${key}`, 'certified');
  const server = new Server(readLink(url, { name: 'fleet', home: folder }, {}), 3000);
  onTestFinished(() => server.end(undefined));
  const serial = 'SELECT client_serial::text FROM pg_stat_ssl WHERE pid = pg_backend_pid()';
  const before = await (await server.connect())(serial);
  install(certify('certified', authority));
  expect(await server.read(serial)).not.toEqual(before);
});

test.each([
  'target_session_attrs=standby',
  'target_session_attrs=read-only',
  'gssencmode=require',
  'krbsrvname=other',
  'requirepeer=postgres',
  'replication=database',
  'client_encoding=LATIN1',
  'sslcertmode=require',
  'sslkeylogfile=/keys',
  'options=--synchronous_commit%3Doff',
  'options=--idle_session_timeout%3D0',
])('%s is not obeyed, and so refused by name', async (query) => {
  const [name] = /\w+(?=%3D)|^(?!options)\w+/.exec(query);
  expect(await byMuster(at(P, query), { HOME: folder })).toMatch(new RegExp(`^STORE_UNUSABLE .*${name}`));
});

test.each([
  `postgres://fleet:a@hunter2@${P}/postgres`,
  `postgres://fleet:12/hunter2@${P}/postgres`,
  `postgres://fleet:hunter2/x@${P}/postgres`,
  `postgres://fleet:12/x?hunter2@${P}/postgres`,
  `postgres://fleet:hunter2%@${P}/postgres`,
  `postgres://fleet:hunter2`,
  `postgres://${P}?password=hunter2@127.0.0.1`,
  `postgres://${P}/postgres?password=a&hunter2`,
])('a password that is written wrongly does not show: %s', async (url) => {
  const said = await byMuster(url, { HOME: folder });
  expect(said).toMatch(/^STORE_UNUSABLE The URL/);
  expect(said).not.toContain('hunter2');
});
