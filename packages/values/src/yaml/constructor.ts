import {
  CHOMPING_MODE,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from 'js-yaml';
import { positionFinder } from '../position.ts';
import { repr } from '../repr.ts';
import { type Dict, isDict, isList, OrderedDict, tuple, type Value, WholeFloat } from '../value.ts';
import { aggregate, asAggregate } from './aggregate.ts';
import { type Reviver, readScalar, scalarKind } from './scalars.ts';

export const MAX_DEPTH = 200;
/** How many values aliases may add to a document. Without a bound, ten short lines expand to gigabytes. */
const ALIAS_BUDGET = 2_000_000;
const CHARACTERS_PER_VALUE = 64;

/** For each collection, the offset in the source of each of its keys or indexes. */
export type Offsets = Map<Value, Map<Value, number>>;

interface Anchored {
  readonly value: Value;
  readonly size: number;
  readonly height: number;
}

interface Entry {
  readonly key: Value;
  readonly value: Value;
  readonly offset: number;
  /** In yamlex: it replaces an earlier value of its key, whatever their tags. */
  readonly resets?: boolean;
}

/** One spelling for the keys that Python takes to be the same, such as `1`, `1.0` and `true`. */
function keyIdentity(key: Value): unknown {
  if (typeof key === 'boolean') return Number(key);
  if (key instanceof WholeFloat) return Number.isSafeInteger(key.value) ? key.value : BigInt(key.value);
  return key;
}

/** Builds values from the parser's events, with Salt's rules for scalars, merge keys and repeated keys. */
export class Constructor {
  private next = 0;
  /** Where the latest node began. An empty scalar has no place of its own. */
  private offset = 0;
  /** Values built so far, with aliases counted in full. */
  private size = 0;
  private aliasedSize = 0;
  private deepest = 0;
  /** An anchor is `undefined` here while its own value is being built. */
  private readonly anchors = new Map<string, Anchored | undefined>();

  constructor(
    private readonly source: string,
    private readonly events: readonly Event[],
    private readonly fail: (problem: string, offset: number) => never,
    private readonly isOrdered: boolean,
    private readonly offsets?: Offsets,
    private readonly reviver?: Reviver,
    private readonly isYamlex = false,
  ) {}

  document(): Value {
    if (this.events.length === 0) return null;
    this.next = 1;
    const value = this.node(0);
    if (this.next + 1 < this.events.length) {
      const marker = /^(?:---|\.\.\.)(?!\S)/gm;
      marker.lastIndex = this.offset + 1;
      this.fail('a second document starts here, and only one is allowed', marker.exec(this.source)?.index ?? 0);
    }
    return this.isYamlex && isDict(value) ? this.aggregated(value) : value;
  }

  private closes(): boolean {
    if (this.events[this.next]?.type !== EVENT_ID.POP) return false;
    this.next++;
    return true;
  }

  /** The offset of the node that comes next. */
  private upcoming(): number {
    const event = this.events[this.next];
    if (event?.type === EVENT_ID.ALIAS) return event.anchorStart - 1;
    if (event?.type === EVENT_ID.SEQUENCE || event?.type === EVENT_ID.MAPPING) return event.start;
    if (event?.type !== EVENT_ID.SCALAR || event.valueStart < 0) return this.offset;
    const isQuoted = event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED;
    return isQuoted ? event.valueStart - 1 : event.valueStart;
  }

  private node(depth: number, isKey = false): Value {
    this.offset = this.upcoming();
    const event = this.events[this.next++];
    if (event === undefined || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) {
      return this.fail('expected a value', this.offset);
    }
    const anchor = event.anchorStart < 0 ? undefined : this.source.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.alias(anchor ?? '', depth);
    if (anchor !== undefined) {
      if (this.anchors.has(anchor)) this.fail(`the anchor &${anchor} is defined twice`, event.anchorStart - 1);
      this.anchors.set(anchor, undefined);
    }
    const { size: sizeBefore, deepest: deepestBefore } = this;
    this.size++;
    this.deepest = depth;
    let value: Value;
    if (event.type === EVENT_ID.SCALAR) value = this.revived(event, this.scalar(event, isKey));
    else value = event.type === EVENT_ID.SEQUENCE ? this.sequence(event, depth + 1) : this.mapping(event, depth + 1);
    if (!isKey && this.yamlexTag(event) === '!aggregate') value = this.aggregated(value);
    if (anchor !== undefined) {
      this.anchors.set(anchor, { value, size: this.size - sizeBefore, height: this.deepest - depth });
    }
    this.deepest = Math.max(this.deepest, deepestBefore);
    return value;
  }

  private alias(name: string, depth: number): Value {
    const anchored = this.anchors.get(name);
    if (!anchored) {
      const fault = this.anchors.has(name) ? 'is inside the value that it names' : 'has no anchor before it';
      return this.fail(`the alias *${name} ${fault}`, this.offset);
    }
    this.size += anchored.size;
    this.aliasedSize += anchored.size;
    this.deepest = Math.max(this.deepest, depth + anchored.height);
    if (this.aliasedSize > ALIAS_BUDGET) this.fail(`aliases expand to more than ${ALIAS_BUDGET} values`, this.offset);
    if (this.deepest > MAX_DEPTH) this.fail(`aliases nest values more than ${MAX_DEPTH} deep`, this.offset);
    return anchored.value;
  }

  private yamlexTag(event: Event | undefined): string | undefined {
    const tag = this.isYamlex && event && 'tagStart' in event && this.source.slice(event.tagStart, event.tagEnd);
    return tag === '!aggregate' || tag === '!reset' ? tag : undefined;
  }

  private aggregated(value: Value): Value {
    const collection = asAggregate(value);
    const places = this.offsets?.get(value);
    if (places) this.offsets?.set(collection, places);
    return collection;
  }

  /** The type that a node's tag names, such as `str` for `!!str`. */
  private taggedType(event: ScalarEvent | SequenceEvent | MappingEvent): string | undefined {
    const { tagStart, tagEnd } = event;
    if (tagStart < 0 || this.yamlexTag(event)) return undefined;
    const tag = this.source.slice(tagStart, tagEnd);
    if (tag === '!') return undefined;
    const standard = /^!!(.+)$|^!<tag:yaml\.org,2002:(.+)>$/.exec(tag);
    return standard?.[1] ?? standard?.[2] ?? this.fail(`the tag ${tag} is not known`, tagStart);
  }

  private scalarText(event: ScalarEvent): string {
    const text = getScalarValue(this.source, event);
    const isBlock = event.style === SCALAR_STYLE.LITERAL_BLOCK || event.style === SCALAR_STYLE.FOLDED_BLOCK;
    if (!isBlock || event.chomping === CHOMPING_MODE.STRIP) return text;
    // YAML 1.2 supplies the line break that a file's last line lacks. Salt does not.
    return /[\r\n]/.test(this.source.charAt(event.valueEnd - 1)) ? text : text.replace(/\n$/, '');
  }

  private nextColon(): number {
    const colon = /(?<=(?:^|[-,[{])[ \t]*):/gm;
    colon.lastIndex = this.offset;
    return colon.exec(this.source)?.index ?? this.offset;
  }

  private scalar(event: ScalarEvent, isKey: boolean): Value {
    const text = this.scalarText(event);
    this.size += Math.floor(text.length / CHARACTERS_PER_VALUE);
    if (event.tagStart < 0 && event.style !== SCALAR_STYLE.PLAIN) return text;
    const isMissing = event.valueStart < 0 && event.tagStart < 0 && event.anchorStart < 0;
    if (isKey && isMissing) this.fail('a key is missing before this colon', this.nextColon());
    const type = this.taggedType(event) ?? scalarKind(text);
    if (type === 'value' && isKey) return text;
    if (type === 'value' || type === 'merge') this.fail(`${text} has a meaning in YAML: put it in quotes`, this.offset);
    const value = readScalar(type, text);
    return value === undefined ? this.fail(`${repr(text)} cannot be read as !!${type}`, this.offset) : value;
  }

  private revived({ style, tagStart, valueStart, valueEnd }: ScalarEvent, value: Value): Value {
    if (!this.reviver || tagStart >= 0 || valueStart < 0) return value;
    if (style === SCALAR_STYLE.LITERAL_BLOCK || style === SCALAR_STYLE.FOLDED_BLOCK) return value;
    const quote = style === SCALAR_STYLE.PLAIN ? 0 : 1;
    return this.reviver(value, this.source.slice(valueStart - quote, valueEnd + quote));
  }

  private sequence(event: SequenceEvent, depth: number): Value[] {
    const type = this.taggedType(event) ?? 'seq';
    if (type !== 'seq' && type !== 'omap' && type !== 'pairs') this.fail(`a list cannot be !!${type}`, event.tagStart);
    const list: Value[] = [];
    const places = this.placesIn(list);
    while (!this.closes()) {
      const offset = this.upcoming();
      places?.set(list.length, offset);
      const item = this.node(depth);
      if (type === 'seq') list.push(item);
      else if (isDict(item) && item.size === 1) list.push(tuple([...item.keys(), ...item.values()]));
      else this.fail(`each item of !!${type} must be a mapping with one key`, offset);
    }
    return list;
  }

  private takesMergeKey(): boolean {
    const event = this.events[this.next];
    if (event?.type !== EVENT_ID.SCALAR || event.valueEnd - event.valueStart !== 2) return false;
    const isMerge = event.tagStart < 0 ? event.style === SCALAR_STYLE.PLAIN : this.taggedType(event) === 'merge';
    if (!isMerge || !this.source.startsWith('<<', event.valueStart)) return false;
    this.next++;
    return true;
  }

  private mergedEntries(merged: Value, offset: number): Entry[] {
    return (isList(merged) ? merged.toReversed() : [merged]).flatMap((source) => {
      if (!isDict(source)) return this.fail('<< takes a mapping or a list of mappings', offset);
      const places = this.offsets?.get(source);
      return Array.from(source, ([key, value]) => ({ key, value, offset: places?.get(key) ?? offset }));
    });
  }

  private mapping(event: MappingEvent, depth: number): Value {
    const type = this.taggedType(event) ?? 'map';
    if (type !== 'map' && type !== 'set') this.fail(`a mapping cannot be !!${type}`, event.tagStart);
    const own: Entry[] = [];
    let inherited: Entry[] = [];
    while (!this.closes()) {
      const offset = this.upcoming();
      if (this.takesMergeKey()) {
        for (const entry of this.mergedEntries(this.node(depth), offset)) inherited.push(entry);
        continue;
      }
      const tag = this.yamlexTag(this.events[this.next]);
      const key = this.node(depth, true);
      if (isDict(key) || isList(key)) this.fail('a key cannot be a list or a mapping', offset);
      const value = this.node(depth);
      own.push({ key, value: tag === '!aggregate' ? this.aggregated(value) : value, offset, resets: tag === '!reset' });
    }
    if (inherited.length > 0 && !this.isYamlex) {
      const ownKeys = new Set(own.map(({ key }) => keyIdentity(key)));
      inherited = inherited.filter(({ key }) => !ownKeys.has(keyIdentity(key)));
    }
    const dict = this.dictOf(inherited.concat(own));
    return type === 'set' ? [...dict.keys()] : dict;
  }

  private dictOf(entries: readonly Entry[]): Dict {
    const dict: Dict = this.isOrdered ? new OrderedDict() : new Map();
    const places = this.placesIn(dict);
    const seen = new Map<unknown, number>();
    for (const { key, value, offset, resets } of entries) {
      const first = seen.get(keyIdentity(key));
      if (first !== undefined && !this.isYamlex) {
        const { line } = positionFinder(this.source)(first);
        this.fail(`conflicting ID ${repr(key)}: this key is already on line ${line}`, offset);
      }
      seen.set(keyIdentity(key), offset);
      places?.set(key, offset);
      dict.set(key, first === undefined || resets ? value : aggregate(dict.get(key) ?? null, value));
    }
    return dict;
  }

  private placesIn(collection: Value): Map<Value, number> | undefined {
    return this.offsets?.set(collection, new Map()).get(collection);
  }
}
