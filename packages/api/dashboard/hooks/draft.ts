import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Draft, randomId, saveDraft } from '../model/drafts.ts';
import { useServer } from './server.ts';

export interface KeptDraft {
  readonly id: string;
  /** As it was rendered. */
  readonly draft: Draft;
  /** With the changes that are not rendered yet. */
  latest(): Draft;
  /** Stores the change at once, since the next thing may be a reload. */
  update(change: Partial<Draft>): void;
}

export function useDraft(first: Draft, knownId: string | undefined): KeptDraft {
  const { user } = useServer().session;
  const [id] = useState(() => knownId ?? randomId());
  const [draft, setDraft] = useState(first);
  const latest = useRef(draft);
  const update = (change: Partial<Draft>) => {
    latest.current = { ...latest.current, ...change };
    saveDraft(user, id, latest.current);
    setDraft(latest.current);
  };
  useLayoutEffect(() => saveDraft(user, id, latest.current), []);
  return { id, draft, latest: () => latest.current, update };
}
