import { observed, operand, runQuery, type ToolOptions, tryQuery } from '@muster/host';
import type { Observer } from '@muster/runtime';
import { str } from '@muster/values';
import { type Inventory, inventoryOf, type PackageOptions, parseVerification } from './manager.ts';
import { compareRpm } from './versions.ts';

const QUERY_FORMAT = '%{NAME}.%{ARCH} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n';
export const ARCHITECTURE = /\.(noarch|i[3-6]86|x86_64|aarch64|armv7hl|ppc64le|s390x|riscv64)$/;

export function packageName(name: string): string {
  return operand(name, 'package name');
}

/** What dnf and zypper share: all that rpm's own database answers. */
export abstract class Rpm {
  readonly kind = 'rpm';
  readonly compare = compareRpm;

  constructor(
    protected readonly runtime: Observer,
    protected readonly options: PackageOptions,
  ) {}

  normalize(name: string): string {
    return this.options.normalize === false ? name : this.bare(name);
  }

  protected bare(name: string): string {
    const own = ['noarch', '(none)', str(this.runtime.grains.get('osarch') ?? '')];
    const dot = name.lastIndexOf('.');
    return dot > 0 && own.includes(name.slice(dot + 1)) ? name.slice(0, dot) : name;
  }

  installed(): Promise<Inventory> {
    return observed(this.runtime, 'rpm packages', async () => {
      const output = await runQuery(this.runtime, ['rpm', '--query', '--all', '--queryformat', QUERY_FORMAT]);
      // rpm lists the keys that it trusts as packages.
      const packages = this.pairs(output.matchAll(/^(?!gpg-pubkey\.)(\S+) (\S+)$/gm));
      return inventoryOf(packages, compareRpm);
    });
  }

  async unfinished(): Promise<Inventory> {
    return new Map();
  }

  async leftovers(): Promise<Inventory> {
    return new Map();
  }

  async describeFile(path: string): Promise<{ name: string; version: string }> {
    const query = ['rpm', '--query', '--nosignature', '--queryformat', QUERY_FORMAT, '--package', path];
    const [[name, version] = ['', '']] = this.pairs((await runQuery(this.runtime, query)).matchAll(/(\S+) (\S+)/g));
    return { name, version };
  }

  async alteredFiles(name: string): Promise<{ path: string; isConfig: boolean }[]> {
    return parseVerification((await tryQuery(this.runtime, ['rpm', '--verify', '--', packageName(name)])).stdout);
  }

  async files(name: string): Promise<string[]> {
    return (await runQuery(this.runtime, ['rpm', '--query', '--list', '--', packageName(name)])).match(/^\/.*/gm) ?? [];
  }

  async owner(path: string): Promise<string> {
    const query = ['rpm', '--query', '--queryformat', '%{NAME}\n', '--file', '--', path];
    const { retcode, stdout } = await tryQuery(this.runtime, query);
    return retcode === 0 ? (stdout.split('\n')[0] ?? '') : '';
  }

  protected pairs(matches: Iterable<RegExpMatchArray>): [string, string][] {
    return [...matches].map(([, name = '', version = '']) => [this.bare(name), version.replace(/^0:/, '')]);
  }

  protected toolOptions(): ToolOptions {
    const { proxy, env, timeout } = this.options;
    return { proxy, env, timeoutMs: timeout ? timeout * 1000 : undefined };
  }
}
