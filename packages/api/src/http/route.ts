// A route is declared as data: its method, path, schemas and handler. The same declaration is registered with Fastify
// here and described by `openapi.ts`. Unless a route is declared open, its token is checked before its body is read.
// Each handler gets a signal that aborts when the client goes away, the server stops or the caller loses rights.
import { setMaxListeners } from 'node:events';
import { watchAccount } from '@muster/access';
import type { Login } from '@muster/protocol';
import { type Dict, type Fields, type InferRecord, type Plain, t, type Value } from '@muster/values';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { type ApiParts, type Caller, callerFor } from '../context.ts';
import { type Body, readForm, sendValue } from './bodies.ts';
import { addressOf, tokenOf } from './origins.ts';

export interface Exchange<Query> {
  readonly parts: ApiParts;
  /** The query and the parameters of the path. */
  readonly query: Query;
  readonly body: Value;
  readonly request: FastifyRequest;
  readonly reply: FastifyReply;
  /** Aborts when the client goes away, the server stops, or a watched caller loses rights. */
  readonly signal: AbortSignal;
  /** Has this caller's account checked for as long as the request lasts. That of the session always is. */
  watch(caller: Caller): void;
}

export interface Session {
  readonly token: string;
  readonly address: string;
  readonly login: Login;
  readonly caller: Caller;
}

interface Description<Query extends Fields> {
  readonly method: 'GET' | 'POST';
  readonly path: string;
  readonly summary: string;
  readonly query?: Query;
  /** The keys of the body, or of each member of a body that is a list. */
  readonly body?: Fields;
  /** The media type, if it is neither JSON nor YAML. */
  readonly produces?: string;
  /** The body may have this many bytes even if `max_request_body_size` is less. */
  readonly roomForBody?: number;
}

/** Nothing, if the handler has answered by itself. */
type Answer = Plain | undefined;

export interface Route extends Description<Fields> {
  readonly needsLogin: boolean;
  /** The gate checks the token, and gives the handler its session. */
  readonly isGated: boolean;
  handle(exchange: Exchange<never>, session: Session): Answer | Promise<Answer>;
}

export function route<Query extends Fields>(
  description: Description<Query>,
  handle: (exchange: Exchange<InferRecord<Query>>, session: Session) => Answer | Promise<Answer>,
): Route {
  return { ...description, needsLogin: true, isGated: true, handle };
}

/** For a route that is public, or that checks credentials of its own. */
export function openRoute<Query extends Fields>(
  description: Description<Query>,
  handle: (exchange: Exchange<InferRecord<Query>>) => Answer | Promise<Answer>,
): Route {
  return { ...description, needsLogin: false, isGated: false, handle };
}

export async function sessionOf(
  parts: ApiParts,
  request: FastifyRequest,
  token = tokenOf(request, parts.options),
): Promise<Session> {
  const address = addressOf(request);
  const login = await parts.logins.check(token, address);
  return { token: token ?? '', address, login, caller: callerFor(parts, login) };
}

export function queryOf(request: FastifyRequest): Dict {
  const query = readForm(request.url.split(/\?(.*)/s)[1] ?? '');
  for (const [name, value] of Object.entries(request.params as Record<string, string>)) query.set(name, value);
  return query;
}

/** A signal for one request, which `end` aborts and detaches from the server's. */
export function lifetime({ stopping }: ApiParts): { signal: AbortSignal; end(): void; abort(reason: unknown): void } {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const end = (): void => {
    stopping.removeEventListener('abort', end);
    controller.abort(stopping.reason);
  };
  stopping.addEventListener('abort', end);
  return { signal: controller.signal, end, abort: (reason) => controller.abort(reason) };
}

/** The one gate: a login is checked before the body is read. */
export function serveRoutes(app: FastifyInstance, parts: ApiParts, routes: readonly Route[]): void {
  const sessions = new WeakMap<FastifyRequest, Session>();
  for (const { method, path, needsLogin, isGated, query = {}, produces, roomForBody = 0, handle } of routes) {
    const schema = t.record(query);
    app.route({
      method,
      url: path,
      bodyLimit: Math.max(parts.options.max_request_body_size, roomForBody),
      // For load balancers. Elsewhere HEAD would start a job or a stream.
      exposeHeadRoute: !needsLogin && !produces,
      async onRequest(request) {
        if (isGated) sessions.set(request, await sessionOf(parts, request));
      },
      async handler(request, reply) {
        const { signal, end, abort } = lifetime(parts);
        reply.raw.once('close', end);
        // The client may have gone while its account was being checked.
        if (reply.raw.destroyed) end();
        const body = (request.body as Body | undefined)?.value ?? null;
        const watch = ({ admission }: Caller): void => watchAccount(admission, signal, abort);
        const exchange = { parts, query: schema.read(queryOf(request)) as never, body, request, reply, signal, watch };
        const session = sessions.get(request);
        if (session) {
          // The body may have been long in coming.
          await session.caller.admission.confirm();
          watch(session.caller);
        }
        const answer = await handle(exchange, session as Session);
        if (answer === undefined) return reply;
        // A wait that was cut short must not pass for a whole answer.
        signal.throwIfAborted();
        return sendValue(reply, answer);
      },
    });
  }
}
