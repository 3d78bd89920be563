export interface MasterAddress {
  readonly host: string;
  readonly port: number;
}

export const HIGHEST_PORT = 65535;

/** Reads `host`, `host:port`, `[v6]`, `[v6]:port` or a bare IPv6 address. */
export function splitAddress(text: string): { host: string; port: number | undefined } | undefined {
  if (/^[\da-f]*:[\da-f]*:[\da-f:.]*(?:%[\w.-]+)?$/i.test(text)) return { host: text, port: undefined };
  const [, bracketed, name, digits] = /^(?:\[([\w:.%-]+)\]|([^\s:/[\];@]+))(?::(\d+))?$/.exec(text) ?? [];
  const host = bracketed ?? name;
  const port = digits === undefined ? undefined : Number(digits);
  return host === undefined || port === 0 || (port ?? 0) > HIGHEST_PORT ? undefined : { host, port };
}

/** Each master's host, without brackets, and its request port. */
export function masterAddresses(config: { master: readonly string[]; master_port: number }): MasterAddress[] {
  return config.master.map((text) => {
    const address = splitAddress(text);
    return { host: address?.host ?? text, port: address?.port ?? config.master_port };
  });
}
