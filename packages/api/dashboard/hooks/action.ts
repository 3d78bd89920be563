import { useState } from 'preact/hooks';
import type { ApiError } from '../server/api.ts';

/** The progress of something that the user asked for. */
export function useAction() {
  const [state, setState] = useState<{ isBusy: boolean; error?: ApiError }>({ isBusy: false });
  const run = (act: () => Promise<unknown>): Promise<void> => {
    setState({ isBusy: true });
    return act().then(
      () => setState({ isBusy: false }),
      (error: ApiError) => setState({ isBusy: false, error }),
    );
  };
  return { ...state, run };
}
