import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { useAction } from '../hooks/action.ts';
import { useJobList } from '../hooks/job-list.ts';
import { jobLink } from '../hooks/place.ts';
import { useServer } from '../hooks/server.ts';
import { OUTCOMES, shownCounts } from '../model/outcomes.ts';
import type { Search } from '../model/targets.ts';
import { CountBadges } from './counts.tsx';
import { ActionFailure } from './notices.tsx';

export interface DriftActions {
  /** Without a target it is disabled. */
  checkButton(target: Search | undefined): ComponentChildren;
  /** It plans a highstate. */
  repairButton(minions: readonly string[]): ComponentChildren;
  /** How the check goes, or what went wrong. */
  readonly outcome: ComponentChildren;
}

/** Both are dry runs, so neither asks for a confirmation. */
export function useDriftActions(): DriftActions {
  const { api } = useServer();
  const action = useAction();
  const [check, setCheck] = useState<string>();
  const start = async (path: string, request: object) => (await api.post<{ jid: string }>(path, request)).jid;
  const plan = async (tgt: readonly string[]) => {
    const place = location.hash.split('?')[0];
    const jid = await start('muster/jobs', { tgt, tgt_type: 'list', fun: 'state.apply', plan: true });
    if (location.hash.split('?')[0] === place) location.hash = jobLink(jid);
  };
  return {
    checkButton: (target) => (
      <button
        type="button"
        disabled={!target}
        onClick={() => action.run(() => start('muster/drift/checks', { ...target }).then(setCheck))}
      >
        Check now
      </button>
    ),
    repairButton: (minions) => (
      <button
        type="button"
        class="primary"
        disabled={minions.length === 0}
        onClick={() => action.run(() => plan(minions))}
      >
        Plan the repair
      </button>
    ),
    outcome: (
      <>
        <ActionFailure of={action} />
        {check && <CheckProgress key={check} jid={check} />}
      </>
    ),
  };
}

function CheckProgress({ jid }: { jid: string }) {
  const job = useJobList({ find: jid, limit: 1 }).value?.jobs.find((each) => each.jid === jid);
  return (
    <p class="notice idle" role="status">
      <span>Your check: {job ? <CountBadges marks={OUTCOMES} counts={shownCounts(job)} /> : 'started'}</span>
      <a href={jobLink(jid)}>Open its job</a>
    </p>
  );
}
