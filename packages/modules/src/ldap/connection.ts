import { readFileSync } from 'node:fs';
import { connect, isIP, type Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { ExecutionError, trustedBundle } from '@muster/host';
import { flag, type Observer, seconds } from '@muster/runtime';
import { type Fields, type Infer, messageOf, SchemaError, str, t } from '@muster/values';
import { Client } from 'ldapts';

/** Refuses other keys, since one that is dropped might have been meant to protect the connection. */
function only<F extends Fields>(fields: F) {
  return t.dict.refined('a dictionary', (given) => {
    const other = [...given.keys()].map(str).find((key) => !Object.hasOwn(fields, key));
    if (other) throw new SchemaError('is not supported', [other]);
    return t.record(fields).read(given);
  });
}

const text = t.text.optional();

export const connectSpec = t
  .record({
    backend: t.oneOf(['ldap']).optional(),
    url: t.text.default('ldapi:///'),
    bind: only({
      method: t.oneOf(['simple', 'sasl']).default('simple'),
      dn: text,
      password: text,
      mechanism: t.oneOf(['EXTERNAL', 'external']).optional(),
    }).optional(),
    tls: only({
      starttls: flag.default(false),
      cacertfile: text,
      certfile: text,
      keyfile: text,
      require_cert: t.oneOf(['never', 'allow', 'try', 'demand', 'hard']).default('demand'),
      newctx: t.any.optional(),
    }).optional(),
    opts: only({ timeout: seconds.optional(), network_timeout: seconds.optional() }).optional(),
  })
  .about(
    'Has url, and may have bind (method, dn, password), tls (starttls, cacertfile, certfile, keyfile, require_cert) and opts (timeout, network_timeout).',
  );

type Spec = Infer<typeof connectSpec>;

const USUAL_SECONDS = 60;
const LOCAL_SOCKETS = ['/run/slapd/ldapi', '/run/ldapi', '/run/openldap/ldapi'];
const CLIENT_FILES = ['/etc/ldap/ldap.conf', '/etc/openldap/ldap.conf'];

function tlsOptionsOf(runtime: Observer, host: string, { tls }: Spec): ConnectionOptions {
  const configured = CLIENT_FILES.map(
    (path) => /^TLS_CACERT\s+(\S+)/im.exec(runtime.host.readSystemFile(path))?.[1],
  ).find(Boolean);
  const read = (path: string | undefined): Buffer | undefined => (path ? readFileSync(path) : undefined);
  return {
    host,
    servername: isIP(host) ? undefined : host,
    ca: read(tls?.cacertfile ?? configured ?? trustedBundle(runtime)),
    cert: read(tls?.certfile),
    key: read(tls?.keyfile),
    rejectUnauthorized: tls?.require_cert !== 'never' && tls?.require_cert !== 'allow',
  };
}

export async function withDirectory<T>(
  runtime: Observer,
  spec: Spec,
  work: (client: Client) => Promise<T>,
): Promise<T> {
  const { url, bind, tls, opts } = spec;
  const [, scheme, place = ''] = /^(ldap[si]?):\/\/([^/\s]*)\/?$/.exec(url) ?? [];
  if (!scheme) throw new ExecutionError(`${url} is not one ldap, ldaps or ldapi URL`);
  // A server takes a name without a password for nobody, and then shows less.
  if (bind?.method === 'simple' && bind.dn && !bind.password)
    throw new ExecutionError(`The bind as ${bind.dn} has no password`);
  runtime.services.secrets.withhold(bind?.password ? [bind.password] : []);
  const address = new URL(scheme === 'ldapi' ? 'ldap://localhost' : `${scheme}://${place || 'localhost'}`);
  const host = address.hostname.replace(/[[\]]/g, '');
  const localPath = decodeURIComponent(place) || (LOCAL_SOCKETS.find(runtime.host.exists) ?? '/run/ldapi');
  let socket: Socket | undefined;
  const client = new Client({
    url: address.href,
    connectTimeout: (opts?.network_timeout ?? USUAL_SECONDS) * 1000,
    timeout: (opts?.timeout ?? USUAL_SECONDS) * 1000,
    tlsOptions: scheme === 'ldaps' ? tlsOptionsOf(runtime, host, spec) : undefined,
    createConnection() {
      // A second connection would have neither StartTLS nor the bind.
      if (socket) throw new Error('the connection was lost');
      socket = scheme === 'ldapi' ? connect(localPath) : connect(Number(address.port || 389), host);
      return socket;
    },
  });
  try {
    if (tls?.starttls) await client.startTLS(tlsOptionsOf(runtime, host, spec));
    if (bind?.method === 'sasl') await client.bindSASL('EXTERNAL', '');
    else if (bind) await client.bind(bind.dn ?? '', bind.password ?? '');
    return await work(client);
  } catch (error) {
    throw new ExecutionError(
      `${url}: ${error instanceof Error && error.name !== 'Error' ? `${error.name}: ` : ''}${messageOf(error).trim()}`,
    );
  } finally {
    await client.unbind().catch(() => {});
    socket?.destroy();
  }
}
