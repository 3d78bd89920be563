import { minionLink } from '../hooks/place.ts';
import { Limited } from './limited.tsx';

const FIRST_IDS = 8;

export function MinionChips({ ids, linkOf = minionLink }: { ids: readonly string[]; linkOf?(id: string): string }) {
  return (
    <Limited items={ids} first={FIRST_IDS}>
      {(id) => (
        <a key={id} class="chip" href={linkOf(id)}>
          {id}
        </a>
      )}
    </Limited>
  );
}
