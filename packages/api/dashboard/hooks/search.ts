import { useState } from 'preact/hooks';
import type { TargetProps } from '../components/fields.tsx';
import { type Search, targetFor } from '../model/targets.ts';
import type { Query } from '../server/api.ts';
import { useDebounced } from './debounced.ts';

export interface TargetSearch {
  readonly field: TargetProps;
  /** As it read when the user last paused. */
  readonly text: string;
  readonly target: Search;
  /** The field has changed since. */
  readonly isTyping: boolean;
  readonly query: Query;
}

/** A page's search for minions, by a target or by part of an id. */
export function useTargetSearch(query: URLSearchParams): TargetSearch {
  const [typed, onText] = useState(query.get('tgt') ?? '');
  const [type, onType] = useState(query.get('tgt_type') ?? 'compound');
  const text = useDebounced(typed.trim());
  return {
    field: { text: typed, type, onText, onType },
    text,
    target: targetFor(text, type),
    isTyping: text !== typed.trim(),
    query: { tgt: text, tgt_type: text && type },
  };
}
