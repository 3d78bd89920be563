import { useState } from 'preact/hooks';
import { useDebounced } from './debounced.ts';
import { useQueryInAddress } from './place.ts';

export interface Paging {
  /** Where this page begins. Nothing for the newest. */
  readonly before?: string;
  older(next: string): void;
  newer(): void;
}

export interface PagedFilters<Name extends string> {
  /** As they read when the user last paused. */
  readonly filters: Record<Name, string>;
  readonly isFiltered: boolean;
  readonly paging: Paging;
  /** The properties of the field for one filter. */
  field(name: Name): { value: string; onChange(value: string): void };
}

/** The filters and the page of a list that is newest first. Both are kept in the address. */
export function usePagedFilters<Name extends string>(
  path: string,
  query: URLSearchParams,
  names: readonly Name[],
): PagedFilters<Name> {
  const each = (read: (name: Name) => string) =>
    Object.fromEntries(names.map((name) => [name, read(name)])) as Record<Name, string>;
  const [typed, setTyped] = useState(() => each((name) => query.get(name) ?? ''));
  /** Where each page after the first began. */
  const [starts, setStarts] = useState(query.get('pages')?.split(',') ?? []);
  const settled = useDebounced(typed);
  const filters = each((name) => settled[name].trim());
  useQueryInAddress(path, { ...filters, pages: starts.join(',') });
  const turnTo = (pages: string[]) => {
    // Back then leads to the page before.
    history.pushState(null, '', location.href);
    setStarts(pages);
  };
  return {
    filters,
    isFiltered: names.some((name) => filters[name] !== ''),
    paging: {
      before: starts.at(-1),
      older: (next) => turnTo([...starts, next]),
      newer: () => turnTo(starts.slice(0, -1)),
    },
    field: (name) => ({
      value: typed[name],
      onChange(value) {
        setTyped((before) => ({ ...before, [name]: value }));
        setStarts([]);
      },
    }),
  };
}
