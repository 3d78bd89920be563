import { once } from 'node:events';
import { connect } from 'node:net';
import { hostname } from 'node:os';
import { operand, parseUrl, proxyFor, runQuery, shownProxy, tryQuery } from '@muster/host';
import {
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  proxyArgument,
  seconds,
} from '@muster/runtime';
import { messageOf, t } from '@muster/values';
import ipaddr from 'ipaddr.js';

type Route = Record<'addr_family' | 'destination' | 'gateway' | 'netmask' | 'flags' | 'interface', string>;

async function routesOf(context: FunctionContext, family: string | undefined): Promise<Route[]> {
  const routes: Route[] = [];
  for (const addr_family of family ? [family] : ['inet', 'inet6']) {
    const listed = JSON.parse((await runQuery(context, ['ip', '-json', '-family', addr_family, 'route'])) || '[]') as {
      dst: string;
      gateway?: string;
      dev?: string;
    }[];
    const any = addr_family === 'inet' ? '0.0.0.0' : '::';
    for (const { dst, gateway, dev = '' } of listed) {
      const cidr = dst === 'default' ? `${any}/0` : dst;
      const [network = '', length = '32'] = cidr.split('/');
      const place =
        addr_family === 'inet'
          ? { destination: network, netmask: String(ipaddr.IPv4.subnetMaskFromPrefixLength(Number(length))) }
          : { destination: cidr, netmask: '' };
      routes.push({ addr_family, ...place, gateway: gateway ?? any, flags: gateway ? 'UG' : 'U', interface: dev });
    }
  }
  return routes;
}

export function reachFunctions(): ExecutionFunction[] {
  const family = t.oneOf(['inet', 'inet6']).optional();
  return [
    defineFunction({ name: 'network.get_hostname', summary: 'Give the host name.', run: () => hostname() }),
    defineFunction({
      name: 'network.get_fqdn',
      summary: 'Give the fully qualified name.',
      run: (_, { grains }) => grains.get('fqdn') ?? hostname(),
    }),
    defineFunction({
      name: 'network.routes',
      summary: 'List the routes.',
      params: { family },
      run: (bound, context) => routesOf(context, bound.family),
    }),
    defineFunction({
      name: 'network.default_route',
      summary: 'List the default routes.',
      params: { family },
      run: async (bound, context) =>
        (await routesOf(context, bound.family)).filter(
          ({ destination, netmask }) => netmask === '0.0.0.0' || destination === '::/0',
        ),
    }),
    defineFunction({
      name: 'network.ping',
      summary: 'Ping a host four times.',
      example: 'db.example.com',
      params: { host: t.text, timeout: t.int.optional(), return_boolean: flag.default(false) },
      async run({ host, timeout, return_boolean }, context) {
        const { retcode, stdout, stderr } = await tryQuery(context, [
          'ping',
          '-c',
          '4',
          ...(timeout ? ['-W', String(timeout)] : []),
          operand(host, 'host'),
        ]);
        return return_boolean ? retcode === 0 : (stdout + stderr).trimEnd();
      },
    }),
    defineFunction({
      name: 'network.connect',
      summary: 'Tell whether a TCP port takes a connection.',
      example: 'db.example.com 5432',
      params: {
        host: t.text,
        port: t.text.refined('a port', (text) => (/^\d{1,5}$/.test(text) ? Number(text) : undefined)),
      },
      options: {
        timeout: seconds.defaultIfEmpty(5),
        proto: t.oneOf(['tcp']).defaultIfEmpty('tcp'),
        family: t.oneOf(['ipv4', 'ipv6']).optional(),
      },
      async run({ host, port, timeout, family }) {
        const socket = connect({
          host,
          port,
          family: Number(family?.at(-1) ?? 0),
          signal: AbortSignal.timeout(timeout * 1000),
        });
        try {
          await once(socket, 'connect');
          return { result: true, comment: `Connected to ${host} (${socket.remoteAddress}) on port ${port}` };
        } catch (error) {
          return {
            result: false,
            comment: `No connection to ${host} on port ${port}: ${messageOf(error instanceof AggregateError ? error.errors[0] : error)}`,
          };
        } finally {
          socket.destroy();
        }
      },
    }),
    defineFunction({
      name: 'network.proxy_for',
      summary: 'Say which proxy applies to a URL, and why.',
      example: 'https://example.com/',
      params: { url: t.text, proxy: proxyArgument },
      run(bound, context) {
        const { proxy, reason } = proxyFor(context, parseUrl(bound.url), bound.proxy);
        return { proxy: proxy ? shownProxy(proxy) : null, reason };
      },
    }),
  ];
}
