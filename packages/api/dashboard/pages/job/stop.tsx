import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { ConfirmDialog } from '../../components/dialog.tsx';
import { ActionFailure } from '../../components/notices.tsx';
import { Refusals } from '../../components/refusals.tsx';
import { useAction } from '../../hooks/action.ts';
import type { Resource } from '../../hooks/resource.ts';
import { useServer } from '../../hooks/server.ts';
import { countOf } from '../../model/words.ts';
import type { JobDetails, Rollout } from '../../server/answers.ts';

interface Stop {
  readonly button: ComponentChildren;
  /** The dialog, and then what went wrong. */
  readonly outcome: ComponentChildren;
}

/** `isOpen` says whether the job may still run on some minion. */
export function useStop(
  { jid, can_stop, can_steer }: JobDetails,
  rollout: Resource<Rollout | null>,
  isOpen: boolean,
): Stop {
  const { api } = useServer();
  const action = useAction();
  const [asked, setAsked] = useState<{ kills: boolean; mayChoose: boolean }>();
  const [unstopped, setUnstopped] = useState<[string, string][]>([]);
  const canHalt = Boolean(can_steer) && ['running', 'paused'].includes(rollout.value?.state ?? '');
  const stop = (kills: boolean) =>
    action.run(async () => {
      setUnstopped([]);
      if (kills) {
        const answer = await api.post<{ not_stopped: Record<string, string> }>(`muster/jobs/${jid}/stop`, {});
        setUnstopped(Object.entries(answer.not_stopped));
      } else await api.post(`muster/rollouts/${jid}`, { action: 'stop' });
      rollout.reload();
    });
  const ask = () => setAsked({ kills: !canHalt, mayChoose: canHalt && Boolean(can_stop) });
  return {
    button: (canHalt || (can_stop && isOpen)) && (
      <button type="button" class="primary danger" aria-disabled={action.isBusy} onClick={() => action.isBusy || ask()}>
        {action.isBusy ? 'Stopping…' : 'Stop'}
      </button>
    ),
    outcome: (
      <>
        <ActionFailure of={action} />
        <Refusals title={`The job was not stopped on ${countOf(unstopped.length, 'minion')}.`} reasons={unstopped} />
        {asked && (
          <ConfirmDialog
            title={`Stop this ${rollout.value ? 'rollout' : 'job'}?`}
            action="Stop"
            isDangerous
            onConfirm={() => stop(asked.kills)}
            onClose={() => setAsked(undefined)}
          >
            <p>
              {rollout.value && 'No more minions will start, and the rollout cannot be resumed. '}
              {asked.kills
                ? 'The job is killed where it runs, which can leave its work half done.'
                : 'Those in flight finish.'}{' '}
              Nothing is undone.
            </p>
            {asked.mayChoose && (
              <label class="check">
                <input
                  type="checkbox"
                  checked={asked.kills}
                  onChange={() => setAsked({ ...asked, kills: !asked.kills })}
                />
                Also kill the job where it is running
              </label>
            )}
          </ConfirmDialog>
        )}
      </>
    ),
  };
}
