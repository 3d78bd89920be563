import { Limited } from '../../components/limited.tsx';
import { Empty } from '../../components/notices.tsx';
import { formatCount } from '../../model/words.ts';
import type { Preview } from '../../server/answers.ts';

const FIRST_MINIONS = 24;

export function TargetPreview({ preview: { minions, present, missing, undecided = [] } }: { preview: Preview }) {
  const isPresent = new Set(present);
  const absent = minions.filter((id) => !isPresent.has(id));
  const chips = (ids: readonly string[], tone: string, note = '') => ids.map((id) => ({ id, tone, note }));
  const all = [
    ...chips(missing, 'bad', 'no key'),
    ...chips(undecided, 'warn', 'undecided'),
    ...chips(absent, 'bad', 'absent'),
    ...chips(present, 'good'),
  ];
  if (all.length === 0) return <Empty title="No minion matches" />;
  return (
    <div class="padded stack">
      <p>
        <strong>{formatCount(present.length)} present.</strong>{' '}
        {absent.length > 0 && `${formatCount(absent.length)} absent, which will not get the job. `}
        {undecided.length > 0 && `${formatCount(undecided.length)} undecided, since grains or pillar are unknown. `}
        {missing.length > 0 && `${formatCount(missing.length)} without an accepted key: check the spelling.`}
      </p>
      <div class="row">
        <Limited items={all} first={FIRST_MINIONS}>
          {({ id, tone, note }) => (
            <span key={id} class={`chip status ${tone}`}>
              <span>
                {id} <small>{note}</small>
              </span>
            </span>
          )}
        </Limited>
      </div>
    </div>
  );
}
