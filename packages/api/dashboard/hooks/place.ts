import { useLayoutEffect, useState } from 'preact/hooks';
import { type Query, withQuery } from '../server/api.ts';

/** Read from `#/SECTION/ID?QUERY`. */
export interface Place {
  readonly section: string;
  readonly id?: string;
  readonly query: URLSearchParams;
  /** Counts navigations, so that each starts its page afresh. */
  readonly visit: number;
}

export const minionLink = (id: string): string => `#/fleet/${encodeURIComponent(id)}`;
export const jobLink = (jid: string): string => `#/jobs/${jid}`;
export const jobsLink = (query: Query): string => withQuery('#/jobs', query);
export const runLink = (query: Query): string => withQuery('#/run', query);

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function readPlace(visit: number): Place {
  const [path = '', query] = location.hash.split(/\?(.*)/s);
  const [, section, id] = path.split('/').map(decode);
  return { section: section || 'fleet', id: id || undefined, query: new URLSearchParams(query), visit };
}

export function usePlace(): Place {
  const [place, setPlace] = useState(() => readPlace(0));
  useLayoutEffect(() => {
    const follow = () => setPlace(({ visit }) => readPlace(visit + 1));
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return place;
}

/** Keeps a page's filters in its address, for reloads, links and the back button. */
export function useQueryInAddress(path: string, query: Query): void {
  const address = withQuery(path, query);
  useLayoutEffect(() => {
    // The user may have left since the render.
    if (location.hash.split('?')[0] === path || location.hash === '') history.replaceState(null, '', address);
  }, [path, address]);
}
