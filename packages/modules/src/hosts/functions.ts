import { oneLine, oneWord } from '@muster/host';
import { defineFunction, type ExecutionFunction, oneOrMore } from '@muster/runtime';
import { t } from '@muster/values';
import { aliasTarget, mailAliases, setMailAlias } from './aliases-file.ts';
import { HostsFile, ipAddress } from './hosts-file.ts';

export function hostsFunctions(): ExecutionFunction[] {
  const pair = { example: '192.0.2.7 db', params: { ip: ipAddress, alias: oneWord } };
  const editing = (
    name: string,
    summary: string,
    isNeeded: boolean,
    edit: (hosts: HostsFile, ip: string, alias: string) => void,
  ): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      ...pair,
      async run({ ip, alias }, context) {
        const hosts = new HostsFile(context);
        if (hosts.namesOf(ip).includes(alias) === isNeeded) return true;
        edit(hosts, ip, alias);
        await hosts.save(context.host);
        return true;
      },
    });
  return [
    defineFunction({
      name: 'hosts.list_hosts',
      summary: 'Give the entries of the hosts file.',
      run: (_, context) => new HostsFile(context).list(),
    }),
    defineFunction({
      name: 'hosts.get_ip',
      summary: 'Give the first address of a name.',
      example: 'db',
      params: { host: t.text },
      run: ({ host }, context) => new HostsFile(context).addressesOf(host)[0] ?? '',
    }),
    defineFunction({
      name: 'hosts.get_alias',
      summary: 'List the names of an address.',
      example: '127.0.0.1',
      params: { ip: t.text },
      run: ({ ip }, context) => new HostsFile(context).namesOf(ip),
    }),
    defineFunction({
      name: 'hosts.has_pair',
      summary: 'Tell whether an address has a name.',
      example: pair.example,
      params: { ip: t.text, alias: oneOrMore },
      run({ ip, alias }, context) {
        const names = new HostsFile(context).namesOf(ip);
        return names.length > 0 && alias.every((name) => names.includes(name));
      },
    }),
    editing('hosts.add_host', 'Add a name to an address.', true, (hosts, ip, alias) => hosts.add(ip, alias)),
    editing('hosts.rm_host', 'Take a name off an address.', false, (hosts, ip, alias) => hosts.remove(ip, alias)),
    defineFunction({
      name: 'hosts.set_host',
      summary: 'Replace the names of an address.',
      example: pair.example,
      params: { ip: ipAddress, alias: oneLine, comment: oneLine.optional() },
      run({ ip, alias, comment }, context) {
        const hosts = new HostsFile(context);
        hosts.set(ip, alias.split(/\s+/).filter(Boolean), comment);
        return hosts.save(context.host).then(() => true);
      },
    }),
  ];
}

export function aliasFunctions(): ExecutionFunction[] {
  const named = { example: 'root', params: { alias: oneWord } };
  const targeted = { example: 'root ops@example.com', params: { alias: oneWord, target: aliasTarget } };
  return [
    defineFunction({
      name: 'aliases.list_aliases',
      summary: 'Give the mail aliases.',
      run: (_, context) => mailAliases(context),
    }),
    defineFunction({
      name: 'aliases.get_target',
      summary: 'Give the target of a mail alias.',
      ...named,
      run: ({ alias }, context) => mailAliases(context).get(alias) ?? '',
    }),
    defineFunction({
      name: 'aliases.has_target',
      summary: 'Tell whether a mail alias has this target.',
      ...targeted,
      run: ({ alias, target }, context) => mailAliases(context).get(alias) === target,
    }),
    defineFunction({
      name: 'aliases.set_target',
      summary: 'Set a mail alias.',
      ...targeted,
      run: ({ alias, target }, context) => setMailAlias(context, alias, target).then(() => true),
    }),
    defineFunction({
      name: 'aliases.rm_alias',
      summary: 'Remove a mail alias.',
      ...named,
      run: ({ alias }, context) => setMailAlias(context, alias, undefined).then(() => true),
    }),
  ];
}
