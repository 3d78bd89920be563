import type { HTMLAttributes, Ref } from 'preact';

/** A box of text that scrolls by itself. It takes the focus, so that the keyboard can scroll it too. */
export function Scroller({ boxRef, ...props }: HTMLAttributes<HTMLDivElement> & { boxRef?: Ref<HTMLDivElement> }) {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: nothing inside it can take the focus
  return <div ref={boxRef} tabIndex={0} {...props} />;
}
