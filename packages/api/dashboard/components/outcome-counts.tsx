import { OUTCOME_ORDER, OUTCOMES } from '../model/outcomes.ts';
import { formatCount } from '../model/words.ts';
import type { Counts } from '../server/answers.ts';

const partsOf = (counts: Counts) =>
  OUTCOME_ORDER.map((outcome) => ({ ...OUTCOMES[outcome], count: counts[outcome] ?? 0 })).filter(({ count }) => count);

export function OutcomeBadges({ counts }: { counts: Counts }) {
  return (
    <span class="badges">
      {partsOf(counts).map(({ label, tone, count }) => (
        <span key={label} class={`badge ${tone}`}>{`${formatCount(count)} ${label}`}</span>
      ))}
    </span>
  );
}

export function OutcomeBar({ counts }: { counts: Counts }) {
  return (
    <div class="bar" aria-hidden="true">
      {partsOf(counts).map(({ label, tone, count }) => (
        <span key={label} class={tone} style={{ flexGrow: count }} />
      ))}
    </div>
  );
}
