import { minionLink } from '../hooks/place.ts';
import { describeReason } from '../model/presence.ts';
import type { PresenceChange } from '../server/answers.ts';
import { Ago } from './ago.tsx';
import { Limited } from './limited.tsx';
import { Empty } from './notices.tsx';

interface Props {
  /** Newest first. */
  changes: readonly PresenceChange[];
  first: number;
  /** Otherwise they are all of the page's minion. */
  namesMinions: boolean;
}

export function Timeline({ changes, first, namesMinions }: Props) {
  if (changes.length === 0) return <Empty title="Nothing has happened yet" />;
  return (
    <ol class="timeline">
      <Limited items={changes} first={first} holder="li">
        {({ id, change, reason, time }) => (
          <li key={`${id} ${change} ${time}`} class={change === 'new' ? 'good' : 'bad'}>
            <span>
              {namesMinions ? <a href={minionLink(id)}>{id}</a> : 'It'} {change === 'new' ? 'arrived' : 'was lost'}
            </span>
            <small>
              <Ago time={time} />
              {change === 'lost' && ` · ${describeReason(reason)}`}
            </small>
          </li>
        )}
      </Limited>
    </ol>
  );
}
