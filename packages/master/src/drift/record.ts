// A minion's drift record is one row in three parts, so that each question reads only what it needs. The head has the
// status. The marks have three numbers for each listed state, from which a report groups a fleet without reading any
// diff. The states have the names and the changes, each state encoded by itself. States that are as they should be are
// not stored.
import { createHash } from 'node:crypto';
import { DRIFT_KINDS, DRIFT_STATUSES, type DriftKind, type DriftStatus, decode, encode } from '@muster/protocol';
import { type Dict, dict, type Infer, isDict, isList, isTruthy, once, str, t, type Value, weigh } from '@muster/values';
import { changesOf, type Finding } from './findings.ts';
import { functionOf } from './inference.ts';

const VERSION = 1;
export const TRIMMED = 'VALUE_TRIMMED';
/** The sizes are as `weigh` gives them. */
const LIMITS = { states: 10_000, recordBytes: 1024 * 1024, changesBytes: 64 * 1024, depth: 50, textLength: 4096 };

/** Times are in milliseconds since 1970. */
const head = t.record({
  /** What the run found. */
  found: t.oneOf(DRIFT_STATUSES),
  /** The status of the latest event, which is `unknown` once the record has been found too old, and its time. */
  announced: t.oneOf(DRIFT_STATUSES),
  since: t.number,
  checked: t.number,
  /** When the run ended, by the minion's own clock. */
  ended: t.number.optional(),
  jid: t.string,
  dry: t.boolean,
  error: t.string.optional(),
  /** How many states of each of `DRIFT_KINDS` are stored. They are stored in that order. */
  counts: t.list(t.int),
  /** How many of the first states failed in the last real run. */
  unmended: t.int,
  omitted: t.int,
  /** Of the states, once they are decoded. */
  bytes: t.int,
});
export type Head = Infer<typeof head>;

export function encodeHead(fields: Head): Uint8Array {
  return encode({ version: VERSION, ...fields });
}

/** One of a later release counts as none. */
export function decodeHead(bytes: Uint8Array): Head | undefined {
  const fields = t.dict.read(decode(bytes));
  return fields.get('version') === VERSION ? head.read(fields) : undefined;
}

export function storedStates({ counts }: Head): number {
  return counts.reduce((sum, count) => sum + count, 0);
}

/** A `maxAgeMs` of 0 means no limit. */
export function statusAt(
  { found, checked }: Pick<Head, 'found' | 'checked'>,
  now: number,
  maxAgeMs: number,
): DriftStatus {
  return maxAgeMs > 0 && now - checked > maxAgeMs ? 'unknown' : found;
}

/** A record's age may have changed its status before the leader has announced that. */
export function sinceOf({ found, announced, since, checked }: Head, status: DriftStatus, maxAgeMs: number): number {
  if (status === announced) return since;
  return status === found ? checked : checked + maxAgeMs;
}

export function reasonOf({ found, error }: Head, status: DriftStatus): string | undefined {
  if (status !== found) return 'The last check is older than drift_max_age.';
  return found === 'unknown' ? 'States would run, and the minion cannot say whether they would run every time.' : error;
}

/** 52 bits of a hash, which a number holds exactly. */
export function digestOf(data: string | Uint8Array): number {
  return Number.parseInt(createHash('sha256').update(data).digest('hex').slice(0, 13), 16);
}

export interface Mark {
  /** The digests of the state's key, and of all that is stored about it. */
  readonly key: number;
  readonly variant: number;
  /** Since when it differs. It is 0 for a state that runs every time. */
  readonly since: number;
}

const MARK_BYTES = 24;

export function encodeMarks(marks: readonly Mark[]): Uint8Array {
  const bytes = Buffer.alloc(marks.length * MARK_BYTES);
  for (const [index, { key, variant, since }] of marks.entries())
    for (const [place, number] of [key, variant, since].entries())
      bytes.writeDoubleLE(number, index * MARK_BYTES + 8 * place);
  return bytes;
}

export function decodeMarks(bytes: Uint8Array): Mark[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const marks: Mark[] = [];
  for (let at = 0; at < bytes.length; at += MARK_BYTES)
    marks.push({
      key: view.getFloat64(at, true),
      variant: view.getFloat64(at + 8, true),
      since: view.getFloat64(at + 16, true),
    });
  return marks;
}

