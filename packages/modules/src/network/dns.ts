import type { Resolver } from 'node:dns/promises';
import { isIP } from 'node:net';
import { defineFunction, type ExecutionFunction, flag } from '@muster/runtime';
import { strftime } from '@muster/templates';
import { codeOf, type Plain, str, t } from '@muster/values';
import ipaddr from 'ipaddr.js';
import { editGrains } from '../grains/index.ts';
import { ipAddress } from '../hosts/index.ts';

/** A name without such a record is an answer. A server that cannot be reached is an error. */
async function ask<T>(nameserver: string | undefined, question: (resolver: Resolver) => Promise<T[]>): Promise<T[]> {
  const dns = await import('node:dns/promises');
  const resolver = new dns.Resolver({ timeout: 3000, tries: 2 });
  if (nameserver)
    resolver.setServers([
      /^[\d.]+(:\d+)?$|:.*:/.test(nameserver) ? nameserver : (await dns.lookup(nameserver)).address,
    ]);
  return question(resolver).catch((error) => {
    if (['ENODATA', 'ENOTFOUND'].includes(codeOf(error) ?? '')) return [];
    throw error;
  });
}

async function resolvedNames(resolver: Resolver, names: readonly string[], resolves: boolean): Promise<string[]> {
  return Promise.all(names.map(async (name) => (resolves ? ((await resolver.resolve4(name))[0] ?? name) : `${name}.`)));
}

function lookupsUnder(module: string): ExecutionFunction[] {
  const nameserver = t.text.optional();
  const plain = (type: string, question: (resolver: Resolver, host: string) => Promise<Plain[]>): ExecutionFunction =>
    defineFunction({
      name: `${module}.${type}`,
      summary: `List a name's ${type} records.`,
      example: 'example.com',
      params: { host: t.text, nameserver },
      run: (bound) => ask(bound.nameserver, (resolver) => question(resolver, bound.host)),
    });
  return [
    plain('A', (resolver, host) => resolver.resolve4(host)),
    plain('AAAA', (resolver, host) => resolver.resolve6(host)),
    plain('TXT', async (resolver, host) =>
      (await resolver.resolveTxt(host)).map((parts) => parts.map((part) => `"${part}"`).join(' ')),
    ),
    defineFunction({
      name: `${module}.NS`,
      summary: "List a domain's name servers.",
      example: 'example.com',
      params: { domain: t.text, resolve: flag.default(true), nameserver },
      run: (bound) =>
        ask(bound.nameserver, async (resolver) =>
          resolvedNames(resolver, await resolver.resolveNs(bound.domain), bound.resolve),
        ),
    }),
    defineFunction({
      name: `${module}.MX`,
      summary: "List a domain's mail servers with their priorities.",
      example: 'example.com',
      params: { domain: t.text, resolve: flag.default(false), nameserver },
      run: (bound) =>
        ask(bound.nameserver, async (resolver) => {
          const records = await resolver.resolveMx(bound.domain);
          const names = await resolvedNames(
            resolver,
            records.map(({ exchange }) => exchange),
            bound.resolve,
          );
          return records.map(({ priority }, position) => [String(priority), names[position] ?? '']);
        }),
    }),
    defineFunction({
      name: `${module}.check_ip`,
      summary: 'Tell whether a text is an IP address.',
      example: '192.0.2.7',
      params: { [module === 'dig' ? 'addr' : 'ip_addr']: t.text },
      run: (bound) => isIP((bound.addr ?? bound.ip_addr ?? '').replace(/\/\d{1,3}$/, '')) !== 0,
    }),
  ];
}

export function dnsFunctions(): ExecutionFunction[] {
  return [
    ...lookupsUnder('dnsutil'),
    ...lookupsUnder('dig'),
    defineFunction({
      name: 'network.reverse_ip',
      summary: "Give the name of an address's PTR record.",
      example: '192.0.2.7',
      params: { ip_addr: ipAddress },
      run({ ip_addr }) {
        const bytes = ipaddr.parse(ip_addr).toByteArray();
        if (bytes.length === 4) return `${bytes.reverse().join('.')}.in-addr.arpa`;
        return `${[...Buffer.from(bytes).toString('hex')].reverse().join('.')}.ip6.arpa`;
      },
    }),
    defineFunction({
      name: 'dnsutil.serial',
      summary: "Give a zone's serial number, which is kept in a grain.",
      example: 'example.com update=True',
      params: { zone: t.text.default(''), update: flag.default(false).about('Raises it first.') },
      run({ zone, update }, context) {
        const [key, today] = [zone ? `dnsserial_${zone}` : 'dnsserial', strftime('%Y%m%d01', Date.now() / 1000)];
        if (!update) return context.grains.get(key) || today;
        return editGrains(context, ({ grains, save }) => {
          const serial = String(Math.max(Number(today), Number(str(grains.get(key) || 0)) + 1));
          save(new Map([[key, serial]]));
          return serial;
        });
      },
    }),
  ];
}
