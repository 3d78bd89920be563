// `@muster/config` has the sdb drivers that answer at once, since options need them as they load. The others, Vault and
// custom ones, are rows in a runtime's tables. This file reaches both kinds.
import { isSdbReference, Sdb, type SdbTarget } from '@muster/config';
import { isDict, isList, MusterError, messageOf, t, type Value } from '@muster/values';
import { borrow } from '../borrowing.ts';
import type { MinionRuntime, Observer, SdbDriver } from '../context.ts';

/** As in Salt, a profile may be in the pillar too. */
export function sdbOf({ config, pillar, services }: Observer): Sdb {
  return new Sdb(config, { pillar, onDecrypted: (text) => services.secrets.add([text]) });
}

export class SdbAccess {
  readonly #builtin: Sdb;

  constructor(private readonly runtime: MinionRuntime) {
    this.#builtin = sdbOf(runtime);
  }

  /** Gives `undefined` only if the profile was read and has no such key. */
  async get(reference: string): Promise<Value | undefined> {
    if (this.#builtin.isBuiltIn(reference)) return this.#builtin.get(reference);
    return (await this.#use(reference, 'resolved', (driver, target) => driver.get(this.runtime, target))) ?? undefined;
  }

  async required(reference: string): Promise<Value> {
    if (this.#builtin.isBuiltIn(reference)) return this.#builtin.required(reference);
    const value = await this.get(reference);
    if (value !== undefined && value !== '') return value;
    throw new MusterError('SDB_FAILED', `${reference} cannot be resolved: it is ${value === '' ? 'empty' : 'not set'}`);
  }

  /** A copy of `value` with each reference in it replaced. */
  async resolved(value: Value): Promise<Value> {
    if (isSdbReference(value)) return this.required(value);
    if (!isDict(value) && !isList(value)) return value;
    const entries: [Value, Value][] = [];
    for (const [key, member] of value.entries()) entries.push([key, await this.resolved(member)]);
    return isDict(value) ? new Map(entries) : entries.map(([, member]) => member);
  }

  async set(reference: string, value: Value): Promise<Value> {
    if (this.#builtin.isBuiltIn(reference)) return this.#builtin.set(reference, value);
    return this.#use(reference, 'set', (driver, target) => driver.set(this.runtime, target, value));
  }

  /** Gives the value that the key has afterwards. */
  async setIfAbsent(reference: string, value: Value): Promise<Value> {
    if (this.#builtin.isBuiltIn(reference)) return this.#builtin.set(reference, value);
    return this.#use(reference, 'set', async (driver, target) => {
      if (driver.setIfAbsent) return driver.setIfAbsent(this.runtime, target, value);
      if ((await driver.set(this.runtime, target, value)) === false) throw new Error('its driver gave False');
      return value;
    });
  }

  async delete(reference: string): Promise<Value> {
    if (this.#builtin.isBuiltIn(reference)) return this.#builtin.delete(reference);
    return this.#use(reference, 'deleted', (driver, target) => driver.delete(this.runtime, target));
  }

  async #use<T>(
    reference: string,
    verb: string,
    work: (driver: SdbDriver, target: SdbTarget) => Promise<T>,
  ): Promise<T> {
    const { tables } = this.runtime;
    const target = this.#builtin.targetOf(reference);
    try {
      await borrow(this.runtime, 'sdb', target.driver);
      const driver = tables.sdbDrivers().get(target.driver);
      if (driver)
        return await work(driver, { ...target, profile: t.dict.read(this.#builtin.resolved(target.profile)) });
      throw new Error(
        tables.custom?.problemOf('sdb', target.driver) ??
          `there is no driver ${target.driver}, only env, yaml, vault and those that saltutil.sync_sdb has brought`,
      );
    } catch (cause) {
      throw new MusterError('SDB_FAILED', `${reference} cannot be ${verb}: ${messageOf(cause)}`, { cause });
    }
  }
}
