import type { ApiServerOptions } from '@muster/config';
import { encode, eventTag } from '@muster/protocol';
import { type Dict, dict, isTruthy, MusterError, t } from '@muster/values';
import type { FastifyRequest } from 'fastify';
import type { Body } from '../http/bodies.ts';
import { addressOf } from '../http/origins.ts';
import { type Exchange, openRoute, type Route, route } from '../http/route.ts';

/** A signature such as `X-Hub-Signature` stays: it opens nothing, and a reactor must be able to check it. */
const CREDENTIAL_HEADER = /authorization|cookie|token|secret|passw|api-?key/;

function headersOf(request: FastifyRequest): Dict {
  const kept = Object.entries({ ...request.headers, 'remote-addr': addressOf(request) }).filter(
    ([name]) => !CREDENTIAL_HEADER.test(name),
  );
  return new Map(
    kept.map(([name, value]) => [name.replace(/(?<![a-z])[a-z]/g, (letter) => letter.toUpperCase()), String(value)]),
  );
}

async function fire({ parts, query, body, request }: Exchange<{ '*'?: string }>): Promise<Dict> {
  const tag = eventTag.readAt(
    'The tag',
    ['salt/netapi/hook', ...(query['*'] ?? '').split('/').filter(Boolean)].join('/'),
  );
  const data = dict({
    body: (request.body as Body | undefined)?.text ?? '',
    post: isTruthy(body) ? body : {},
    headers: headersOf(request),
  });
  const most = parts.config.max_event_size;
  if (encode(data).length > most)
    throw new MusterError('LIMIT_EXCEEDED', `The event would be over max_event_size, ${most} bytes`);
  await parts.master.call('events.fire', { tag, data });
  return dict({ success: true });
}

export function hookRoutes({ webhook_url, webhook_disable_auth }: ApiServerOptions): Route[] {
  const define = webhook_disable_auth ? openRoute : route;
  const description = {
    method: 'POST',
    summary: 'Fire `salt/netapi/hook/PATH` with the body and the headers.',
    body: {},
  } as const;
  return [
    define({ ...description, path: webhook_url }, (exchange) => fire({ ...exchange, query: {} })),
    define({ ...description, path: `${webhook_url}/*`, query: { '*': t.text.optional() } }, fire),
  ];
}
