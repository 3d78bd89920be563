import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import type { Action } from '../hooks/action.ts';
import type { Resource } from '../hooks/resource.ts';
import { Scroller } from './scroller.tsx';

/** A message that ends with a line of the user's text, and a caret under the fault. */
const WITH_CARET = /^(.*)\n([^\n]*\n *)\^$/s;

export function Loading() {
  return (
    <p class="empty loading" role="status">
      Loading…
    </p>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

/** It scrolls and does not wrap, which would part the caret from its word. */
function Excerpt({ text }: { text: string }) {
  const caret = useRef<HTMLElement>(null);
  const centreCaret = (box: HTMLElement) =>
    box.scrollTo({ left: (caret.current?.offsetLeft ?? 0) - box.clientWidth / 2 });
  return (
    <Scroller class="excerpt" shows={text} position={centreCaret}>
      <pre>
        {text}
        <strong ref={caret}>^</strong>
      </pre>
    </Scroller>
  );
}

export function Failure({ error, retry }: { error: Error | undefined; retry?(): void }) {
  if (!error) return null;
  const [, message = error.message, excerpt] = WITH_CARET.exec(error.message) ?? [];
  return (
    <div class="notice bad" role="alert">
      <span class="lines">{message}</span>
      {excerpt && <Excerpt text={excerpt} />}
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

/** Why something that the user asked for has failed. */
export function ActionFailure({ of: { error, isOutageOver } }: { of: Action }) {
  if (!isOutageOver) return <Failure error={error} />;
  return (
    <p class="notice idle" role="status">
      The outage is over. What you asked for during it may not have been done.
    </p>
  );
}

/** The last value stays in view while the server is away, which the shell says once for the whole page. */
export function Loaded<T>({ from, children }: { from: Resource<T>; children(value: T): ComponentChildren }) {
  const { value, error, reload } = from;
  if (error && !(error.isPassing && value !== undefined))
    return <Failure error={error} retry={error.isPassing ? reload : undefined} />;
  return value === undefined ? <Loading /> : children(value);
}
