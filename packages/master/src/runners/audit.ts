import { encode } from '@muster/protocol';
import { type Dict, MusterError, t } from '@muster/values';
import { AUDIT_KINDS } from '../audit/entries.ts';
import { searchAudit } from '../audit/search.ts';
import type { Store } from '../store/store.ts';
import { globs, type Runner, runnerDefiner } from './context.ts';
import { instant } from './job-descriptions.ts';

export interface AuditParts {
  readonly store: Pick<Store, 'audit' | 'write'>;
}

const MAX_ANSWER_BYTES = 8 * 1024 * 1024;

const count = t.int.refined('a number that is not negative', (value) => (value >= 0 ? value : undefined));
const kinds = globs.refined(`some of ${AUDIT_KINDS.join(', ')}`, (names) =>
  names.every((name) => AUDIT_KINDS.some((kind) => kind === name)) ? names : undefined,
);

export const auditRunners: Runner<AuditParts>[] = [
  runnerDefiner<AuditParts>()({
    name: 'audit.list',
    summary: 'List who did what, oldest first. With --out=jsonl and limit=0, salt-run exports all that match.',
    example: "user=ada function='cmd.*' start_time=2026-03-01",
    // Not everyone who sees this call's events may read the trail.
    hasSecretReturn: true,
    options: {
      user: globs.optional().about('Only entries of these users.'),
      function: globs.optional().about('Only calls of these functions.'),
      minion: globs.optional().about('Only entries that concern these minions.'),
      kind: kinds.optional().about('Only entries of these kinds.'),
      action: globs.optional().about('Only these changes of keys, or refusals of these things.'),
      origin: globs.optional().about('Only entries from these places.'),
      jid: globs.optional().about('Only these jobs.'),
      start_time: instant.optional().about('Only entries from this time on.'),
      end_time: instant.optional().about('Only entries up to this time.'),
      after: count
        .optional()
        .about(
          'Give the first entries after this id, and not the latest. The list may be short: only an empty one is the end.',
        ),
      limit: count.default(100).about('How many; 0 for all.'),
    },
    async run({ user, kind, action, origin, jid, after, limit, ...args }, { store }) {
      // Refusals and logins are stored without anybody waiting. A full disk must not keep the trail from being read.
      await store.write([]).catch(() => {});
      const fields = { fun: args.function, minions: args.minion, action, origin, jid };
      const query = { user, kind, fields, after, from: args.start_time, to: args.end_time };
      const found: Dict[] = [];
      let bytes = 0;
      for await (const entry of searchAudit(store.audit, query)) {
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
