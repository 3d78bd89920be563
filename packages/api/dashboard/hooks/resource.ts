import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { BusEvent } from '../server/answers.ts';
import { type ApiError, RETRY_MS } from '../server/api.ts';
import { useServer } from './server.ts';

/** Some changes fire no event: new grains, an expired job, or presence with `presence_events: False`. */
const REFRESH_MS = 30_000;
const MIN_REST_MS = 300;
/** After a load, rest this many times as long as it took, so that an open tab cannot keep the master busy. */
const REST_FACTOR = 4;
const MAX_REST_MS = 5000;

export interface Resource<T> {
  readonly value?: T;
  readonly error?: ApiError;
  /** Whether `value` and `error` belong to an earlier key. */
  readonly isStale: boolean;
  reload(): void;
}

/** Loads a value and keeps it current. `key` names everything that `load` and `isChangedBy` depend on. */
export function useResource<T>(
  key: string,
  load: (signal: AbortSignal) => Promise<T>,
  isChangedBy: (event: BusEvent) => boolean = () => false,
): Resource<T> {
  const { stream } = useServer();
  const [state, setState] = useState<{ key?: string; value?: T; error?: ApiError }>({});
  const reload = useRef(() => {});
  useEffect(() => {
    const ended = new AbortController();
    let isBusy = false;
    let isDue = false;
    const refresh = async () => {
      isDue = true;
      if (isBusy) return;
      isBusy = true;
      while (isDue && !ended.signal.aborted) {
        isDue = false;
        const startedAt = performance.now();
        const loaded = await load(ended.signal).then(
          (value) => ({ value }),
          (error: ApiError) => ({ error }),
        );
        if (ended.signal.aborted) return;
        setState((before) => ({ key, value: before.key === key ? before.value : undefined, ...loaded }));
        const restMs = Math.min(MAX_REST_MS, Math.max(MIN_REST_MS, REST_FACTOR * (performance.now() - startedAt)));
        // An outage can be too short for the stream to notice it.
        const triesAgain = 'error' in loaded && loaded.error.isPassing && !document.hidden;
        isDue ||= triesAgain;
        await new Promise((resolve) => setTimeout(resolve, triesAgain ? RETRY_MS : restMs));
      }
      isBusy = false;
    };
    reload.current = refresh;
    const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
    const stopListening = stream.listen({
      onEvents: (events) => events.some(isChangedBy) && refresh(),
      onConnection: (connection) => connection === 'live' && refresh(),
    });
    void refresh();
    return () => {
      ended.abort();
      clearInterval(timer);
      stopListening();
    };
  }, [key, stream]);
  return { value: state.value, error: state.error, isStale: state.key !== key, reload: () => reload.current() };
}

/** For what does not change, and so is read only once. */
export function useConstant<T>(path: string): Resource<T> {
  const { api } = useServer();
  const read = useMemo((): { value?: T } => ({}), [path]);
  return useResource(path, async (signal) => {
    read.value ??= await api.get<T>(path, {}, signal);
    return read.value;
  });
}
