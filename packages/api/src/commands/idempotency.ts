import { createHash } from 'node:crypto';
import { type Idempotent, newIdempotencyKey } from '@muster/client';
import { encode, IDEMPOTENCY_KEY_FORM, idempotencyKey } from '@muster/protocol';
import { type Fields, type Plain, toValue, type Value } from '@muster/values';
import type { FastifyRequest } from 'fastify';
import type { Route } from '../http/route.ts';

const HEADER = 'Idempotency-Key';

const headers: Fields = {
  [HEADER]: idempotencyKey
    .optional()
    .about(`${IDEMPOTENCY_KEY_FORM}. A repeat of the request gives the first one's jobs, and does not run them again.`),
};

/** Has the route's description name the header. */
export function repeatable(route: Route): Route & { readonly headers: Fields } {
  return { ...route, headers };
}

/** As the master's socket takes it. With `alwaysKeyed` it makes up a key, by which a lost answer is asked for again. */
export function onTheWire(
  { idempotencyKey: key, partOf }: Idempotent,
  alwaysKeyed: boolean,
): { idempotency_key?: string; part_of?: { request: Value; part: string } } {
  return {
    idempotency_key: key ?? (alwaysKeyed ? newIdempotencyKey() : undefined),
    part_of: partOf && { ...partOf, request: toValue(partOf.request) },
  };
}

/**
 * Reads the request's idempotency key, and gives what each of its commands passes to the master. `asked` is all that a
 * repeat must have in common with the first request.
 */
export function idempotencyOf(request: FastifyRequest, asked: Plain): (command: number) => Idempotent {
  const key = idempotencyKey.optional().readAt(HEADER, request.headers[HEADER.toLowerCase()]);
  if (key === undefined) return () => ({});
  // It goes to the master with each job, so it is kept short. The master does not store it.
  const digest = createHash('sha256').update(encode(asked)).digest('base64');
  return (command) => ({ idempotencyKey: key, partOf: { request: digest, part: String(command) } });
}
