import type { HTMLAttributes } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface Props extends HTMLAttributes<HTMLDivElement> {
  /** Scrolls the box to what matters. It is called again when `shows` or the box's size changes. */
  position?(box: HTMLElement): void;
  shows?: string;
}

/** A box of text that scrolls by itself. It takes the focus, so that the keyboard can scroll it too. */
export function Scroller({ position, shows, ...props }: Props) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box || !position) return undefined;
    position(box);
    const observer = new ResizeObserver(() => position(box));
    observer.observe(box);
    return () => observer.disconnect();
  }, [shows]);
  // biome-ignore lint/a11y/noNoninteractiveTabindex: nothing inside it can take the focus
  return <div ref={ref} tabIndex={0} {...props} />;
}
