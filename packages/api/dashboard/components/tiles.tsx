import { formatCount } from '../model/words.ts';

interface Props<Name> {
  tiles: readonly { name: Name; label: string; tone: string; count: number | undefined }[];
  chosen: Name;
  onChoose(name: Name): void;
}

/** Counts that also filter the list below them. */
export function Tiles<Name extends string>({ tiles, chosen, onChoose }: Props<Name>) {
  return (
    <div class="tiles">
      {tiles.map(({ name, label, tone, count }) => (
        <button key={name} type="button" aria-pressed={name === chosen} onClick={() => onChoose(name)}>
          <span class={`status ${tone}`}>{label}</span>{' '}
          <strong>{count === undefined ? '–' : formatCount(count)}</strong>
        </button>
      ))}
    </div>
  );
}
