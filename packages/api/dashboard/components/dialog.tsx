import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface Props {
  title: string;
  /** The label of the button that goes ahead. */
  action: string;
  isDangerous: boolean;
  onConfirm(): void;
  onClose(): void;
  children: ComponentChildren;
}

/** Cancel comes first, so it has the focus and a stray Enter does no harm. */
export function ConfirmDialog({ title, action, isDangerous, onConfirm, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const confirm = ({ detail: clicks }: MouseEvent) => {
    // The second half of a double click was meant for the button that opened the dialog, or has been answered.
    if (clicks > 1 || !dialog.current?.open) return;
    dialog.current.close();
    onConfirm();
  };
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
      <div class="row">
        <button type="button" onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        <button type="button" class={isDangerous ? 'primary danger' : 'primary'} onClick={confirm}>
          {action}
        </button>
      </div>
    </dialog>
  );
}
