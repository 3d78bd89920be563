import { minionLink } from '../hooks/place.ts';
import { usePresenceHistory } from '../hooks/presence.ts';
import { describeReason } from '../model/presence.ts';
import { Ago } from './ago.tsx';
import { Card } from './card.tsx';
import { Empty, Loaded } from './notices.tsx';

/** Of one minion, or of all. */
export function Timeline({ minion }: { minion?: string }) {
  return (
    <Card title="Arrivals and losses">
      <Loaded from={usePresenceHistory(minion)}>
        {(changes) =>
          changes.length === 0 ? (
            <Empty title="Nothing has happened yet" />
          ) : (
            <ol class="timeline">
              {changes.map(({ id, change, reason, time }) => (
                <li key={`${id} ${change} ${time}`} class={change === 'new' ? 'good' : 'bad'}>
                  <span class="clip">
                    {minion ? id : <a href={minionLink(id)}>{id}</a>} {change === 'new' ? 'arrived' : 'was lost'}
                  </span>
                  <Ago time={time} />
                  {change === 'lost' && <small>{describeReason(reason)}</small>}
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
    </Card>
  );
}