/** Visits the marks of the states that the record lists. */
export function forEachMark(
  { counts }: Head,
  bytes: Uint8Array,
  visit: (mark: Mark, kind: DriftKind, index: number) => void,
): void {
  const marks = decodeMarks(bytes);
  let index = 0;
  for (const [place, kind] of DRIFT_KINDS.entries())
    for (const end = index + (counts[place] ?? 0); index < end; index++) visit(marks[index] as Mark, kind, index);
}

export function cutText(text: string, length = LIMITS.textLength): string {
  return text.length <= length ? text : `${text.slice(0, length)}... ${TRIMMED} from ${text.length} characters`;
}

function isShallow(value: Value, depth: number): boolean {
  if (!isDict(value) && !isList(value)) return true;
  const members = isDict(value) ? [...value.keys(), ...value.values()] : value;
  return depth > 0 && members.every((member) => isShallow(member, depth - 1));
}

/** Changes that are too large keep the start of each text, such as a diff, if that is enough. */
function withinLimits(changes: Value): Value {
  if (!isShallow(changes, LIMITS.depth)) return TRIMMED;
  if (weigh(changes) <= LIMITS.changesBytes) return changes;
  if (!isDict(changes)) return TRIMMED;
  const cut = new Map(
    [...changes].map(([key, value]) => [
      key,
      typeof value === 'string' ? cutText(value, LIMITS.changesBytes / 2) : value,
    ]),
  );
  return weigh(cut) <= LIMITS.changesBytes ? cut : TRIMMED;
}

function fieldsOf({ kind, key, state }: Finding, hasRoom: boolean): Dict {
  const [, id = '', name = ''] = key.split('_|-');
  const text = (field: string, otherwise: string): string => cutText(str(state.get(field) ?? otherwise));
  const sls = state.get('__sls__') ? text('__sls__', '') : undefined;
  const names = {
    key: cutText(key),
    id: text('__id__', id),
    name: text('name', name),
    function: cutText(functionOf(key)),
    sls,
  };
  if (kind === 'always') return dict(names);
  const result = state.get('result') ?? null;
  return dict({
    ...names,
    result: result === null ? null : isTruthy(result),
    comment: hasRoom ? cutText([state.get('comment') ?? ''].flat().map(str).join('\n')) : TRIMMED,
    changes: hasRoom ? withinLimits(changesOf(state)) : TRIMMED,
  });
}

/** One listed state, ready to be stored. */
export interface Entry extends Omit<Mark, 'since'> {
  readonly kind: DriftKind;
  readonly encoded: Uint8Array;
  readonly bytes: number;
}

export function entryOf(kind: DriftKind, key: number, fields: Dict): Entry {
  const encoded = encode(fields);
  return { kind, key, variant: digestOf(encoded), encoded, bytes: weigh(fields) };
}

/** In the order of `DRIFT_KINDS`, and no more than a record holds. */
export function entriesOf(findings: readonly Finding[]): Entry[] {
  const kept = DRIFT_KINDS.flatMap((kind) => findings.filter((each) => each.kind === kind)).slice(0, LIMITS.states);
  let bytes = 0;
  return kept.map((finding) => {
    const entry = entryOf(finding.kind, digestOf(cutText(finding.key)), fieldsOf(finding, bytes < LIMITS.recordBytes));
    bytes += entry.bytes;
    return entry;
  });
}

export function sizesOf(entries: readonly Entry[]): Pick<Head, 'counts' | 'bytes'> {
  return {
    counts: DRIFT_KINDS.map((kind) => entries.filter((each) => each.kind === kind).length),
    bytes: entries.reduce((sum, { bytes }) => sum + bytes, 0),
  };
}

export function encodeStates(entries: readonly Entry[]): Uint8Array {
  return encode(entries.map(({ encoded }) => encoded));
}

export function decodeState(encoded: Uint8Array): Dict {
  return t.dict.read(decode(encoded));
}

/** Gives a function that decodes the state at an index. */
export function stateReader(states: Uint8Array): (index: number) => Dict {
  const encoded = once(() => t.list(t.bytes).read(decode(states)));
  return (index) => decodeState(t.bytes.read(encoded()[index]));
}

export function timeOf(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}
