import { Fragment } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { TextField } from '../components/fields.tsx';
import { Fold } from '../components/fold.tsx';
import { Heading } from '../components/heading.tsx';
import { Empty } from '../components/notices.tsx';
import { Value } from '../components/value.tsx';
import { useDebounced } from '../hooks/debounced.ts';
import { useQueryInAddress } from '../hooks/place.ts';
import { useServer } from '../hooks/server.ts';
import { type Logged, matches, withArrivals } from '../model/event-log.ts';
import { timeOfEvent } from '../model/time.ts';
import { countOf } from '../model/words.ts';

const FIRST_EVENTS = 100;
const PREVIEW_LENGTH = 200;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

export function EventsPage({ query }: { query: URLSearchParams }) {
  const { stream } = useServer();
  const [text, setText] = useState(query.get('tag') ?? '');
  const [log, setLog] = useState<readonly Logged[]>([]);
  const [frozen, setFrozen] = useState<readonly Logged[]>();
  /** They stay, however many newer ones arrive. */
  const [opened, setOpened] = useState<readonly Logged[]>([]);
  const [showsAll, setShowsAll] = useState(false);
  const filter = useDebounced(text.trim());
  useQueryInAddress('#/events', { tag: filter });
  useLayoutEffect(
    () =>
      stream.listen({
        inBackground: true,
        onEvents: (batch) => setLog((before) => withArrivals(before, batch, filter)),
      }),
    [stream, filter],
  );
  const matching = (events: readonly Logged[]) => events.filter((event) => matches(event, filter));
  const found = matching(frozen ?? log);
  const shown = [...new Set([...(showsAll ? found : found.slice(0, FIRST_EVENTS)), ...matching(opened)])];
  shown.sort((a, b) => b.number - a.number);
  const unseen = frozen && matching(log).filter(({ number }) => number > (frozen[0]?.number ?? 0)).length;
  const toggle = (event: Logged, isOpen: boolean) =>
    setOpened((before) => [...before.filter((each) => each !== event), ...(isOpen ? [event] : [])]);
  const clear = () => {
    setLog([]);
    setOpened([]);
    setFrozen(frozen && []);
  };
  return (
    <>
      <Heading title="Events" marks={frozen && <span class="badge warn">Paused, {unseen} new</span>} />
      <section class="card fill">
        <header>
          <div class="filters">
            <TextField label="Filter by tag" placeholder="Filter by tag: job/*/ret" value={text} onChange={setText} />
          </div>
          <div class="row">
            <small>{countOf(found.length, 'event')}</small>
            <button type="button" onClick={() => setFrozen(frozen ? undefined : log)}>
              {frozen ? 'Resume' : 'Pause'}
            </button>
            <button type="button" onClick={clear}>
              Clear
            </button>
          </div>
        </header>
        <div class="scroll">
          {shown.length === 0 && <Empty title="Waiting for events">They show here as they happen, newest first.</Empty>}
          {shown.map((event, index) => {
            const between = (shown[index - 1]?.number ?? 0) - event.number - 1;
            return (
              <Fragment key={event.number}>
                {between > 0 && <p class="gap">{countOf(between, 'event')} not shown</p>}
                <EventRow event={event} isOpen={opened.includes(event)} onToggle={(isOpen) => toggle(event, isOpen)} />
              </Fragment>
            );
          })}
          {found.length > FIRST_EVENTS && (
            <button type="button" class="more" onClick={() => setShowsAll(!showsAll)}>
              Show {showsAll ? 'fewer' : 'all'}
            </button>
          )}
        </div>
      </section>
    </>
  );
}

function EventRow({ event, ...fold }: { event: Logged; isOpen: boolean; onToggle(isOpen: boolean): void }) {
  const summary = useMemo(() => {
    const { _stamp, ...data } = event.data;
    const at = Date.parse(timeOfEvent(event));
    return (
      <>
        <time>{Number.isNaN(at) ? '' : CLOCK.format(at)}</time>
        <code class="bold">{event.tag}</code>
        <code class="preview muted">{JSON.stringify(data).slice(0, PREVIEW_LENGTH)}</code>
      </>
    );
  }, [event]);
  return (
    <Fold class="entry" summary={summary} {...fold}>
      {() => <Value value={event.data} />}
    </Fold>
  );
}
