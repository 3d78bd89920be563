import { oneLine, oneWord } from '@muster/host';
import { defineState, flag, type Plan, planSteps, type State } from '@muster/runtime';
import { unchanged } from '@muster/states';
import { isList, type Plain, t } from '@muster/values';
import { HostsFile, ipAddress } from './hosts-file.ts';

/** The file is written once, whatever the number of edits. */
function planEdit(subject: string, verb: string, changes: Plain, edited: HostsFile): Plan {
  return planSteps(subject, [{ verb, changes, apply: ({ host }) => edited.save(host) }]);
}

export function hostStates(): State[] {
  const ip = t.custom('an IP address, or a list of them', (value) =>
    t.list(ipAddress).read(isList(value) ? value : [value]),
  );
  const hostnames = t.custom('a name or a list of names', (value) =>
    t
      .list(oneLine)
      .read(isList(value) ? value : [value])
      .flatMap((text) => text.split(/\s+/))
      .filter(Boolean),
  );
  return [
    defineState({
      name: 'host.present',
      summary: 'Make sure that the hosts file gives a name an address.',
      params: {
        name: oneWord,
        ip,
        comment: oneLine.default(''),
        clean: flag.default(false).about('Takes the name off other addresses.'),
      },
      plan({ name, ip, comment, clean }, context) {
        const hosts = new HostsFile(context);
        const others = hosts.addressesOf(name).filter((address) => !ip.includes(address));
        const added = ip.filter((address) => !hosts.namesOf(address).includes(name));
        const commented = comment ? ip.filter((address) => hosts.commentOf(address) !== comment) : [];
        const removed = clean ? others : [];
        const warnings = clean
          ? []
          : others.map((address) => `${name} also has the address ${address}. List it under ip, or give clean: True.`);
        if (added.length + commented.length + removed.length === 0)
          return { ...unchanged(`${name} has the address ${ip.join(', ')}`), warnings };
        const each = (addresses: string[], value: string) =>
          addresses.length > 0 ? Object.fromEntries(addresses.map((address) => [address, [value]])) : undefined;
        const changes = {
          added: each(added, name),
          comment_added: each(commented, comment),
          removed: each(removed, name),
        };
        for (const address of added) hosts.add(address, name);
        for (const address of commented) hosts.set(address, hosts.namesOf(address), comment);
        for (const address of removed) hosts.remove(address, name);
        return { ...planEdit(`The entry for ${name}`, 'written', changes, hosts), warnings };
      },
    }),
    defineState({
      name: 'host.absent',
      previewsAside: true,
      summary: 'Make sure that the hosts file does not give a name an address.',
      params: { name: oneWord, ip },
      plan({ name, ip }, context) {
        const hosts = new HostsFile(context);
        const found = ip.filter((address) => hosts.namesOf(address).includes(name));
        if (found.length === 0) return unchanged(`${name} does not have the address ${ip.join(', ')}`);
        for (const address of found) hosts.remove(address, name);
        return planEdit(`The entry for ${name}`, 'removed', { host: name }, hosts);
      },
    }),
    defineState({
      name: 'host.only',
      previewsAside: true,
      summary: 'Make sure that an address has exactly these names in the hosts file.',
      params: { name: ipAddress, hostnames },
      plan({ name, hostnames }, context) {
        const hosts = new HostsFile(context);
        const difference = { old: hosts.namesOf(name).join(' '), new: hostnames.join(' ') };
        if (difference.old === difference.new) return unchanged(`${name} has these names`);
        hosts.set(name, hostnames);
        return planEdit(`The names of ${name}`, 'replaced', { [name]: difference }, hosts);
      },
    }),
  ];
}
