import { isSameSecret } from '@muster/access';
import type { Metric } from '@muster/protocol';
import { codeOf, dumpJson, MusterError, str } from '@muster/values';
import type { FastifyRequest } from 'fastify';
import type { ApiParts } from '../context.ts';
import { openRoute, type Route, sessionOf } from '../http/route.ts';

const PROMETHEUS_TEXT = 'text/plain; version=0.0.4';

function exposition({ name, type, help, samples }: Metric): string {
  const lines = samples.map(({ suffix = '', labels, value }) => {
    const pairs = [...(labels ?? [])].map(([label, text]) => `${str(label)}=${dumpJson(str(text))}`);
    return `muster_${name}${suffix}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}\n`;
  });
  return `# HELP muster_${name} ${help}\n# TYPE muster_${name} ${type}\n${lines.join('')}`;
}

async function checkMayScrape(parts: ApiParts, request: FastifyRequest): Promise<void> {
  const { metrics_disable_auth, metrics_token } = parts.options;
  const bearer = /^Bearer (.+)/i.exec(request.headers.authorization ?? '')?.[1];
  if (metrics_disable_auth || (bearer && metrics_token && isSameSecret(bearer, metrics_token))) return;
  const { caller } = await sessionOf(parts, request, bearer);
  if (!(await caller.rights.known()).isAll)
    throw new MusterError('NOT_ALLOWED', 'Metrics are for users who know of every minion');
}

export const monitoringRoutes: Route[] = [
  openRoute(
    { method: 'GET', path: '/healthz', summary: 'Answer 200 while the master does, and otherwise 503.' },
    async ({ parts, reply }) => {
      const signal = AbortSignal.timeout(3000);
      const silence = new Promise<string>((resolve) =>
        signal.addEventListener('abort', () => resolve('MASTER_SILENT')),
      );
      const answer = parts.master.call('events.read', { tag: '*' }).then(
        () => 'ok',
        (error: unknown) => codeOf(error) ?? 'FAULT',
      );
      const status = (await Promise.race([answer, silence])).toLowerCase();
      reply.code(status === 'ok' ? 200 : 503);
      return { status };
    },
  ),
  openRoute(
    { method: 'GET', path: '/metrics', summary: 'Give metrics for Prometheus.', produces: PROMETHEUS_TEXT },
    async ({ parts, request, reply }) => {
      await checkMayScrape(parts, request);
      const metrics = await parts.master.call('metrics.read', {});
      void reply.type(PROMETHEUS_TEXT).send(metrics.map(exposition).join(''));
      return undefined;
    },
  ),
];
