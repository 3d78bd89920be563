import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface Props {
  title: string;
  onClose(): void;
  children(close: () => void): ComponentChildren;
}

export function Dialog({ title, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children(() => dialog.current?.close())}
    </dialog>
  );
}

interface ConfirmProps extends Omit<Props, 'children'> {
  /** The label of the button that goes ahead. */
  action: string;
  isDangerous: boolean;
  onConfirm(): void;
  children: ComponentChildren;
}

/** Cancel has the focus, so a stray Enter does no harm. */
export function ConfirmDialog({ action, isDangerous, onConfirm, children, ...dialog }: ConfirmProps) {
  const confirm = ({ detail: clicks, currentTarget }: MouseEvent, close: () => void) => {
    // The second half of a double click was meant for the button that opened the dialog, or has been answered.
    if (clicks > 1 || !(currentTarget as Element).closest('dialog[open]')) return;
    close();
    onConfirm();
  };
  return (
    <Dialog {...dialog}>
      {(close) => (
        <>
          {children}
          <div class="row ending">
            <button type="button" autofocus onClick={close}>
              Cancel
            </button>
            <button
              type="button"
              class={isDangerous ? 'primary danger' : 'primary'}
              onClick={(event) => confirm(event, close)}
            >
              {action}
            </button>
          </div>
        </>
      )}
    </Dialog>
  );
}
