import { Card } from '../../components/card.tsx';
import { Loaded } from '../../components/notices.tsx';
import { Timeline } from '../../components/timeline.tsx';
import { useNow } from '../../hooks/now.ts';
import { usePresenceHistory } from '../../hooks/presence.ts';
import { describeMinute, describeSpan } from '../../model/time.ts';
import { countOf } from '../../model/words.ts';
import type { PresenceChange } from '../../server/answers.ts';

const FIRST_CHANGES = 3;

export function Presence({ id }: { id: string }) {
  return (
    <Card title="Presence">
      <Loaded from={usePresenceHistory(id)}>
        {(changes) => (
          <>
            <Strip changes={changes} />
            <Timeline changes={changes} first={FIRST_CHANGES} namesMinions={false} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** From the oldest of the changes, which are newest first, until now. Even the shortest absence has a width. */
function Strip({ changes }: { changes: readonly PresenceChange[] }) {
  const now = useNow();
  const periods = changes
    .map(({ change, time }, index) => {
      const end = changes[index - 1]?.time;
      return { time, isPresent: change === 'new', ms: Math.max(1, (end ? Date.parse(end) : now) - Date.parse(time)) };
    })
    .reverse();
  const [oldest] = periods;
  if (!oldest) return null;
  const absences = periods.filter(({ isPresent }) => !isPresent);
  const awayMs = absences.reduce((sum, { ms }) => sum + ms, 0);
  const summary =
    absences.length > 0 ? `${countOf(absences.length, 'absence')}, ${describeSpan(awayMs)} in all` : 'No absence';
  return (
    <div class="padded stack tight divided">
      <div class="bar strip" role="img" aria-label={`${summary} since ${describeMinute(oldest.time)}`}>
        {periods.map(({ time, isPresent, ms }) => (
          <span
            key={time}
            class={isPresent ? 'good' : 'bad'}
            style={{ flexGrow: ms }}
            title={`${isPresent ? 'Present' : 'Lost'} for ${describeSpan(ms)} from ${describeMinute(time)}`}
          />
        ))}
      </div>
      <div class="row apart">
        <small>{describeMinute(oldest.time)}</small>
        <small>{summary}</small>
        <small>now</small>
      </div>
    </div>
  );
}
