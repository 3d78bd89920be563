import { canBePlanned, hasDryRun, hasRunnerDryRun } from '../../../src/dry-run.ts';
import { Card } from '../../components/card.tsx';
import { DraftNotices } from '../../components/draft-notices.tsx';
import { ArgumentsField, Choice, Labelled, LabelledText, TargetField } from '../../components/fields.tsx';
import { Empty, Failure, Loaded } from '../../components/notices.tsx';
import { RolloutFields } from '../../components/rollout-fields.tsx';
import { useDebounced } from '../../hooks/debounced.ts';
import { useDraft } from '../../hooks/draft.ts';
import { useQueryInAddress } from '../../hooks/place.ts';
import { usePreview } from '../../hooks/preview.ts';
import { useConstant } from '../../hooks/resource.ts';
import { useServer } from '../../hooks/server.ts';
import { useStartJob } from '../../hooks/start-job.ts';
import { type Draft, showsMask } from '../../model/drafts.ts';
import { givenOptions, isRollout } from '../../model/rollouts.ts';
import { countOf } from '../../model/words.ts';
import type { Command } from '../../server/answers.ts';
import { FunctionHelp, type Manual } from './function-help.tsx';
import { TargetPreview } from './target-preview.tsx';

/** As in `salt`. Each state that ends is an event for the master to store. */
const MAX_LIVE_MINIONS = 25;

const PLACES = { minions: 'On minions', master: 'On the master' };
const EXAMPLES = {
  minions: { fun: 'test.ping', args: "as after salt: 'df -h' cwd=/srv", manual: 'muster/functions' },
  master: { fun: 'state.orchestrate', args: 'as after salt-run: orch.deploy', manual: 'muster/runners' },
};

type Manner = 'real' | 'test' | 'plan';

const takesDelimiter = (type: string): boolean => /^(grain|pillar)/.test(type);

export function RunForm({ first, id }: { first: Draft; id?: string }) {
  const { session } = useServer();
  const kept = useDraft(first, id);
  const { draft } = kept;
  const typed = draft.command;
  const { runner, tgt_type, args } = typed;
  const place = runner ? 'master' : 'minions';
  const edit = (change: Partial<Command>) => kept.update({ command: { ...kept.latest().command, ...change } });
  const tgt = useDebounced(typed.tgt.trim());
  const delimiter = takesDelimiter(tgt_type) ? typed.delimiter : ':';
  const fun = typed.fun.trim();
  const preview = usePreview({ tgt: runner ? '' : tgt, tgt_type, delimiter });
  const manual = useConstant<Manual>(EXAMPLES[place].manual);
  const starting = useStartJob(kept);
  useQueryInAddress('#/run', {
    on: runner ? place : '',
    // A target that is copied from a job may hold a mask, and what replaces that is a secret.
    tgt: draft.mask === undefined ? tgt : '',
    tgt_type,
    delimiter: delimiter === ':' ? '' : delimiter,
    fun: useDebounced(fun),
    draft: kept.id,
  });

  // Nothing runs until the preview is that of the target as it now reads.
  const shown = tgt === typed.tgt.trim() && !preview.isStale && !preview.error ? preview.value : undefined;
  const count = shown?.present.length ?? 0;
  const isWhole = fun !== '' && !draft.hasLostArguments && !showsMask(draft);
  const isReady = isWhole && !starting.isBusy && (runner || (count > 0 && delimiter !== ''));
  const canTest = runner ? hasRunnerDryRun(fun) : hasDryRun(fun);
  const start = async (manner: Manner) => {
    if (!isReady || kept.latest() !== draft) return;
    if (runner) return starting.start('muster/runners', { fun, args, test: manner === 'test' });
    const options = manner === 'real' ? givenOptions(draft.rollout) : { [manner]: true };
    const follow = fun.startsWith('state.') && count <= MAX_LIVE_MINIONS;
    await starting.start(
      'muster/jobs',
      { tgt, tgt_type, delimiter, fun, args, ...options },
      { selection: shown?.selection, follow },
    );
    preview.reload();
  };
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    void start('real');
  };
  const choose = (name: string) => {
    edit({ fun: name });
    document.getElementById('arguments')?.focus();
  };
  const editArguments = (text: string) => {
    edit({ args: text });
    if (text.trim() !== '') kept.update({ hasLostArguments: false });
  };
  const verb = isRollout(draft.rollout) ? 'Roll out to' : 'Run on';
  return (
    <div class="columns even">
      <div class="stack">
        <form class="card form" onSubmit={submit}>
          {(session.may_run_runners || runner) && (
            <Choice options={PLACES} chosen={place} onChoose={(name) => edit({ runner: name === 'master' })} />
          )}
          {!runner && (
            <Labelled id="target" label="Target">
              <TargetField
                text={typed.tgt}
                type={tgt_type}
                onText={(text) => edit({ tgt: text })}
                onType={(type) => edit({ tgt_type: type })}
              />
              <Failure error={preview.error} />
            </Labelled>
          )}
          {!runner && takesDelimiter(tgt_type) && (
            <LabelledText
              id="delimiter"
              label="Delimiter"
              value={delimiter}
              onChange={(text) => edit({ delimiter: text })}
            />
          )}
          <LabelledText
            id="function"
            label="Function"
            placeholder={EXAMPLES[place].fun}
            value={typed.fun}
            onChange={(text) => edit({ fun: text })}
          />
          <Labelled id="arguments" label="Arguments">
            <ArgumentsField placeholder={EXAMPLES[place].args} value={args} onChange={editArguments} />
          </Labelled>
          {!runner && <RolloutFields kept={kept} />}
          <DraftNotices kept={kept} starting={starting} />
          <div class="row">
            <button type="submit" class="primary" disabled={!isReady}>
              {runner ? 'Run on the master' : count > 0 ? `${verb} ${countOf(count, 'minion')}` : 'Run'}
            </button>
            <button type="button" disabled={!isReady || !canTest} onClick={() => start('test')}>
              Dry run
            </button>
            {!runner && (
              <button type="button" disabled={!isReady || !canBePlanned(fun)} onClick={() => start('plan')}>
                Plan
              </button>
            )}
            {!canTest && <small>Only {runner ? 'orchestrations' : 'state functions'} have a dry run.</small>}
          </div>
        </form>
        {!runner && !preview.error && (
          <Card title="Target preview">
            <Loaded from={preview}>
              {(value) =>
                value ? (
                  <TargetPreview preview={value} />
                ) : (
                  <Empty title="Type a target">The minions that it selects show here before anything runs.</Empty>
                )
              }
            </Loaded>
          </Card>
        )}
      </div>
      <Card title="Function help">
        <Loaded from={manual}>{(pages) => <FunctionHelp manual={pages} fun={fun} onChoose={choose} />}</Loaded>
      </Card>
    </div>
  );
}
