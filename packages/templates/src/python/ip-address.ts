import { isIPv4, isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';

function numberOf(address: ipaddr.IPv4 | ipaddr.IPv6): bigint {
  return BigInt(`0x${Buffer.from(address.toByteArray()).toString('hex')}`);
}

/** A prefix length, or for IPv4 a netmask or its inverse. */
function prefixOf(text: string, bits: number): number | undefined {
  if (/^\d+$/.test(text)) return Number(text) <= bits ? Number(text) : undefined;
  if (bits !== 32 || !isIPv4(text)) return undefined;
  const mask = ipaddr.IPv4.parse(text);
  const inverse = new ipaddr.IPv4(mask.octets.map((octet) => octet ^ 0xff));
  return mask.prefixLengthFromSubnetMask() ?? inverse.prefixLengthFromSubnetMask() ?? undefined;
}

/** An address that may name its network, as Python's `ip_interface` does. */
export class IpAddress {
  private constructor(
    readonly version: 4 | 6,
    readonly number: bigint,
    private readonly zone: string,
    private readonly prefix: number | undefined,
  ) {}

  static parse(text: string): IpAddress | undefined {
    const [, host = '', zone = '', mask] = /^([^%/]+)(%[^%/]+)?(?:\/(.+))?$/.exec(text) ?? [];
    // Node decides, since ipaddr.js would read `10.1` and `010.0.0.1` as addresses too.
    const version = isIPv6(host) ? 6 : isIPv4(host) && zone === '' ? 4 : undefined;
    if (version === undefined) return undefined;
    const prefix = mask === undefined ? undefined : prefixOf(mask, version === 4 ? 32 : 128);
    if (mask !== undefined && prefix === undefined) return undefined;
    // ipaddr.js takes `::1.2.3.4` for `::ffff:1.2.3.4`.
    return new IpAddress(version, numberOf(ipaddr.parse(host.replace(/^::(?=\d+\.)/, '0::'))), zone, prefix);
  }

  private get bits(): number {
    return this.version === 4 ? 32 : 128;
  }

  /** How many addresses its network has. */
  get size(): bigint {
    return 1n << BigInt(this.bits - (this.prefix ?? this.bits));
  }

  covers(other: IpAddress): boolean {
    return this.version === other.version && this.number / this.size === other.number / this.size;
  }

  private spell(number: bigint): string {
    const address = ipaddr.fromByteArray([...Buffer.from(number.toString(16).padStart(this.bits / 4, '0'), 'hex')]);
    return address instanceof ipaddr.IPv6 ? address.toRFC5952String() : address.toString();
  }

  /** The address at `index` in its network. */
  member(index: bigint): string {
    return this.spell(this.number - (this.number % this.size) + index);
  }

  withPrefix(): string {
    return `${this.spell(this.number)}${this.zone}/${this.prefix ?? this.bits}`;
  }

  toString(): string {
    return this.prefix === undefined ? this.spell(this.number) + this.zone : this.withPrefix();
  }
}
