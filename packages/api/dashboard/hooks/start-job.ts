import { useLayoutEffect, useRef } from 'preact/hooks';
import { randomId, saveDraft } from '../model/drafts.ts';
import type { ApiError } from '../server/api.ts';
import { type Action, useAction } from './action.ts';
import type { KeptDraft } from './draft.ts';
import { jobLink } from './place.ts';
import { useServer } from './server.ts';

export interface Starting extends Action {
  /** `asked` says what is to run. The fields of `manner` may differ between two tries of one request. */
  start(path: string, asked: object, manner?: object): Promise<void>;
}

/**
 * Starts a job and opens its page. The request's idempotency key stays in the draft until then, so asking for the same
 * command again, also after a reload, finds the first job. Once that has been shown, Back and Run start a new one.
 */
export function useStartJob({ latest, update }: KeptDraft): Starting {
  const { api, session } = useServer();
  const action = useAction();
  const hasLeft = useRef(false);
  useLayoutEffect(
    () => () => {
      hasLeft.current = true;
    },
    [],
  );
  const start: Starting['start'] = (path, asked, manner) =>
    action.run(async () => {
      // The form stays on the screen for a moment after its job has started.
      if (hasLeft.current) return;
      const request = JSON.stringify([path, asked]);
      const earlier = latest().attempts.find((attempt) => attempt.request === request);
      const attempt = earlier ?? { request, idempotencyKey: randomId() };
      const settle = () => update({ attempts: latest().attempts.filter((each) => each !== attempt) });
      if (!earlier) update({ attempts: [...latest().attempts, attempt] });
      try {
        const headers = { 'Idempotency-Key': attempt.idempotencyKey };
        const { jid } = await api.post<{ jid: string }>(path, { ...asked, ...manner }, { headers });
        if (hasLeft.current) return;
        hasLeft.current = true;
        settle();
        // The real run that follows a dry run or a plan then begins with the same canary and gate.
        if (latest().rollout) saveDraft(session.user, jid, { ...latest(), attempts: [] });
        location.hash = jobLink(jid);
      } catch (error) {
        // The refusal of a repeat says nothing about the first request.
        if (!earlier && !hasLeft.current && (error as ApiError).isRefusal) settle();
        throw error;
      }
    });
  return { ...action, start };
}
