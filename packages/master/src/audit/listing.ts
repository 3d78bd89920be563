// What the runner `audit.list` and the pages of the REST API have in common, and those pages.
import { encode } from '@muster/protocol';
import { type Dict, type InferRecord, t } from '@muster/values';
import { globs } from '../runners/context.ts';
import { instant } from '../runners/job-descriptions.ts';
import type { Store } from '../store/store.ts';
import { AUDIT_KINDS } from './entries.ts';
import { type AuditQuery, searchAudit } from './search.ts';

type Trail = Pick<Store, 'audit' | 'write'>;

const PAGE = { ms: 1000, bytes: 4 * 1024 * 1024, minionsPerEntry: 100 };

const kinds = globs.refined(`some of ${AUDIT_KINDS.join(', ')}`, (names) =>
  names.every((name) => AUDIT_KINDS.some((kind) => kind === name)) ? names : undefined,
);

export const auditFilters = {
  user: globs.optional().about('Only entries of these users.'),
  function: globs.optional().about('Only calls of these functions.'),
  minion: globs.optional().about('Only entries that concern these minions.'),
  kind: kinds.optional().about('Only entries of these kinds.'),
  action: globs.optional().about('Only these changes of keys, or refusals of these things.'),
  origin: globs.optional().about('Only entries from these places.'),
  jid: globs.optional().about('Only these jobs.'),
  start_time: instant.optional().about('Only entries from this time on.'),
  end_time: instant.optional().about('Only entries up to this time.'),
};

export async function* entriesFor(
  store: Trail,
  { user, kind, action, origin, jid, ...filters }: InferRecord<typeof auditFilters>,
  course: Pick<AuditQuery, 'after' | 'before' | 'goesOn'>,
): AsyncGenerator<Dict> {
  // Refusals and logins are stored without anybody waiting. A full disk must not keep the trail from being read.
  await store.write([]).catch(() => {});
  const fields = { fun: filters.function, minions: filters.minion, action, origin, jid };
  yield* searchAudit(store.audit, { user, kind, fields, from: filters.start_time, to: filters.end_time, ...course });
}

function withFewMinions(entry: Dict): Dict {
  if (!entry.has('minions')) return entry;
  const minions = [entry.get('minions') ?? []].flat();
  return entry.set('minions', minions.slice(0, PAGE.minionsPerEntry)).set('minion_count', minions.length);
}

/** Newest first. It is short if the search takes long, or if the entries are large. */
export async function auditPage(
  store: Trail,
  { filters, before, limit }: { filters: Dict; before?: number | undefined; limit: number },
): Promise<{ entries: Dict[]; next?: number | undefined }> {
  const end = performance.now() + PAGE.ms;
  const entries: Dict[] = [];
  let [bytes, next] = [0, undefined as number | undefined];
  const goesOn = (seq: number): boolean => {
    if (performance.now() > end) next = seq;
    return next === undefined;
  };
  for await (const entry of entriesFor(store, t.record(auditFilters).read(filters), { before, goesOn })) {
    if (entries.length >= limit || bytes > PAGE.bytes) return { entries, next: t.int.read(entries.at(-1)?.get('id')) };
    entries.push(withFewMinions(entry));
    bytes += encode(entry).length;
  }
  return { entries, next };
}
