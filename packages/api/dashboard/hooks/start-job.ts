import { useLayoutEffect, useRef } from 'preact/hooks';
import { randomId } from '../model/drafts.ts';
import type { Command } from '../server/answers.ts';
import type { ApiError } from '../server/api.ts';
import { useAction } from './action.ts';
import type { KeptDraft } from './draft.ts';
import { jobLink } from './place.ts';
import { useServer } from './server.ts';

export interface Starting {
  readonly isBusy: boolean;
  readonly error?: ApiError;
  /** `selection` is that of the preview on the page. */
  start(command: Command, test: boolean, selection: string): Promise<void>;
}

/**
 * Starts a job and opens its page. The request's idempotency key stays in the draft until then, so asking for the same
 * command again, also after a reload, finds the first job. Once that has been shown, Back and Run start a new one.
 */
export function useStartJob({ latest, update }: KeptDraft): Starting {
  const { api } = useServer();
  const { run, ...progress } = useAction();
  const hasLeft = useRef(false);
  useLayoutEffect(
    () => () => {
      hasLeft.current = true;
    },
    [],
  );
  const start: Starting['start'] = (command, test, selection) =>
    run(async () => {
      // The form stays on the screen for a moment after its job has started.
      if (hasLeft.current) return;
      const request = JSON.stringify([command, test]);
      const earlier = latest().attempts.find((attempt) => attempt.request === request);
      const attempt = earlier ?? { request, idempotencyKey: randomId() };
      const settle = () => update({ attempts: latest().attempts.filter((each) => each !== attempt) });
      if (!earlier) update({ attempts: [...latest().attempts, attempt] });
      try {
        const headers = { 'Idempotency-Key': attempt.idempotencyKey };
        const { jid } = await api.post<{ jid: string }>('muster/jobs', { ...command, test, selection }, headers);
        if (hasLeft.current) return;
        hasLeft.current = true;
        settle();
        location.hash = jobLink(jid);
      } catch (error) {
        // The refusal of a repeat says nothing about the first request.
        if (!earlier && !hasLeft.current && (error as ApiError).isRefusal) settle();
        throw error;
      }
    });
  return { ...progress, start };
}
