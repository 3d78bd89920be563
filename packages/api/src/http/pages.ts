import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import fastifyStatic from '@fastify/static';
import type { ApiServerOptions } from '@muster/config';
import type { FastifyInstance } from 'fastify';

const DASHBOARD_PATH = '/ui';
const DASHBOARD_POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

/** The dashboard, and another web application if one is configured. A browser that opens the root gets that one. */
export async function servePages(
  app: FastifyInstance,
  options: ApiServerOptions,
  dashboardFolder: string,
): Promise<void> {
  const { app: page, app_path, static: folder, static_path, favicon } = options;
  const files = { decorateReply: false, cacheControl: false, dotfiles: 'deny' } as const;
  await app.register(async (dashboard) => {
    dashboard.addHook(
      'onRequest',
      async (_request, reply) => void reply.header('Content-Security-Policy', DASHBOARD_POLICY),
    );
    await dashboard.register(fastifyStatic, { ...files, root: dashboardFolder, prefix: `${DASHBOARD_PATH}/` });
    // The router ignores a slash at the end, but the page's relative links need it.
    dashboard.get(DASHBOARD_PATH, async (request, reply) => {
      if (!request.url.split('?')[0]?.endsWith('/')) return reply.redirect(`.${DASHBOARD_PATH}/`);
      return reply.type('text/html; charset=utf-8').send(await readFile(resolve(dashboardFolder, 'index.html')));
    });
  });
  if (folder) await app.register(fastifyStatic, { ...files, root: resolve(folder), prefix: static_path });
  if (favicon)
    app.get('/favicon.ico', async (_request, reply) => reply.type('image/x-icon').send(await readFile(favicon)));
  if (page && app_path !== '/') {
    for (const path of [app_path, `${app_path}/*`])
      app.get(path, async (_request, reply) => reply.type('text/html').send(await readFile(page)));
  }
  const root = app.prefix.replace(/\/$/, '');
  app.addHook('onRequest', async (request, reply) => {
    const isRoot = request.url.replace(/\/?(\?.*)?$/, '') === root;
    if (!isRoot || request.method !== 'GET' || !request.headers.accept?.startsWith('text/html')) return;
    return page ? reply.type('text/html').send(await readFile(page)) : reply.redirect(`${root}${DASHBOARD_PATH}/`);
  });
}
