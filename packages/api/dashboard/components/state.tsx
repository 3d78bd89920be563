import type { ComponentChildren } from 'preact';
import { Fold } from './fold.tsx';
import { Badge, type Mark } from './marks.tsx';

/** States can share an id, and differ only in their names. So only a name as long as a script is shortened. */
const MAX_WHOLE_NAME = 200;

interface Props {
  state: { id: string; fun: string; name: string };
  mark: Mark;
  /** Shown before the mark. */
  note?: ComponentChildren;
  isOpen: boolean;
  children(): ComponentChildren;
}

/** One state of a run or of a drift record. */
export function State({ state: { id, fun, name }, mark, note, isOpen, children }: Props) {
  const summary = (
    <>
      <strong>{id}</strong>
      <code class={name.length > MAX_WHOLE_NAME ? 'muted brief' : 'muted'}>
        {fun} {name !== id && name}
      </code>
      <span class="ending">
        <small>{note}</small> <Badge of={mark} />
      </span>
    </>
  );
  return (
    <Fold class={`state ${mark.tone}`} summary={summary} isOpen={isOpen}>
      {children}
    </Fold>
  );
}
