import { messageOf, once, type Value } from '@muster/values';
import type { TemplateFunctions } from '../context.ts';
import { fail } from '../errors.ts';
import { after, type Pending } from '../pending.ts';
import { DICT_METHODS } from '../python/collection-methods.ts';
import { holdsObjects, plainArguments } from '../python/convert.ts';
import {
  type Datum,
  type Host,
  isMapping,
  type Keywords,
  Markup,
  TemplateObject,
  Undefined,
  unmarked,
} from '../python/datum.ts';
import { boundMethod, NativeFunction, native } from '../python/native.ts';

/** The functions that only pick from or merge their arguments, and so may be given values that are undefined. */
const CARRIES_DATA =
  /^(?:\w+\.filter_by|(?:pillar|grains|config|environ)\.(?:get|option|fetch)|defaults\.\w+|slsutil\.(?:merge|merge_all|update))$/;

const VIEWS = ['keys', 'values', 'items'];

/** Replaces members at any depth, in place. */
function replaceWithin(value: Datum, replace: (member: Datum) => Datum | undefined, seen = new Set<Datum>()): Datum {
  const replacement = replace(value);
  if (replacement !== undefined) return replacement;
  if (typeof value !== 'object' || seen.has(value)) return value;
  seen.add(value);
  if (isMapping(value)) for (const [key, member] of value) value.set(key, replaceWithin(member, replace, seen));
  else if (Array.isArray(value))
    for (const [index, member] of value.entries()) value[index] = replaceWithin(member, replace, seen);
  return value;
}

async function callPlain(name: string, args: Datum[], keywords: Keywords, host: Host): Promise<Value> {
  const callArguments = plainArguments(args, keywords);
  try {
    return await host.functions.call(name, callArguments);
  } catch (error) {
    const message = messageOf(error);
    return fail(message.includes(name) ? message : `${name}: ${message}`);
  }
}

/**
 * A map of every system's settings often reads grains that this system lacks, and a default may be undefined when it
 * is not needed. A function takes only plain values, so each such value travels as an empty stand-in and is put back.
 */
async function callWithStandIns(name: string, args: Datum[], keywords: Keywords, host: Host): Promise<Datum> {
  const named = new Map<Datum, Datum>(keywords);
  const isLookup = /\.(?:get|option|fetch)$/.test(name);
  for (const [place, value] of [...args.entries(), ...named]) {
    if (value instanceof Undefined && !(isLookup && (place === 1 || place === 'default'))) value.fail();
  }
  const originals = new Map<Datum, Datum>();
  replaceWithin([args, named], (member) => {
    if (member instanceof Markup) return member.value;
    if (!(member instanceof TemplateObject)) return undefined;
    if (!(member instanceof Undefined) && member.iterate()) return member.plain();
    const standIn = new Uint8Array(0);
    originals.set(standIn, member);
    return standIn;
  });
  const result = await callPlain(name, args, named as Keywords, host);
  const [restored] = replaceWithin([result, args, named], (member) => originals.get(member)) as Datum[];
  return restored ?? null;
}

export function callFunction(name: string, args: Datum[], keywords: Keywords, host: Host): Promise<Datum> {
  const needsStandIns = CARRIES_DATA.test(name) && holdsObjects([...args, ...keywords.values()]);
  return (needsStandIns ? callWithStandIns : callPlain)(name, args, keywords, host);
}

/** A table that may gain a member when it is asked for one. */
export abstract class FunctionTable extends TemplateObject {
  /** Is awaited before `key` is looked up. */
  abstract prepare(key: Datum): Pending<void>;
}

/** `salt.cmd`, whose attributes are that module's functions. */
class SaltModule extends FunctionTable {
  readonly typeName = 'module';

  constructor(
    private readonly name: string,
    private readonly salt: SaltFunctions,
  ) {
    super();
  }

  prepare(key: Datum): Pending<void> {
    return typeof key === 'string' ? this.salt.prepare(`${this.name}.${key}`) : undefined;
  }

  override attribute(name: string): Datum | undefined {
    return this.salt.item(`${this.name}.${name}`);
  }

  override describeAbsent(name: string): string {
    return this.salt.describeAbsent(`${this.name}.${name}`);
  }
}

/** The `salt` variable. */
export class SaltFunctions extends FunctionTable {
  readonly typeName = 'functions';
  private names = once(() => [...this.functions.names()]);

  constructor(private readonly functions: TemplateFunctions) {
    super();
  }

  prepare(key: Datum): Pending<void> {
    const name = unmarked(key);
    if (typeof name !== 'string' || name === 'get') return undefined;
    const isModule = !name.includes('.');
    if (isModule && this.hasModule(name)) return undefined;
    return this.functions.borrow?.(VIEWS.includes(name) ? '*' : isModule ? `${name}.*` : name)?.then(() => {
      this.names = once(() => [...this.functions.names()]);
    });
  }

  private hasModule(name: string): boolean {
    const prefix = `${name}.`;
    return this.names().some((one) => one.startsWith(prefix));
  }

  override item(name: Datum): Datum | undefined {
    if (typeof name !== 'string' || !this.functions.has(name)) return undefined;
    return new NativeFunction(name, (args, keywords, host) => callFunction(name, args, keywords, host));
  }

  override attribute(name: string): Datum | undefined {
    if (name === 'get')
      return new NativeFunction(
        name,
        native('key default?', (key, fallback = null) => after(this.prepare(key), () => this.item(key) ?? fallback)),
      );
    if (VIEWS.includes(name)) {
      return boundMethod(DICT_METHODS, new Map(this.names().map((one) => [one, this.item(one) ?? null])), name);
    }
    return this.hasModule(name) ? new SaltModule(name, this) : undefined;
  }

  override describeAbsent(name: string): string {
    const reason = this.functions.whyMissing?.(name.includes('.') ? name : `${name}.*`);
    return `the ${name.includes('.') ? 'function' : 'module'} '${name}' is not available${reason ? `. ${reason}` : ''}`;
  }

  override contains(name: Datum): boolean {
    return typeof name === 'string' && this.functions.has(name);
  }

  override size(): number {
    return this.names().length;
  }

  override iterate(): Iterable<Datum> {
    return this.names();
  }
}
