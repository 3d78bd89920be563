import { OrderedDict, once, type Value } from '@muster/values';
import { fail } from '../errors.ts';
import { follow } from '../filters/data.ts';
import { updated } from '../python/collection-methods.ts';
import { Range } from '../python/collections.ts';
import { asInteger, reprOf, textOf } from '../python/convert.ts';
import { type Datum, type Mapping, TemplateObject, truth, tupleOf } from '../python/datum.ts';
import { boundMethod, type Methods, method, NativeFunction, type Natives, native } from '../python/native.ts';
import { loremIpsum } from './lorem.ts';
import { callFunction } from './salt-functions.ts';

export class Namespace extends TemplateObject {
  readonly typeName = 'namespace';

  constructor(readonly members: Mapping) {
    super();
  }

  override attribute(name: string): Datum | undefined {
    return this.members.get(name);
  }

  override repr(): string {
    return `<Namespace ${reprOf(this.members)}>`;
  }
}

const CYCLER_METHODS: Methods<Cycler> = {
  next: method('', (cycler) => cycler.items[cycler.position++ % cycler.items.length] ?? null),
  reset: method('', (cycler) => {
    cycler.position = 0;
    return null;
  }),
};

class Cycler extends TemplateObject {
  readonly typeName = 'cycler';
  position = 0;

  constructor(readonly items: Datum[]) {
    super();
  }

  override attribute(name: string): Datum | undefined {
    if (name === 'current') return this.items[this.position % this.items.length];
    return name === 'items' ? tupleOf(this.items) : boundMethod(CYCLER_METHODS, this, name);
  }
}

function joiner(separator: Datum = ', '): Datum {
  let calls = 0;
  return new NativeFunction('joiner', () => (calls++ === 0 ? '' : separator));
}

function range(first: Datum, second?: Datum, step: Datum = 1): Datum {
  const [start, stop] = second === undefined ? [0, asInteger(first)] : [asInteger(first), asInteger(second)];
  if (!Number.isSafeInteger(start) || !Number.isSafeInteger(stop))
    fail('the ends of a range are over the limit of 2 ** 53');
  return new Range(start, stop, asInteger(step));
}

const FUNCTIONS: Natives = {
  range: native('start stop? step?', range),
  dict: (args, keywords) => updated(new Map(), args, keywords),
  odict: (args, keywords) => updated(new OrderedDict(), args, keywords),
  namespace: (args, keywords) => new Namespace(updated(new Map(), args, keywords)),
  cycler: (items) => (items.length > 0 ? new Cycler(items) : fail('cycler needs at least one item')),
  joiner: native('sep?', joiner),
  lipsum: native('n? html? min? max?', (count = 5, html = true, least = 20, most = 100) =>
    loremIpsum(asInteger(count), truth(html), asInteger(least), asInteger(most)),
  ),
  raise: native('msg', (message) => fail(textOf(message))),
  ifelse: (args, keywords, host) => callFunction('match.ifelse', args, keywords, host),
};

export const GLOBALS = once(() =>
  Object.entries(FUNCTIONS).map(([name, body]) => [name, new NativeFunction(name, body)] as const),
);

export function showContext(variables: ReadonlyMap<string, Value>): Datum {
  return new NativeFunction('show_full_context', () => new Map(variables));
}

export function stackGlobals(file: string, salt: Datum): [string, Datum][] {
  const stack = new Map<Value, Datum>([
    ['traverse', new NativeFunction('traverse', native('data key default? delimiter?', follow))],
    ['cfg_path', file],
  ]);
  return [
    ['__salt__', salt],
    ['__stack__', stack],
  ];
}
