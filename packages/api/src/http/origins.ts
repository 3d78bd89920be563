import type { ApiServerOptions } from '@muster/config';
import { MusterError } from '@muster/values';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { tokenInCookies } from './cookies.ts';

export function addressOf(request: FastifyRequest): string {
  return request.ip.replace(/^::ffff:(?=\d+\.)/, '');
}

/** Programs send neither header. A page cannot forge them. */
function isFromOurPage({ headers, host }: FastifyRequest): boolean {
  const site = headers['sec-fetch-site'];
  if (site !== undefined) return site === 'same-origin' || site === 'none';
  return headers.origin === undefined || (URL.canParse(headers.origin) && new URL(headers.origin).host === host);
}

/** A browser adds the cookie whoever asks, so it counts only from a page that we trust by name. */
export function tokenOf(request: FastifyRequest, options: ApiServerOptions): string | undefined {
  const header = request.headers['x-auth-token'];
  if (typeof header === 'string' && header !== '') return header;
  const { origin } = request.headers;
  const isTrusted =
    isFromOurPage(request) || (origin !== undefined && origin !== '*' && options.cors_origin.includes(origin));
  return isTrusted ? tokenInCookies(request, options) : undefined;
}

export function guardOrigins(app: FastifyInstance, { authorized_ips, cors_origin }: ApiServerOptions): void {
  app.addHook('onRequest', async (request, reply) => {
    reply.headers({
      'X-Content-Type-Options': 'nosniff',
      'Referrer-Policy': 'same-origin',
      'Cache-Control': 'no-store',
    });
    if (authorized_ips.length > 0 && !authorized_ips.includes(addressOf(request))) {
      throw new MusterError('FORBIDDEN', 'This address is not in authorized_ips');
    }
    const { origin } = request.headers;
    if (origin === undefined || isFromOurPage(request)) return;
    const isNamed = cors_origin.includes(origin);
    if (!isNamed && !cors_origin.includes('*')) throw new MusterError('FORBIDDEN', 'This origin is not in cors_origin');
    reply.headers({
      'Access-Control-Allow-Origin': isNamed ? origin : '*',
      'Access-Control-Allow-Credentials': String(isNamed),
      'Access-Control-Allow-Headers': 'Content-Type, X-Auth-Token, X-Requested-With, Last-Event-ID, Idempotency-Key',
      'Access-Control-Expose-Headers': 'X-Auth-Token',
      Vary: 'Origin',
    });
    if (request.method === 'OPTIONS') return reply.code(204).send();
  });
}
