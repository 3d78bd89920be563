import type { ComponentChildren } from 'preact';
import type { Resource } from '../hooks/resource.ts';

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

export function Failure({ error, retry }: { error: Error | undefined; retry?(): void }) {
  if (!error) return null;
  return (
    <p class="notice bad" role="alert">
      {error.message}
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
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
