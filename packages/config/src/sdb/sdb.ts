// `sdb://PROFILE/KEY` stands for a value that is kept elsewhere. PROFILE is a top-level option whose `driver` says
// where. A reference that leads nowhere is an error: its own text must never serve as a password or a path.
import { type Dict, isDict, MusterError, messageOf, str, type Value } from '@muster/values';
import { type Fetched, fetchedDriver, type SdbDriver, sdbDrivers } from './drivers.ts';
import type { Keyring } from './yaml-driver.ts';

const SCHEME = 'sdb://';

export function isSdbReference(value: Value | undefined): value is `sdb://${string}` {
  return typeof value === 'string' && value.startsWith(SCHEME);
}

interface Surroundings {
  /** Searched for a profile that the options lack. */
  readonly pillar?: Dict;
  readonly onDecrypted?: Keyring['onDecrypted'];
  readonly fetched?: Fetched | undefined;
}

export interface SdbTarget {
  readonly driver: string;
  readonly profile: Dict;
  readonly key: string;
}

interface Target {
  readonly driver: SdbDriver;
  readonly profile: Dict;
  readonly key: string;
}

function unresolved(reference: string, reason: string, cause?: unknown): MusterError {
  return new MusterError('SDB_FAILED', `${reference} cannot be resolved: ${reason}`, { cause });
}

export class Sdb {
  /** The references that are being looked up, since a profile or a value may hold further ones. */
  readonly #open = new Set<string>();

  constructor(
    private readonly config: { readonly opts: Dict; readonly config_dir: string },
    private readonly surroundings: Surroundings = {},
  ) {}

  /** Gives `undefined` only if the profile was read and has no such key. */
  get(reference: string): Value | undefined {
    if (this.#open.has(reference)) throw unresolved(reference, 'it leads back to itself');
    this.#open.add(reference);
    try {
      const found = this.#lookUp(reference, this.#targetOf(reference));
      return found === undefined || found === null ? undefined : this.resolved(found);
    } finally {
      this.#open.delete(reference);
    }
  }

  /** An empty value is refused too, since an option would take it for "not set" and fall back to its default. */
  required(reference: string): Value {
    const value = this.get(reference);
    if (value !== undefined && value !== '') return value;
    const { driver, key } = this.#targetOf(reference);
    const { code, reason } = driver.lacking(key, value === '' ? 'empty' : 'not set');
    throw new MusterError(code, unresolved(reference, reason).message);
  }

  /** As in Salt, a variable that has a value keeps it. */
  set(reference: string, value: Value): string {
    const { driver, key } = this.#targetOf(reference);
    if (!driver.set) throw new MusterError('SDB_FAILED', `${reference} cannot be set: edit the profile's files`);
    return driver.set(key, str(value));
  }

  setIfAbsent(reference: string, value: Value): string {
    return this.set(reference, value);
  }

  delete(reference: string): never {
    throw new MusterError('SDB_FAILED', `${reference} cannot be deleted: its driver does not delete`);
  }

  /** A copy of `value` with each reference in it replaced. `around` sees each lookup, with the path that leads to it. */
  resolved(
    value: Value,
    around: (lookUp: () => Value, path: readonly Value[], reference: string) => Value = (lookUp) => lookUp(),
    path: readonly Value[] = [],
  ): Value {
    if (isSdbReference(value)) return around(() => this.required(value), path, value);
    if (Array.isArray(value)) return value.map((item, index) => this.resolved(item, around, [...path, index]));
    if (!isDict(value)) return value;
    return new Map(Array.from(value, ([key, member]) => [key, this.resolved(member, around, [...path, key])]));
  }

  /** Whether this class can look the reference up. Other drivers need a runtime. */
  isBuiltIn(reference: string): boolean {
    return sdbDrivers().has(this.targetOf(reference).driver);
  }

  targetOf(reference: string): SdbTarget {
    const [, name, key] = /^sdb:\/\/([^/]+)\/(.+)$/s.exec(reference) ?? [];
    if (name === undefined || key === undefined) throw unresolved(reference, 'it must read sdb://PROFILE/KEY');
    const { opts } = this.config;
    const profile = opts.get(name) ?? this.surroundings.pillar?.get(name);
    const driver = isDict(profile) ? profile.get('driver') : undefined;
    if (!isDict(profile) || driver === undefined)
      throw unresolved(reference, `there is no profile ${name} with a driver`);
    if ([opts.get('disable_sdb')].flat().includes(driver))
      throw unresolved(reference, `the driver ${str(driver)} is barred by disable_sdb`);
    return { driver: str(driver), profile, key };
  }

  #targetOf(reference: string): Target {
    const { driver, ...place } = this.targetOf(reference);
    const { fetched } = this.surroundings;
    const row = sdbDrivers().get(driver) ?? (driver === 'vault' && fetched ? fetchedDriver(fetched) : undefined);
    if (row) return { driver: row, ...place };
    const readers = driver === 'vault' ? "a daemon's start, " : '';
    throw unresolved(reference, `the driver ${driver} serves only ${readers}sdb.get and config.get`);
  }

  #lookUp(reference: string, { driver, profile, key }: Target): Value | undefined {
    const { config, surroundings } = this;
    try {
      const resolved = (value: Value): Value => this.resolved(value);
      return driver.get({ profile, key, config, resolved, onDecrypted: surroundings.onDecrypted });
    } catch (error) {
      throw unresolved(reference, messageOf(error), error);
    }
  }
}
