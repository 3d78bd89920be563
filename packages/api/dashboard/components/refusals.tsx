import { Limited } from './limited.tsx';

const FIRST_REASONS = 5;

/** The minions for which an action on many has failed, each with the cause. */
export function Refusals({ title, reasons }: { title: string; reasons: readonly (readonly [string, string])[] }) {
  if (reasons.length === 0) return null;
  return (
    <div class="notice bad stack tight" role="alert">
      <strong>{title}</strong>
      <Limited items={reasons} first={FIRST_REASONS}>
        {([id, reason]) => <p>{reason.includes(id) ? reason : `${id}: ${reason}`}</p>}
      </Limited>
    </div>
  );
}
