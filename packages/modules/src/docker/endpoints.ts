// A container's places on its networks.
import { ExecutionError } from '@muster/host';
import { isDict, messageOf, SchemaError, str, t, type Value } from '@muster/values';
import { type ActingEngine, type Engine, route } from './engine.ts';
import { entriesOf, form, itemsOf, optionals, pairs, strictly, words } from './forms.ts';

export type Endpoint = {
  Aliases?: string[] | null;
  Links?: string[] | null;
  DriverOpts?: Record<string, string> | null;
  MacAddress?: string;
  IPAMConfig?: { IPv4Address?: string; IPv6Address?: string; LinkLocalIPs?: string[] } | null;
  /** These two are what the engine has given a running container. */
  IPAddress?: string;
  GlobalIPv6Address?: string;
};

/** By the network's name. */
export type Endpoints = Record<string, Endpoint>;

export const endpointParameters = optionals({
  aliases: words,
  links: form('a list of CONTAINER[:ALIAS]', (value) =>
    [...entriesOf(value, ':', null)].map(([name, alias]) => (alias ? `${str(name)}:${str(alias)}` : str(name))),
  ),
  ipv4_address: t.text,
  ipv6_address: t.text,
  link_local_ips: words,
  driver_opt: pairs('='),
  mac_address: t.text,
});

export function endpointOf(given: ReturnType<typeof strictly<typeof endpointParameters>>): Endpoint {
  const addresses = {
    IPv4Address: given.ipv4_address,
    IPv6Address: given.ipv6_address,
    LinkLocalIPs: given.link_local_ips,
  };
  return {
    Aliases: given.aliases,
    Links: given.links,
    DriverOpts: given.driver_opt,
    MacAddress: given.mac_address,
    IPAMConfig: Object.values(addresses).some(Boolean) ? addresses : undefined,
  };
}

function readEndpoint(network: string, value: Value): Endpoint {
  const given = entriesOf(value ?? [], '=');
  // A template that lacks an address must not move the container to another.
  const [empty] = [...given].find(([, member]) => member === null) ?? [];
  if (empty !== undefined) throw new SchemaError('is empty', [network, str(empty)]);
  return endpointOf(strictly(endpointParameters, given));
}

export const networksParameter = form('a list of networks', (value): Endpoints => {
  const entries = itemsOf(value).flatMap((item): [Value, Value][] => (isDict(item) ? [...item] : [[item, null]]));
  return Object.fromEntries(entries.map(([name, settings]) => [str(name), readEndpoint(str(name), settings)]));
})
  .optional()
  .about('The networks that it is on, and no others. Each may have aliases, links, ipv4_address and ipv6_address.');

/** Before API 1.54, Docker heeds a hardware address only when it makes the container, and drops it otherwise. */
export const connectsWithMac = (engine: Engine): boolean => engine.isPodman || engine.hasApi(54);

export async function isConnected(engine: Engine, container: string, network: string): Promise<boolean> {
  type Found = { NetworkSettings: { Networks?: Endpoints | null } };
  const { NetworkSettings } = await engine.get<Found>(route`/containers/${container.replace(/^\//, '')}/json`);
  return NetworkSettings.Networks?.[network] !== undefined;
}

/** Both engines note the network even if they refuse the place, and would then fail to start the container again. */
export async function connect(
  engine: ActingEngine,
  container: string,
  network: string,
  endpoint: Endpoint,
): Promise<void> {
  const join = (EndpointConfig: Endpoint) =>
    engine.post(route`/networks/${network}/connect`, { body: { Container: container, EndpointConfig } });
  const wasConnected = await isConnected(engine, container, network);
  try {
    await join(endpoint);
  } catch (error) {
    // Podman's report leaves its note out.
    const mayBeNoted = engine.isPodman
      ? !/already connected/.test(messageOf(error))
      : await isConnected(engine, container, network);
    if (wasConnected || !mayBeNoted) throw error;
    try {
      // Docker drops its note only for a container that is really on the network.
      if (!engine.isPodman) await join({});
      await disconnect(engine, container, network);
    } catch (failure) {
      if (engine.isPodman && /not connected|not found/.test(messageOf(failure))) throw error;
      throw new ExecutionError(`${messageOf(error)}. The engine still lists it on ${network}: ${messageOf(failure)}`);
    }
    throw error;
  }
}

export async function disconnect(engine: ActingEngine, container: string, network: string): Promise<void> {
  await engine.post(route`/networks/${network}/disconnect`, { body: { Container: container } });
}

/** What to ask for to get the same place again. Podman does not say whether an address was asked for, so it is kept. */
export function samePlace({ isPodman }: ActingEngine, id: string, found: Endpoint): Endpoint {
  const kept = { IPv4Address: found.IPAddress || undefined, IPv6Address: found.GlobalIPv6Address || undefined };
  return {
    Aliases: found.Aliases?.filter((alias) => alias !== id.slice(0, 12)),
    Links: found.Links,
    DriverOpts: found.DriverOpts,
    IPAMConfig: found.IPAMConfig ?? (isPodman && found.IPAddress ? kept : undefined),
  };
}
