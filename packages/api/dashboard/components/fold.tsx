import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

interface Props {
  class: string;
  summary: ComponentChildren;
  /** How it begins. */
  isOpen?: boolean;
  onToggle?(isOpen: boolean): void;
  /** Called only while it is open, so that a closed one costs nothing. */
  children(): ComponentChildren;
}

export function Fold({ class: kind, summary, isOpen: beginsOpen = false, onToggle, children }: Props) {
  const [isOpen, setOpen] = useState(beginsOpen);
  const toggle = ({ currentTarget }: Event) => {
    const { open } = currentTarget as HTMLDetailsElement;
    setOpen(open);
    onToggle?.(open);
  };
  return (
    <details class={kind} open={isOpen} onToggle={toggle}>
      <summary>
        <span>{summary}</span>
      </summary>
      {isOpen && <div class="unfolded">{children()}</div>}
    </details>
  );
}
