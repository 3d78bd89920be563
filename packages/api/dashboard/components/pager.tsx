import type { Paging } from '../hooks/filters.ts';
import type { Resource } from '../hooks/resource.ts';

/** Its buttons are never `disabled`, which would take the keyboard's focus from them. */
export function Pager({
  paging: { before, older, newer },
  of,
}: {
  paging: Paging;
  of: Resource<{ next?: string | number }>;
}) {
  const next = of.isStale ? undefined : of.value?.next;
  return (
    <div class="row">
      <button type="button" aria-disabled={!before} onClick={() => before && newer()}>
        Newer
      </button>
      <button type="button" aria-disabled={!next} onClick={() => next && older(String(next))}>
        Older
      </button>
    </div>
  );
}
