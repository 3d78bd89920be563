import { encode } from '@muster/protocol';
import { type Dict, MusterError, t } from '@muster/values';
import { auditFilters, entriesFor } from '../audit/listing.ts';
import type { Store } from '../store/store.ts';
import { type Runner, runnerDefiner } from './context.ts';

export interface AuditParts {
  readonly store: Pick<Store, 'audit' | 'write'>;
}

const MAX_ANSWER_BYTES = 8 * 1024 * 1024;

const count = t.int.refined('a number that is not negative', (value) => (value >= 0 ? value : undefined));

export const auditRunners: Runner<AuditParts>[] = [
  runnerDefiner<AuditParts>()({
    name: 'audit.list',
    summary: 'List who did what, oldest first. With --out=jsonl and limit=0, salt-run exports all that match.',
    example: "user=ada function='cmd.*' start_time=2026-03-01",
    // Not everyone who sees this call's events may read the trail.
    hasSecretReturn: true,
    options: {
      ...auditFilters,
      after: count
        .optional()
        .about(
          'Give the first entries after this id, and not the latest. The list may be short: only an empty one is the end.',
        ),
      limit: count.default(100).about('How many; 0 for all.'),
    },
    async run({ after, limit, ...filters }, { store }) {
      const found: Dict[] = [];
      let bytes = 0;
      for await (const entry of entriesFor(store, filters, { after })) {
        bytes += encode(entry).length;
        if (found.push(entry) === limit) break;
        if (bytes < MAX_ANSWER_BYTES) continue;
        if (after !== undefined) break;
        throw new MusterError(
          'LIMIT_EXCEEDED',
          'So many entries match that they need after=, or limit=0 with --out=jsonl',
        );
      }
      return after === undefined ? found.reverse() : found;
    },
  }),
];
