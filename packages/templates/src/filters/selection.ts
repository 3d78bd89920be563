import { fail } from '../errors.ts';
import { after, mapInOrder } from '../pending.ts';
import { Generator } from '../python/collections.ts';
import { asText } from '../python/convert.ts';
import { type Datum, itemsOf, listOf, truth } from '../python/datum.ts';
import type { Native, Natives } from '../python/native.ts';
import { attributeGetter } from './sequences.ts';

/** Any false value, None included, counts as having no items. */
function* mapped(items: Datum, convert: (item: Datum) => Datum): Iterable<Datum> {
  if (truth(items)) for (const item of itemsOf(items)) yield convert(item);
}

function* kept(items: Datum, isKept: (item: Datum) => boolean): Iterable<Datum> {
  if (truth(items)) for (const item of itemsOf(items)) if (isKept(item)) yield item;
}

/** The filters that apply another filter, or a test, to each item. `waits` tells the filters that give a promise. */
export function selectionFilters(
  findFilter: (name: string) => Native,
  findTest: (name: string) => Native<boolean>,
  waits: (name: string) => boolean,
): Natives {
  const selecting =
    (wanted: boolean, hasAttribute: boolean): Native =>
    ([items = null, ...args], keywords, host) => {
      if (hasAttribute && args.length === 0) fail('the name of an attribute is missing');
      const subject = attributeGetter(hasAttribute ? (args.shift() ?? null) : null, host);
      const [name, ...rest] = args;
      const holds = (value: Datum): boolean =>
        name === undefined ? truth(value) : findTest(asText(name))([value, ...rest], keywords, host);
      return new Generator(kept(items, (item) => holds(subject(item)) === wanted));
    };

  const map: Native = ([items = null, name, ...rest], keywords, host) => {
    if (name === undefined) {
      const attribute = keywords.get('attribute');
      if (attribute === undefined || keywords.size > (keywords.has('default') ? 2 : 1)) {
        fail('map takes the name of a filter, or attribute= and default=');
      }
      return new Generator(mapped(items, attributeGetter(attribute, host, keywords.get('default'))));
    }
    const convert = (item: Datum): ReturnType<Native> => findFilter(asText(name))([item, ...rest], keywords, host);
    // A generator cannot wait, so the items of a filter that does are all worked out now.
    if ([name, ...rest].some((word) => typeof word === 'string' && waits(word))) {
      return after(mapInOrder(truth(items) ? listOf(items) : [], convert), (results) => new Generator(results));
    }
    return new Generator(mapped(items, convert as (item: Datum) => Datum));
  };

  return {
    map,
    select: selecting(true, false),
    reject: selecting(false, false),
    selectattr: selecting(true, true),
    rejectattr: selecting(false, true),
  };
}
