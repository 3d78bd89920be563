import { formatCount } from '../model/words.ts';
import type { Preview } from '../server/answers.ts';
import { Limited } from './limited.tsx';
import { Empty } from './notices.tsx';

const FIRST_MINIONS = 40;

export function TargetPreview({ preview: { minions, present, missing, undecided = [] } }: { preview: Preview }) {
  const isPresent = new Set(present);
  const absent = minions.filter((id) => !isPresent.has(id));
  const chips = (ids: readonly string[], tone: string, title: string) => ids.map((id) => ({ id, tone, title }));
  const all = [
    ...chips(missing, 'bad', 'No accepted key'),
    ...chips(undecided, 'warn', 'Undecided'),
    ...chips(present, 'good', 'Present'),
    ...chips(absent, 'bad', 'Absent'),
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
          {({ id, tone, title }) => (
            <span key={id} class={`chip status ${tone}`} title={title}>
              {id}
            </span>
          )}
        </Limited>
      </div>
    </div>
  );
}
