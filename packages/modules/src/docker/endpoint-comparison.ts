import type { Container } from './containers.ts';
import type { Definition } from './definition.ts';
import type { Endpoint } from './endpoints.ts';
import type { JsonObject } from './engine.ts';
import { type Asked, type Differences, sorted, spelling } from './records.ts';

export interface NetworkFacts {
  readonly container: Container;
  readonly isPodman: boolean;
  readonly asked: Asked | undefined;
}

export function placeOf({ Aliases, Links, IPAMConfig, DriverOpts, MacAddress }: Endpoint): JsonObject {
  return { Aliases: sorted(Aliases ?? []), Links: sorted(Links ?? []), IPAMConfig, DriverOpts, MacAddress };
}

function endpointDifferences(network: string, wanted: Endpoint | undefined, facts: NetworkFacts): Differences {
  const { container, asked, isPodman } = facts;
  const present = container.NetworkSettings.Networks?.[network];
  const automatic = [container.Id.slice(0, 12), container.Config.Hostname].filter(
    (name) => !wanted?.Aliases?.includes(String(name)),
  );
  const found: Endpoint = { ...present, Aliases: present?.Aliases?.filter((alias) => !automatic.includes(alias)) };
  if (!wanted?.MacAddress || wanted.MacAddress.toLowerCase() === found.MacAddress)
    found.MacAddress = wanted?.MacAddress;
  const isAsAsked = wanted && asked?.was(`network ${network}`, placeOf(wanted));
  if (isPodman && present && wanted) {
    // It reports only the aliases, and the addresses of a container that runs.
    const { IPv4Address, IPv6Address } = wanted.IPAMConfig ?? {};
    const hasMoved =
      (IPv4Address && present.IPAddress && IPv4Address !== present.IPAddress) ||
      (!asked && (IPv4Address || IPv6Address) && !present.IPAddress);
    const actual = { IPv4Address: present.IPAddress, IPv6Address: present.GlobalIPv6Address };
    found.IPAMConfig = hasMoved || (asked && !isAsAsked) ? actual : wanted.IPAMConfig;
    if (isAsAsked) Object.assign(found, { Links: wanted.Links, DriverOpts: wanted.DriverOpts });
  }
  // A container that does not run has no hardware address to report.
  if (isAsAsked && !present?.MacAddress) found.MacAddress = wanted.MacAddress;
  const [before, after] = [placeOf(found), placeOf(wanted ?? {})];
  const changed = (Object.keys(before) as (keyof Endpoint)[]).filter(
    (key) => spelling(before[key]) !== spelling(after[key]),
  );
  const differences: Differences = Object.fromEntries(
    changed.map((key) => [
      key,
      { old: spelling(found[key]) ? (found[key] ?? null) : null, new: wanted?.[key] ?? null },
    ]),
  );
  const manner = (endpoint: Endpoint | undefined): string =>
    endpoint ? (spelling(endpoint.IPAMConfig) ? 'static' : 'automatic') : 'not connected';
  const [old, now] = [manner(present && found), manner(wanted)];
  if (old !== now) differences.IPConfiguration = { old, new: now };
  if (isPodman && asked && wanted && !isAsAsked && changed.length === 0)
    differences.IPConfiguration = { old, new: now };
  return differences;
}

/** By network. These can be changed on a container that runs. */
export function networkDifferences({ networks }: Definition, facts: NetworkFacts): Record<string, Differences> {
  if (!networks) return {};
  const names = new Set([...Object.keys(facts.container.NetworkSettings.Networks ?? {}), ...Object.keys(networks)]);
  const all = [...names].map((name) => [name, endpointDifferences(name, networks[name], facts)] as const);
  return Object.fromEntries(all.filter(([, differences]) => Object.keys(differences).length > 0));
}
