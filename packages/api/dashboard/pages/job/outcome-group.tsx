import { useMemo, useRef } from 'preact/hooks';
import { Limited } from '../../components/limited.tsx';
import { MinionChips } from '../../components/minion-chips.tsx';
import { Scroller } from '../../components/scroller.tsx';
import { Output } from '../../components/text.tsx';
import { Value } from '../../components/value.tsx';
import { MAX_FOLLOWED } from '../../hooks/live-output.ts';
import { ranOnMaster } from '../../model/commands.ts';
import { type Group, OUTCOMES } from '../../model/outcomes.ts';
import { countOf } from '../../model/words.ts';
import type { Job } from '../../server/answers.ts';
import { withQuery } from '../../server/api.ts';

interface Props {
  job: Job;
  group: Group;
  /** What each minion has written so far. */
  live: ReadonlyMap<string, string>;
}

const keyLink = (id: string): string => withQuery('#/keys', { find: id });

export function OutcomeGroup({ job, group: { outcome, result, ids }, live }: Props) {
  const { label, tone, explanation } = OUTCOMES[outcome];
  const isMaster = ranOnMaster(job);
  const title = `${isMaster ? 'The master' : countOf(ids.length, 'minion')} ${label}`;
  // A minion that was stopped or lost has no return to take the place of its output.
  const heard = ['running', 'interrupted', 'lost'].includes(outcome) ? ids.filter((id) => live.has(id)) : [];
  const value = useMemo(() => result && <Value value={result.return} />, [result]);
  return (
    <section class="card" aria-label={`${title}, from ${ids[0]}`}>
      <header>
        <div class="row">
          <h2 class={`status ${tone}`}>{title}</h2>
          {!isMaster && <MinionChips ids={ids} linkOf={outcome === 'no_key' ? keyLink : undefined} />}
        </div>
        {result && result.retcode !== 0 && <small>return code {result.retcode}</small>}
      </header>
      <div class="padded stack">
        {value ?? (heard.length === 0 && <p class="muted">{explanation}</p>)}
        <Limited items={heard} first={MAX_FOLLOWED}>
          {(id) => <LiveOutput key={id} id={id} text={live.get(id) ?? ''} />}
        </Limited>
        {outcome === 'running' && heard.length > 0 && ids.length > MAX_FOLLOWED && (
          <small>To follow another minion, type its id in the filter above.</small>
        )}
      </div>
    </section>
  );
}

/** It keeps to its end, unless the user has scrolled up. */
function LiveOutput({ id, text }: { id: string; text: string }) {
  const isAtEnd = useRef(true);
  const keepToEnd = (box: HTMLElement) => isAtEnd.current && box.scrollTo({ top: box.scrollHeight });
  const notePlace = ({ currentTarget }: Event) => {
    const { scrollTop, clientHeight, scrollHeight } = currentTarget as Element;
    isAtEnd.current = scrollTop + clientHeight > scrollHeight - 4;
  };
  return (
    <div class="stack tight">
      <strong>{id}</strong>
      <Scroller
        shows={text}
        position={keepToEnd}
        class="live"
        role="log"
        aria-label={`Output of ${id}`}
        onScroll={notePlace}
      >
        <Output text={text} first={text.length} />
      </Scroller>
    </div>
  );
}
