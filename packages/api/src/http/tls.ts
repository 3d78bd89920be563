import { readFileSync } from 'node:fs';
import type { ServerOptions } from 'node:https';
import { createSecureContext, type TLSSocket } from 'node:tls';
import type { ApiServerOptions } from '@muster/config';
import { MusterError, messageOf } from '@muster/values';
import type { FastifyInstance } from 'fastify';

export function tlsOptions(options: ApiServerOptions): ServerOptions | null {
  const {
    disable_ssl,
    ssl_crt,
    ssl_key = ssl_crt,
    ssl_chain,
    ssl_ca_certs,
    ssl_cert_reqs = 'CERT_NONE',
    ssl_allowed_cn,
  } = options;
  const checksClients = ssl_allowed_cn !== undefined || !/^(CERT_)?(NONE|OPTIONAL)$/i.test(ssl_cert_reqs);
  if (checksClients && (disable_ssl || !ssl_ca_certs)) {
    throw new MusterError('INVALID_CONFIG', 'Certificates of clients can be checked only with TLS and ssl_ca_certs');
  }
  if (disable_ssl) return null;
  if (!ssl_crt || !ssl_key)
    throw new MusterError('INVALID_CONFIG', 'salt-api needs ssl_crt and ssl_key, or disable_ssl: True');
  try {
    const cert = [ssl_crt, ...(ssl_chain ? [ssl_chain] : [])].map((path) => readFileSync(path, 'utf8')).join('\n');
    const files = { cert, key: readFileSync(ssl_key), ca: ssl_ca_certs && readFileSync(ssl_ca_certs) };
    createSecureContext(files);
    return { ...files, requestCert: checksClients, rejectUnauthorized: checksClients };
  } catch (error) {
    throw new MusterError('INVALID_CONFIG', `The certificate ${ssl_crt} cannot be used: ${messageOf(error)}`);
  }
}

export function guardCommonNames(app: FastifyInstance, { ssl_allowed_cn }: ApiServerOptions): void {
  if (!ssl_allowed_cn) return;
  app.addHook('onRequest', async (request) => {
    const name = (request.raw.socket as TLSSocket).getPeerCertificate().subject?.CN;
    if (!ssl_allowed_cn.some((allowed) => allowed === name))
      throw new MusterError('FORBIDDEN', 'This certificate is not in ssl_allowed_cn');
  });
}
