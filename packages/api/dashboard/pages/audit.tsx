import { Select, TextField } from '../components/fields.tsx';
import { Fold } from '../components/fold.tsx';
import { Heading } from '../components/heading.tsx';
import { Badge } from '../components/marks.tsx';
import { Empty, Loaded } from '../components/notices.tsx';
import { Pager } from '../components/pager.tsx';
import { Value } from '../components/value.tsx';
import { usePagedFilters } from '../hooks/filters.ts';
import { jobLink } from '../hooks/place.ts';
import { useResource } from '../hooks/resource.ts';
import { useServer } from '../hooks/server.ts';
import { describeExactly, describeMinute } from '../model/time.ts';
import { countOf } from '../model/words.ts';
import type { AuditEntry, AuditList } from '../server/answers.ts';
import { firstFilledPage } from '../server/search.ts';

const KINDS = {
  '': 'Any kind',
  job: 'Jobs',
  rollout: 'Steering of rollouts',
  'runner,wheel': 'Calls on the master',
  call: 'salt-call',
  key: 'Keys',
  'login,logout': 'Logins',
  refusal: 'Refusals',
};
const TONES: Partial<Record<string, string>> = { refusal: 'bad', key: 'warn', rollout: 'warn', job: 'busy' };

/** A day in the browser's time zone, as the times on the page are. Anything else is left for the server to judge. */
function instantOf(day: string, clock: string): string {
  const at = new Date(`${day}T${clock}`);
  return Number.isNaN(at.getTime()) ? day : at.toISOString();
}

export function AuditPage({ query }: { query: URLSearchParams }) {
  const { api, session } = useServer();
  const names = ['user', 'function', 'minion', 'kind', 'from', 'to'] as const;
  const { filters, paging, field } = usePagedFilters('#/audit', query, names);
  const { from, to, ...globs } = filters;
  const search = { ...globs, start_time: instantOf(from, '00:00'), end_time: instantOf(to, '23:59:59.999') };
  const list = useResource<AuditList>(
    JSON.stringify([search, paging.before]),
    async (signal) =>
      // Asking would put a refusal into the trail.
      session.may_read_audit
        ? firstFilledPage(
            paging.before,
            (before) => api.get<AuditList>('muster/audit', { ...search, before }, signal),
            ({ entries }) => entries,
          )
        : { entries: [] },
    ({ tag }) => /^salt\/(key$|(job|run|wheel|batch)\/\d+\/(?!ret|prog))/.test(tag),
  );
  if (!session.may_read_audit)
    return <Empty title="You may not read the audit trail">That takes the runner audit.list.</Empty>;
  const day = (label: string, name: 'from' | 'to') => (
    <label class="day">
      {label}
      <input
        type="date"
        value={field(name).value}
        onChange={(event) => field(name).onChange(event.currentTarget.value)}
      />
    </label>
  );
  return (
    <>
      <Heading title="Audit trail">
        <Pager paging={paging} of={list} />
      </Heading>
      <section class="card fill">
        <header>
          <div class="filters">
            <TextField label="Function" placeholder="Function: cmd.*" {...field('function')} />
            <TextField label="User" {...field('user')} />
            <TextField label="Minion" placeholder="Minion: web*" {...field('minion')} />
            <Select label="Kind" options={KINDS} {...field('kind')} />
            {day('From', 'from')}
            {day('To', 'to')}
          </div>
        </header>
        <Loaded from={list}>
          {({ entries, next }) => (
            <div key={paging.before} class="scroll">
              {entries.length === 0 && (
                <Empty title="No entry matches">{next && 'There are older entries to search.'}</Empty>
              )}
              {entries.map((entry) => (
                <Entry key={entry.id} entry={entry} />
              ))}
            </div>
          )}
        </Loaded>
      </section>
    </>
  );
}

function Entry({ entry }: { entry: AuditEntry }) {
  const {
    time,
    kind,
    user,
    origin,
    jid,
    action,
    fun = [],
    args,
    reason,
    minions = [],
    minion_count: count = 0,
  } = entry;
  const summary = (
    <>
      <time dateTime={time} title={describeExactly(time)}>
        {describeMinute(time)}
      </time>
      <Badge of={{ label: kind, tone: TONES[kind] ?? 'idle' }} />
      <strong>{user}</strong>
      <code class="brief">{[action, [fun].flat().join(', '), args].filter(Boolean).join(' ')}</code>
      {count > 0 && <span>{count === 1 ? minions[0] : countOf(count, 'minion')}</span>}
      {reason && <small class="brief">{reason}</small>}
      <small class="ending">{origin}</small>
    </>
  );
  return (
    <Fold class="entry" summary={summary}>
      {() => (
        <>
          {jid && (
            <div>
              <a class="button small" href={jobLink(jid)}>
                Open the job
              </a>
            </div>
          )}
          <Value value={entry} />
        </>
      )}
    </Fold>
  );
}
