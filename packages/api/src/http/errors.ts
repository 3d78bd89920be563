import { TooManyLogins } from '@muster/access';
import type { Logger } from '@muster/config';
import { codeOf, type ErrorCode, messageOf } from '@muster/values';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { sendValue } from './bodies.ts';

const STATUS_BY_CODE: Partial<Record<string, number>> = {
  CLIENT_DISABLED: 400,
  EXECUTION_FAILED: 400,
  INVALID_TARGET: 400,
  TARGET_TOO_SLOW: 400,
  INVALID_VALUE: 400,
  NOT_SUPPORTED: 400,
  UNKNOWN_FUNCTION: 400,
  NOT_LOGGED_IN: 401,
  // Salt's clients expect this, and not 403.
  NOT_ALLOWED: 401,
  FORBIDDEN: 403,
  NO_SUCH_JOB: 404,
  NO_SUCH_PLAN: 404,
  NO_SUCH_MINION: 404,
  KEY_CHANGED: 409,
  TARGET_CHANGED: 409,
  ANSWER_NOT_KEPT: 409,
  LIMIT_EXCEEDED: 413,
  IDEMPOTENCY_KEY_REUSED: 422,
  TOO_MANY_LOGINS: 429,
  TOO_MANY_STREAMS: 429,
  ACCOUNT_UNCHECKED: 503,
  LOGOUT_NOT_STORED: 503,
  MASTER_UNAVAILABLE: 503,
  STORE_UNAVAILABLE: 503,
  STOPPING: 503,
} satisfies Partial<Record<ErrorCode, number>>;

/** Fastify's refusals, under our codes. */
const CODE_BY_STATUS: Record<number, ErrorCode> = {
  400: 'INVALID_VALUE',
  413: 'LIMIT_EXCEEDED',
  415: 'UNSUPPORTED_TYPE',
};

/** For a URL that the router cannot read, which never comes to the error handler. */
export function answerBadUrl(_error: Error, _request: FastifyRequest, reply: FastifyReply): void {
  void sendValue(reply.code(400), { status: 400, code: 'INVALID_VALUE', return: 'The URL is not valid' });
}

export function answerErrors(app: FastifyInstance, log: Logger): void {
  app.setErrorHandler((err: Error & { statusCode?: number }, request, reply) => {
    const code = CODE_BY_STATUS[err.statusCode ?? 0] ?? codeOf(err) ?? 'FAULT';
    const status = STATUS_BY_CODE[code] ?? err.statusCode ?? 500;
    // The route and not the URL, which can hold a token.
    if (status === 500 && !request.raw.socket.destroyed)
      log.error({ err, route: request.routeOptions.url }, 'A request failed');
    if (err instanceof TooManyLogins) reply.header('Retry-After', err.retryAfterSeconds);
    const message = status === 500 ? 'An unexpected error occurred. See the log of salt-api.' : messageOf(err);
    return sendValue(reply.code(status), { status, code, return: message });
  });
  app.setNotFoundHandler((_request, reply) =>
    sendValue(reply.code(404), { status: 404, code: 'NOT_FOUND', return: 'There is no such route' }),
  );
}
