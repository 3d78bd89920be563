import { useState } from 'preact/hooks';
import { Heading } from '../../components/heading.tsx';
import { Empty, Loaded } from '../../components/notices.tsx';
import { useConstant } from '../../hooks/resource.ts';
import { useServer } from '../../hooks/server.ts';
import { draftFrom, loadDraft } from '../../model/drafts.ts';
import { givenOptions } from '../../model/rollouts.ts';
import type { OutcomePage } from '../../server/answers.ts';
import { RunForm } from './form.tsx';

export function RunPage({ query }: { query: URLSearchParams }) {
  const { user } = useServer().session;
  const jid = query.get('job');
  const id = query.get('draft') ?? undefined;
  const [kept] = useState(() => (id === undefined ? undefined : loadDraft(user, id)));
  return (
    <>
      <Heading title="Run" />
      {jid ? (
        <RerunForm jid={jid} isForReal={query.has('real')} />
      ) : (
        <RunForm first={kept ?? draftFrom(query)} id={kept && id} />
      )}
    </>
  );
}

function RerunForm({ jid, isForReal }: { jid: string; isForReal: boolean }) {
  const { user } = useServer().session;
  return (
    <Loaded from={useConstant<OutcomePage>(`muster/jobs/${encodeURIComponent(jid)}`)}>
      {({ job }) => {
        const rerun = isForReal ? job.for_real : job.rerun;
        if (!rerun) return <Empty title="This job cannot be run again from here">{job.no_rerun}</Empty>;
        const { mask, canary, batch, max_failures, one_per, gate, gate_timeout, ...given } = rerun;
        // Every rollout has a batch size.
        const own = batch && givenOptions({ canary, batch, max_failures, one_per, gate, gate_timeout });
        const rollout = own || loadDraft(user, jid)?.rollout;
        return <RunForm first={{ command: { ...draftFrom().command, ...given }, mask, rollout, attempts: [] }} />;
      }}
    </Loaded>
  );
}
