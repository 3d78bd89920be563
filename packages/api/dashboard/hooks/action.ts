import { useEffect, useRef, useState } from 'preact/hooks';
import { type ApiError, isHealthy, RETRY_MS } from '../server/api.ts';

export interface Action {
  readonly isBusy: boolean;
  readonly error?: ApiError;
  /** It failed in an outage that has ended since, so its error no longer holds. */
  readonly isOutageOver?: boolean;
  run(act: () => Promise<unknown>): Promise<void>;
}

/** The progress of something that the user asked for. Asking again while it is under way does nothing. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ isBusy: false });
  // A second click can come before the render that disables the button.
  const isBusy = useRef(false);
  const run: Action['run'] = async (act) => {
    if (isBusy.current) return;
    isBusy.current = true;
    setState({ isBusy: true });
    const error = await act().then(
      () => undefined,
      (caught: ApiError) => caught,
    );
    isBusy.current = false;
    setState({ isBusy: false, error });
  };
  useEffect(() => {
    if (!state.error?.isOutage) return undefined;
    const check = async () => {
      if (await isHealthy()) setState((now) => (now === state ? { isBusy: false, isOutageOver: true } : now));
    };
    const timer = setInterval(check, RETRY_MS);
    return () => clearInterval(timer);
  }, [state]);
  return { ...state, run };
}
