import { Ago } from '../../components/ago.tsx';
import { Card } from '../../components/card.tsx';
import { Badge } from '../../components/marks.tsx';
import { Empty, Loaded } from '../../components/notices.tsx';
import { Value } from '../../components/value.tsx';
import { jobLink, runLink } from '../../hooks/place.ts';
import { useResource } from '../../hooks/resource.ts';
import { useServer } from '../../hooks/server.ts';
import { isStateReturn } from '../../model/drift.ts';
import { OUTCOMES } from '../../model/outcomes.ts';
import { targetOnly } from '../../model/targets.ts';
import { timeOfJid } from '../../model/time.ts';
import type { LastHighstate } from '../../server/answers.ts';

export function Highstate({ id }: { id: string }) {
  const { api } = useServer();
  const last = useResource(
    id,
    (signal) => api.get<LastHighstate>(`muster/minions/${encodeURIComponent(id)}/highstate`, {}, signal),
    (event) => event.data.id === id && isStateReturn(event),
  );
  const run = last.value?.highstate;
  const aside = run && (
    <div class="row">
      <Badge of={OUTCOMES[run.outcome]} />
      <a href={jobLink(run.jid)}>
        <Ago time={timeOfJid(run.jid)} />
      </a>
    </div>
  );
  return (
    <Card title="Last highstate" aside={aside}>
      <Loaded from={last}>
        {({ allowed, highstate, searched_all = true }) => {
          if (highstate)
            return (
              <div class="padded">
                <Value key={highstate.jid} value={highstate.result.return} />
              </div>
            );
          if (!allowed) return <Empty title="Your access list does not show this minion's highstates" />;
          return (
            <Empty title={`No highstate among the ${searched_all ? 'stored' : 'recent'} jobs`}>
              <a href={runLink({ ...targetOnly(id), fun: 'state.apply' })}>Apply its states</a>
            </Empty>
          );
        }}
      </Loaded>
    </Card>
  );
}
