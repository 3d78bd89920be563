import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { type Dict, dict, globMatcher, isList, str, type Value } from '@muster/values';
import type { AuditHead, AuditTable } from '../store/store.ts';
import { bodyOf } from './entries.ts';

/** Stored bytes that are read, and then decoded, in one turn of the event loop. */
const BYTES_PER_READ = 128 * 1024;

/** Every filter that is given must hold. A list of globs holds if one of them matches. */
export interface AuditQuery {
  readonly user?: readonly string[] | undefined;
  readonly kind?: readonly string[] | undefined;
  /** Globs by the name of a field in the entry's body. */
  readonly fields: Readonly<Record<string, readonly string[] | undefined>>;
  readonly from?: number | undefined;
  readonly to?: number | undefined;
  /** With it the search goes forwards from this entry, and otherwise backwards from the newest. */
  readonly after?: number | undefined;
  /** Where a search that goes backwards begins. */
  readonly before?: number | undefined;
  /** Is told each time that the search has come as far as an entry, and ends it with false. */
  goesOn?(seq: number): boolean;
}

function matcherOf(globs: readonly string[] | undefined): (value: Value | undefined) => boolean {
  if (!globs) return () => true;
  const matchers = globs.map((glob) => globMatcher(glob));
  const matches = (value: Value): boolean => matchers.some((each) => each(str(value)));
  return (value) => value !== undefined && (isList(value) ? value.some(matches) : matches(value));
}

function* runsOf(heads: readonly AuditHead[]): Generator<AuditHead[]> {
  let [run, bytes] = [[] as AuditHead[], 0];
  for (const head of heads) {
    run.push(head);
    bytes += head.bytes;
    if (bytes < BYTES_PER_READ) continue;
    yield run;
    [run, bytes] = [[], 0];
  }
  if (run.length > 0) yield run;
}

/** The entries that match, as `audit.list` shows them. */
export async function* searchAudit(table: AuditTable, query: AuditQuery): AsyncGenerator<Dict> {
  const { after, before, from = 0, to = Number.POSITIVE_INFINITY, goesOn = () => true } = query;
  const [isUser, isKind] = [matcherOf(query.user), matcherOf(query.kind)];
  const fields = Object.entries(query.fields).map(([name, globs]) => ({ name, holds: matcherOf(globs) }));
  for (let position = after ?? before ?? Number.MAX_SAFE_INTEGER; ; await yieldToLoop()) {
    const heads = await (after === undefined ? table.headsBefore(position) : table.headsAfter(position));
    const last = heads.at(-1);
    if (!last) return;
    position = last.seq;
    // The clock may have gone back, so an entry's time says nothing of those beyond it.
    for (const run of runsOf(
      heads.filter(({ at, actor, kind }) => at >= from && at <= to && isUser(actor) && isKind(kind)),
    )) {
      const entries = await table.entries(run.map(({ seq }) => seq));
      for (const { seq, at, kind, actor } of run) {
        const entry = entries.get(seq);
        const body = entry && bodyOf(entry);
        if (body && fields.every(({ name, holds }) => holds(body.get(name))))
          yield new Map([...dict({ id: seq, time: new Date(at).toISOString(), kind, user: actor }), ...body]);
      }
      if (!goesOn(run.at(-1)?.seq ?? position)) return;
      await yieldToLoop();
    }
    if (!goesOn(position)) return;
  }
}
