// Makes the entries of the audit trail. Whatever an entry says of a call is masked and cut to size here, so that no
// caller can store a secret or an entry of any length. An entry is one row, whose body is msgpack after a byte that
// names its format.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import {
  type AuditNote,
  decode,
  encode,
  type FunctionCall,
  fingerprint,
  funAndArg,
  type KeyEntry,
  type StoredJob,
} from '@muster/protocol';
import { maskCommandLines } from '@muster/runtime';
import { callArguments, type Dict, dict, MusterError, type Plain, str, t, toValue, type Value } from '@muster/values';
import { maskOf, shownMetadata } from '../jobs/masking.ts';
import type { AuditRow } from '../store/store.ts';

export const AUDIT_KINDS = ['job', 'rollout', 'runner', 'wheel', 'call', 'key', 'login', 'logout', 'refusal'] as const;
export type AuditKind = (typeof AUDIT_KINDS)[number];

/** Who does something, and from where. */
export interface Actor {
  readonly user: string;
  readonly origin?: string | undefined;
}

/** The shares of `audit_max_mb`. Each pool is evicted by itself, so a flood of one sort pushes out no other. */
export const POOL_SHARES = { people: 1 / 2, automation: 1 / 4, calls: 1 / 8, keys: 1 / 16, refusals: 1 / 16 };
export type Pool = keyof typeof POOL_SHARES;

const FORMAT = { plain: 1, deflated: 2 };
/** The ids of a large fleet shrink to a fifth. */
const DEFLATE_FROM_BYTES = 1024;
const MAX_NAME_LENGTH = 256;
const MAX_FIELD_BYTES = { refusal: 2048, other: 65_536 };
const AUTOMATIC_ORIGIN = /^(peer|reactor|schedule|master)\b/;

function poolOf(kind: AuditKind, origin: string): Pool {
  if (kind === 'refusal') return 'refusals';
  if (kind === 'call') return 'calls';
  if (kind === 'key') return 'keys';
  return AUTOMATIC_ORIGIN.test(origin) ? 'automation' : 'people';
}

/** A value that is too large becomes the start of its text. */
function cut(value: Value, maxBytes: number): Value {
  const { length } = encode(value);
  if (length <= maxBytes) return value;
  const text = typeof value === 'string' ? value : str(value);
  return `${Buffer.from(text.slice(0, maxBytes)).toString('utf8', 0, maxBytes)}... VALUE_TRIMMED from ${length} bytes`;
}

type Fields = Record<string, Plain | undefined> & { readonly minions?: readonly string[] | undefined };

export function auditRow(kind: AuditKind, { user, origin = 'local' }: Actor, { minions, ...fields }: Fields): AuditRow {
  const maxBytes = kind === 'refusal' ? MAX_FIELD_BYTES.refusal : MAX_FIELD_BYTES.other;
  const body = dict({ origin: origin.slice(0, MAX_NAME_LENGTH) });
  for (const [name, value] of Object.entries(fields))
    if (value !== undefined) body.set(name, cut(toValue(value), maxBytes));
  // The machines on which something was done are never cut short.
  if (minions) body.set('minions', kind === 'refusal' ? cut([...minions], maxBytes) : [...minions]);
  const bytes = encode(body);
  const isLarge = bytes.length >= DEFLATE_FROM_BYTES;
  const entry = Buffer.concat([
    Buffer.of(isLarge ? FORMAT.deflated : FORMAT.plain),
    isLarge ? deflateRawSync(bytes, { level: 1 }) : bytes,
  ]);
  return { pool: poolOf(kind, origin), kind, actor: user.slice(0, MAX_NAME_LENGTH), entry };
}

export function bodyOf(entry: Uint8Array): Dict {
  const [format, bytes] = [entry[0], entry.subarray(1)];
  if (format !== FORMAT.plain && format !== FORMAT.deflated)
    throw new MusterError('STORE_UNUSABLE', `An audit entry has the format ${format}, from a later release of Muster`);
  return t.dict.read(decode(format === FORMAT.plain ? bytes : inflateRawSync(bytes)));
}

type Asked = Parameters<typeof maskOf>[0] & Partial<Pick<StoredJob, 'tgt' | 'tgt_type'>>;

/** A function that takes text gets `1.10` as it was typed, although the argument is a number. */
function differsFromWords({ arg, words }: FunctionCall): boolean {
  const { args, kwargs, typed } = callArguments(arg, words);
  const differs = (word: string, value: Value = null): boolean => word !== str(value);
  return (
    typed !== undefined &&
    (typed.args.some((word, index) => differs(word, args[index])) ||
      [...typed.kwargs].some(([name, word]) => differs(word, kwargs.get(name))))
  );
}

function callFields(asked: Asked): Fields {
  const mask = maskOf(asked);
  const { tgt, tgt_type, multi } = asked;
  const called = mask.calls.length > 0 ? funAndArg({ calls: mask.calls, multi }) : undefined;
  const words = mask.calls.some(differsFromWords) ? mask.calls.flatMap((call) => call.words ?? []) : undefined;
  return {
    fun: called?.fun,
    // The trail is kept far longer than a job, so it masks more.
    arg: called && maskCommandLines(called.arg),
    words: words && maskCommandLines(words),
    tgt: tgt === undefined ? undefined : mask.value(tgt),
    tgt_type,
  };
}

/** `minions` are all that the target selected, also those that were absent. */
export function jobRow(
  kind: 'job' | 'call',
  job: StoredJob,
  origin: string | undefined,
  minions: readonly string[],
): AuditRow {
  const { jid, plan, applies_plan, secrets } = job;
  const gate = job.rollout?.gate && callFields({ calls: [job.rollout.gate], multi: false, secrets });
  const rollout = job.rollout && { ...job.rollout, gate };
  const fields = { jid, ...callFields(job), metadata: shownMetadata(job), rollout, plan, applies_plan, minions };
  return auditRow(kind, { user: job.user, origin }, fields);
}

/** `fun` is the function's name without its kind. */
export function ownJobRow(kind: 'runner' | 'wheel', job: StoredJob, origin: string | undefined, fun: string): AuditRow {
  const { arg, words } = callFields(job);
  return auditRow(kind, { user: job.user, origin }, { jid: job.jid, fun, arg, words });
}

export function noteRow({
  kind,
  user,
  origin,
  action,
  eauth,
  reason,
  calls = [],
  minions,
  ...rest
}: AuditNote): AuditRow {
  const asked = { ...rest, calls, multi: calls.length > 1 };
  const shownReason = reason === undefined ? undefined : maskOf(asked).value(reason);
  return auditRow(kind, { user, origin }, { action, eauth, ...callFields(asked), reason: shownReason, minions });
}

export function keyRow(action: string, { id, pem }: KeyEntry, by: Actor): AuditRow {
  return auditRow('key', by, { action, fingerprint: fingerprint(pem, 'sha256'), minions: [id] });
}
