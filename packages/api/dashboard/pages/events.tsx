import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { TextField } from '../components/fields.tsx';
import { Limited } from '../components/limited.tsx';
import { Empty } from '../components/notices.tsx';
import { Value } from '../components/value.tsx';
import { useDebounced } from '../hooks/debounced.ts';
import { useQueryInAddress } from '../hooks/place.ts';
import { useServer } from '../hooks/server.ts';
import { timeOfEvent } from '../model/time.ts';
import { countOf } from '../model/words.ts';
import type { BusEvent } from '../server/answers.ts';

const EVENTS_KEPT = 500;
const FIRST_EVENTS = 100;
const PREVIEW_LENGTH = 200;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

/** The parts between stars must come in order, anywhere in the tag. */
function matches(tag: string, filter: string): boolean {
  let from = 0;
  return filter.split('*').every((part) => {
    const at = tag.indexOf(part, from);
    from = at + part.length;
    return at >= 0;
  });
}

export function EventsPage({ query }: { query: URLSearchParams }) {
  const { stream } = useServer();
  const [text, setText] = useState(query.get('tag') ?? '');
  const [events, setEvents] = useState<readonly BusEvent[]>([]);
  const [frozen, setFrozen] = useState<readonly BusEvent[]>();
  const filter = useDebounced(text.trim());
  useQueryInAddress('#/events', { tag: filter });
  useLayoutEffect(
    () =>
      stream.listen({
        inBackground: true,
        onEvents(batch) {
          // Filtered on arrival, so that a flood of other events cannot push out the wanted ones.
          const wanted = batch.filter(({ tag }) => matches(tag, filter)).reverse();
          if (wanted.length > 0) setEvents((before) => [...wanted, ...before].slice(0, EVENTS_KEPT));
        },
      }),
    [stream, filter],
  );
  const shown = (frozen ?? events).filter(({ tag }) => matches(tag, filter));
  const clear = () => {
    setEvents([]);
    setFrozen(frozen && []);
  };
  return (
    <>
      <header class="heading">
        <h1>Events</h1>
        {frozen && (
          <span class="badge warn">Paused, {events.filter((event) => !frozen.includes(event)).length} new</span>
        )}
      </header>
      <section class="card fill">
        <header>
          <TextField label="Filter by tag" placeholder="Filter by tag: job/*/ret" value={text} onChange={setText} />
          <div class="row">
            <small>{countOf(shown.length, 'event')}</small>
            <button type="button" onClick={() => setFrozen(frozen ? undefined : events)}>
              {frozen ? 'Resume' : 'Pause'}
            </button>
            <button type="button" onClick={clear}>
              Clear
            </button>
          </div>
        </header>
        <div class="scroll">
          {shown.length === 0 && <Empty title="Waiting for events">They show here as they happen, newest first.</Empty>}
          <Limited items={shown} first={FIRST_EVENTS}>
            {(event) => <EventRow key={event.cursor} event={event} />}
          </Limited>
        </div>
      </section>
    </>
  );
}

function EventRow({ event }: { event: BusEvent }) {
  const [isOpen, setOpen] = useState(false);
  const summary = useMemo(() => {
    const { _stamp, ...data } = event.data;
    const at = Date.parse(timeOfEvent(event));
    return (
      <summary>
        <time>{Number.isNaN(at) ? '' : CLOCK.format(at)}</time>
        <code>{event.tag}</code>
        <code class="clip muted">{JSON.stringify(data).slice(0, PREVIEW_LENGTH)}</code>
      </summary>
    );
  }, [event]);
  return (
    <details class="event" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      {summary}
      {isOpen && <Value value={event.data} />}
    </details>
  );
}
