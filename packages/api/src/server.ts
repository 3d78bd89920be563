import { setMaxListeners } from 'node:events';
import fastifyCookie from '@fastify/cookie';
import fastifyWebsocket from '@fastify/websocket';
import { AccessLists, Logins, Tokens } from '@muster/access';
import { MasterConnection } from '@muster/client';
import { type Logger, type MasterConfig, masterPaths } from '@muster/config';
import type { AuditNote } from '@muster/protocol';
import { MusterError, messageOf } from '@muster/values';
import fastify, { type FastifyInstance } from 'fastify';
import { type Builtins, catalogueOf } from './catalogue.ts';
import type { ApiParts } from './context.ts';
import { EventFeed } from './event-feed.ts';
import { acceptBodies } from './http/bodies.ts';
import { answerBadUrl, answerErrors } from './http/errors.ts';
import { guardOrigins } from './http/origins.ts';
import { servePages } from './http/pages.ts';
import { serveRoutes } from './http/route.ts';
import { guardCommonNames, tlsOptions } from './http/tls.ts';
import { serveWebSocket } from './routes/events.ts';
import { routeTable } from './routes/table.ts';
import { readServerOptions } from './settings.ts';

const MASTER_PATIENCE_MS = 60_000;
/** For the request to arrive. An answer takes as long as its job. */
const REQUEST_TIMEOUT_MS = 60_000;
const MAX_PATH_PARAMETER = 1024;
const MAX_WEBSOCKET_MESSAGE = 4096;

export interface ApiOptions {
  readonly config: MasterConfig;
  readonly log: Logger;
  /** Holds the built dashboard. */
  readonly dashboardFolder: string;
  /** Gives the built-in functions. */
  readonly functions: () => Builtins;
  readonly runners: () => Builtins;
}

export interface Api {
  stop(): Promise<void>;
}

async function build(parts: ApiParts, dashboardFolder: string): Promise<FastifyInstance> {
  const { options, log } = parts;
  const app = fastify({
    https: tlsOptions(options),
    bodyLimit: options.max_request_body_size,
    requestTimeout: REQUEST_TIMEOUT_MS,
    trustProxy: options.trusted_proxies.length > 0 && options.trusted_proxies,
    forceCloseConnections: true,
    exposeHeadRoutes: false,
    frameworkErrors: answerBadUrl,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: MAX_PATH_PARAMETER },
  }) as unknown as FastifyInstance;
  await app.register(fastifyCookie);
  await app.register(fastifyWebsocket, {
    options: { maxPayload: MAX_WEBSOCKET_MESSAGE },
    // A polite close waits for the client's answer, so one deaf client would hold up the stop.
    preClose(done) {
      for (const socket of app.websocketServer.clients) socket.terminate();
      app.websocketServer.close(() => done());
    },
  });
  acceptBodies(app);
  answerErrors(app, log);
  guardCommonNames(app, options);
  guardOrigins(app, options);
  const feed = new EventFeed(parts);
  await app.register(
    async (root) => {
      await servePages(root, options, dashboardFolder);
      serveRoutes(root, parts, routeTable(options, feed));
      serveWebSocket(root, parts, feed);
    },
    { prefix: options.root_prefix.replace(/\/$/, '') },
  );
  return app;
}

/** It starts without a master, and answers 503 until there is one. */
export async function startApi({ config, log, dashboardFolder, functions, runners }: ApiOptions): Promise<Api> {
  const options = readServerOptions(config, (message) => log.warn(message));
  const master = new MasterConnection(masterPaths(config).controlSocket, MASTER_PATIENCE_MS);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const audit = (note: AuditNote): void =>
    void master
      .call('audit.record', note)
      .catch((error) => log.warn({ user: note.user }, `A ${note.kind} is not in the audit trail: ${messageOf(error)}`));
  const common = { config, options, master, log, audit, lists: new AccessLists(config) };
  const tokens = new Tokens(common);
  const logins = new Logins(common, tokens);
  const catalogues = { catalogue: catalogueOf(functions), runners: catalogueOf(runners, 'salt-run') };
  const app = await build({ ...common, ...catalogues, tokens, logins, stopping: stopping.signal }, dashboardFolder);
  const { port, host = options.address ?? '0.0.0.0' } = options;
  await app.listen({ host, port }).catch((cause: unknown) => {
    throw new MusterError('CANNOT_LISTEN', `Cannot listen on ${host}, port ${port}: ${messageOf(cause)}`, { cause });
  });
  void tokens.deliverNotes(stopping.signal);
  if (config.netapi_enable_clients.length === 0) log.warn('netapi_enable_clients is empty, so no command can be run');
  log.info(`Serving ${options.disable_ssl ? 'HTTP' : 'HTTPS'} on ${host}, port ${port}`);
  return {
    async stop() {
      stopping.abort(new MusterError('STOPPING', 'salt-api is stopping'));
      await app.close();
      master.close();
    },
  };
}
