import { Limited } from '../../components/limited.tsx';
import { Empty } from '../../components/notices.tsx';
import { formatCount } from '../../model/words.ts';
import type { Preview } from '../../server/answers.ts';

const FIRST_MINIONS = 16;

export function TargetPreview({ preview: { minions, present, missing, undecided = [] } }: { preview: Preview }) {
  const isPresent = new Set(present);
  const absent = minions.filter((id) => !isPresent.has(id));
  if (minions.length + missing.length + undecided.length === 0) return <Empty title="No minion matches" />;
  return (
    <div class="padded stack">
      <p>
        <strong>{formatCount(present.length)} present.</strong>{' '}
        {absent.length > 0 && `${formatCount(absent.length)} absent, which will not get the job. `}
        {undecided.length > 0 && `${formatCount(undecided.length)} undecided, since grains or pillar are unknown. `}
        {missing.length > 0 && `${formatCount(missing.length)} without an accepted key: check the spelling.`}
      </p>
      <Chips ids={missing} tone="bad" note="no key" />
      <Chips ids={undecided} tone="warn" note="undecided" />
      <Chips ids={present} tone="good" />
      <Chips ids={absent} tone="bad" note="absent" />
    </div>
  );
}

function Chips({ ids, tone, note }: { ids: readonly string[]; tone: string; note?: string }) {
  if (ids.length === 0) return null;
  return (
    <div class="row">
      <Limited items={ids} first={FIRST_MINIONS}>
        {(id) => (
          <span key={id} class={`chip status ${tone}`}>
            <span>
              {id} <small>{note}</small>
            </span>
          </span>
        )}
      </Limited>
    </div>
  );
}
