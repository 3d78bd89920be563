import type { KeptDraft } from '../hooks/draft.ts';
import { isRollout, ROLLOUT_FIELDS } from '../model/rollouts.ts';
import type { RolloutChoice } from '../server/answers.ts';
import { LabelledText } from './fields.tsx';
import { Fold } from './fold.tsx';

export function RolloutFields({ kept: { draft, latest, update } }: { kept: KeptDraft }) {
  const choice = draft.rollout ?? {};
  return (
    <Fold class="options" summary="Roll out in steps" isOpen={isRollout(choice)}>
      {() => (
        <>
          <small>
            The canary goes first, and then a batch at a time. Each minion must pass the gate, or the rollout halts.
            Sizes are counts or percentages, and the timeout is in seconds.
          </small>
          <div class="fields">
            {Object.entries(ROLLOUT_FIELDS).map(([name, { label, placeholder }]) => (
              <LabelledText
                key={name}
                id={name}
                label={label}
                placeholder={placeholder}
                value={choice[name as keyof RolloutChoice] ?? ''}
                onChange={(text) => update({ rollout: { ...latest().rollout, [name]: text } })}
              />
            ))}
          </div>
        </>
      )}
    </Fold>
  );
}
