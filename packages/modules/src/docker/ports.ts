import { isDict, isList, SchemaError, str, type Value } from '@muster/values';
import { form, words } from './forms.ts';

export type Bindings = Record<string, { HostIp: string; HostPort: string }[]>;

const HIGHEST_PORT = 65535;

function rangeOf(text: string): string[] {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(text.trim()) ?? [];
  const [start, end] = [Number(first), Number(last)];
  if (!(start <= end && end <= HIGHEST_PORT))
    throw new SchemaError(`has '${text}', which is not a port or a range of ports`);
  return Array.from({ length: end - start + 1 }, (_, offset) => String(start + offset));
}

/** `53-54/udp` gives `53/udp` and `54/udp`. */
function portsOf(text: string): string[] {
  const [, range = text, protocol = 'tcp'] = /^(.*)\/(tcp|udp|sctp)$/i.exec(text) ?? [];
  return rangeOf(range).map((port) => `${port}/${protocol.toLowerCase()}`);
}

export const exposedPorts = form('a list of ports', (value) =>
  Object.fromEntries(
    words
      .read(value)
      .flatMap(portsOf)
      .map((port) => [port, {}]),
  ),
);

type Binding = readonly [address: string, outer: string, inner: string];

function bindingOf(text: string): Binding {
  const [, address = '', outer = '', inner] = /^(?:(?:(\[.*\]|[^:]*):)?([^:]*):)?([^:]+)$/.exec(text) ?? [];
  if (inner === undefined) throw new SchemaError(`has '${text}', which is not [[ADDRESS:]HOST_PORT:]PORT`);
  return [address.trim().replace(/^\[(.*)\]$/, '$1'), outer, inner];
}

/** The form of Docker's Python library: a port, `[address, port]`, a dictionary, None, or a list of those. */
function bindingsTo(inner: string, target: Value): Binding[] {
  if (isDict(target)) return [[str(target.get('HostIp') ?? ''), str(target.get('HostPort') ?? ''), inner]];
  if (!isList(target)) return [bindingOf(`${str(target ?? '')}:${inner}`)];
  const [address, port] = target;
  if (typeof address === 'string' && /[.:]/.test(address)) return [[address, str(port ?? ''), inner]];
  return target.flatMap((each) => bindingsTo(inner, each));
}

export const portBindings = form('a list of [[ADDRESS:]HOST_PORT:]PORT', (value): Bindings => {
  const given = (isList(value) || isDict(value) ? [value].flat() : words.read(value)).flatMap((item) =>
    isDict(item) ? [...item].flatMap(([inner, target]) => bindingsTo(str(inner), target)) : [bindingOf(str(item))],
  );
  const bindings: Bindings = {};
  for (const [HostIp, outer, inner] of given) {
    const ports = portsOf(inner);
    const hostPorts = outer ? rangeOf(outer) : ports.map(() => '');
    if (hostPorts.length !== ports.length) throw new SchemaError(`binds ${outer} to ${inner}, which differ in length`);
    ports.forEach((port, index) => {
      bindings[port] = [...(bindings[port] ?? []), { HostIp, HostPort: hostPorts[index] ?? '' }];
    });
  }
  return bindings;
});
