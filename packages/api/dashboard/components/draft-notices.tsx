import type { KeptDraft } from '../hooks/draft.ts';
import type { Starting } from '../hooks/start-job.ts';
import { showsMask } from '../model/drafts.ts';
import { Failure } from './notices.tsx';

/** What stands between a form and its job. */
export function DraftNotices({ kept: { draft, update }, starting }: { kept: KeptDraft; starting: Starting }) {
  return (
    <>
      <Failure error={starting.error} />
      {draft.hasLostArguments && (
        <p class="notice warn" role="alert">
          This form's arguments and rollout options are not in this tab. Type them again.
          <button type="button" onClick={() => update({ hasLostArguments: false })}>
            It had none
          </button>
        </p>
      )}
      {showsMask(draft) && (
        <p class="notice warn" role="alert">
          The job's secrets were not kept. Type each again in place of {draft.mask}.
        </p>
      )}
      {draft.attempts.length > 0 && !starting.isBusy && (
        <p class="notice warn" role="alert">
          A job from this form may or may not have started. It is safe to run the same command again from here: if it
          did start, that job is shown and no other starts.
        </p>
      )}
    </>
  );
}
