import { useRef, useState } from 'preact/hooks';
import type { ApiError } from '../server/api.ts';

/** The progress of something that the user asked for. Asking again while it is under way does nothing. */
export function useAction() {
  const [state, setState] = useState<{ isBusy: boolean; error?: ApiError }>({ isBusy: false });
  // A second click can come before the render that disables the button.
  const isBusy = useRef(false);
  const run = async (act: () => Promise<unknown>): Promise<void> => {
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
  return { ...state, run };
}
