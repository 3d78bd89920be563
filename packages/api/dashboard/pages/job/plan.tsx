import { useState } from 'preact/hooks';
import { Card } from '../../components/card.tsx';
import { ConfirmDialog } from '../../components/dialog.tsx';
import { DraftNotices } from '../../components/draft-notices.tsx';
import { FactList } from '../../components/fact-list.tsx';
import { JobTable } from '../../components/job-table.tsx';
import { Loaded } from '../../components/notices.tsx';
import { RolloutFields } from '../../components/rollout-fields.tsx';
import { useDraft } from '../../hooks/draft.ts';
import { useJobList } from '../../hooks/job-list.ts';
import { useResource } from '../../hooks/resource.ts';
import { useServer } from '../../hooks/server.ts';
import { useStartJob } from '../../hooks/start-job.ts';
import { draftFrom, loadDraft } from '../../model/drafts.ts';
import { givenOptions, isRollout, ROLLOUT_FIELDS } from '../../model/rollouts.ts';
import { describeMinute } from '../../model/time.ts';
import { countOf } from '../../model/words.ts';
import type { Job, Plan, RolloutChoice } from '../../server/answers.ts';

/** A plan can be applied only once all of it is on the page. */
export function PlanCard({ job: { jid }, isDone }: { job: Job; isDone: boolean }) {
  const applications = useJobList({ kind: 'rollout', find: jid }).value?.jobs.filter((job) => job.applies_plan === jid);
  return (
    <>
      <Card title="Plan">
        <p class="padded divided">
          A plan is a dry run. When it is applied, each minion does once what is shown below, or changes nothing if it
          differs by then. A plan cannot foresee what a command does, or how one change affects later states.
        </p>
        {isDone ? (
          <FinishedPlan jid={jid} />
        ) : (
          <p class="padded muted">It can be applied once all of it has been made and read.</p>
        )}
      </Card>
      {applications?.length ? (
        <Card title="Applied by">
          <JobTable jobs={applications} />
        </Card>
      ) : null}
    </>
  );
}

function FinishedPlan({ jid }: { jid: string }) {
  const { api } = useServer();
  const plan = useResource(jid, (signal) => api.get<Plan>(`muster/plans/${jid}`, {}, signal));
  return (
    <Loaded from={plan}>
      {(value) =>
        value.may_apply ? (
          <ApplyForm jid={jid} plan={value} />
        ) : (
          <p class="padded muted">Your access list does not let you apply it. Send this page to someone who may.</p>
        )
      }
    </Loaded>
  );
}

function ApplyForm({ jid, plan: { minions, expires } }: { jid: string; plan: Plan }) {
  const { user } = useServer().session;
  const [first] = useState(() => loadDraft(user, jid) ?? draftFrom());
  const kept = useDraft(first, jid);
  const starting = useStartJob(kept);
  const [isAsking, setAsking] = useState(false);
  const options = givenOptions(kept.draft.rollout);
  const facts = Object.entries(options).map(([name, text]) => [
    ROLLOUT_FIELDS[name as keyof RolloutChoice].label,
    text,
  ]);
  const whom = countOf(minions.length, 'minion');
  return (
    <div class="padded stack">
      <RolloutFields kept={kept} />
      <DraftNotices kept={kept} starting={starting} />
      <div class="row">
        <button type="button" class="primary" disabled={starting.isBusy} onClick={() => setAsking(true)}>
          Apply to {whom}
        </button>
        <small>
          Minions whose dry run failed or did not return are left out. It expires on {describeMinute(expires)}.
        </small>
      </div>
      {isAsking && (
        <ConfirmDialog
          title={`Apply this plan to ${whom}?`}
          action="Apply"
          isDangerous={false}
          onConfirm={() => starting.start(`muster/plans/${jid}/apply`, options)}
          onClose={() => setAsking(false)}
        >
          {isRollout(options) ? <FactList facts={Object.fromEntries(facts)} /> : <p>They all start at once.</p>}
        </ConfirmDialog>
      )}
    </div>
  );
}
