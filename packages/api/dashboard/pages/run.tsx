import { useMemo, useState } from 'preact/hooks';
import { hasDryRun } from '../../src/dry-run.ts';
import { Card } from '../components/card.tsx';
import { ArgumentsField, TargetField, TextField } from '../components/fields.tsx';
import { FunctionHelp, type Manual } from '../components/function-help.tsx';
import { Empty, Failure, Loaded } from '../components/notices.tsx';
import { TargetPreview } from '../components/target-preview.tsx';
import { useDebounced } from '../hooks/debounced.ts';
import { type KeptDraft, useDraft } from '../hooks/draft.ts';
import { useQueryInAddress } from '../hooks/place.ts';
import { usePreview } from '../hooks/preview.ts';
import { useResource } from '../hooks/resource.ts';
import { useServer } from '../hooks/server.ts';
import { useStartJob } from '../hooks/start-job.ts';
import { type Draft, draftFrom, loadDraft, showsMask } from '../model/drafts.ts';
import { countOf } from '../model/words.ts';
import type { Command, OutcomePage } from '../server/answers.ts';

const takesDelimiter = (type: string): boolean => /^(grain|pillar)/.test(type);

export function RunPage({ query }: { query: URLSearchParams }) {
  const { user } = useServer().session;
  const jid = query.get('job');
  const id = query.get('draft') ?? undefined;
  const [kept] = useState(() => (id === undefined ? undefined : loadDraft(user, id)));
  return (
    <>
      <header class="heading">
        <h1>Run</h1>
      </header>
      {jid ? <RerunForm jid={jid} /> : <RunForm first={kept ?? draftFrom(query)} id={kept && id} />}
    </>
  );
}

function RerunForm({ jid }: { jid: string }) {
  const { api } = useServer();
  const job = useResource(
    jid,
    useMemo(() => readOnce(() => api.get<OutcomePage>(`muster/jobs/${encodeURIComponent(jid)}`)), [api, jid]),
  );
  return (
    <Loaded from={job}>
      {({ job: { rerun, no_rerun } }) => {
        if (!rerun) return <Empty title="This job cannot be run again from here">{no_rerun}</Empty>;
        const { mask, ...command } = rerun;
        return <RunForm first={{ command, mask, attempts: [] }} />;
      }}
    </Loaded>
  );
}

function RunForm({ first, id }: { first: Draft; id?: string }) {
  const { api } = useServer();
  const kept = useDraft(first, id);
  const { draft } = kept;
  const typed = draft.command;
  const { tgt_type, args } = typed;
  const edit = (change: Partial<Command>) => kept.update({ command: { ...kept.latest().command, ...change } });
  const tgt = useDebounced(typed.tgt.trim());
  const delimiter = takesDelimiter(tgt_type) ? typed.delimiter : ':';
  const fun = typed.fun.trim();
  const preview = usePreview({ tgt, tgt_type, delimiter });
  const manual = useResource(
    'manual',
    useMemo(() => readOnce(() => api.get<Manual>('muster/functions')), [api]),
  );
  const starting = useStartJob(kept);
  useQueryInAddress('#/run', {
    // A target that is copied from a job may hold a mask, and what replaces that is a secret.
    tgt: draft.mask === undefined ? tgt : '',
    tgt_type,
    delimiter: delimiter === ':' ? '' : delimiter,
    fun: useDebounced(fun),
    draft: kept.id,
  });

  // Nothing runs until the preview is that of the target as it now reads.
  const shown = tgt === typed.tgt.trim() && !preview.isStale && !preview.error ? preview.value : undefined;
  const count = shown?.minions.length ?? 0;
  const isWhole = fun !== '' && delimiter !== '' && !draft.hasLostArguments && !showsMask(draft);
  const isReady = count > 0 && isWhole && !starting.isBusy;
  const start = async (test: boolean) => {
    if (!isReady || !shown || kept.latest().command !== typed) return;
    await starting.start({ tgt, tgt_type, delimiter, fun, args }, test, shown.selection);
    preview.reload();
  };
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    void start(false);
  };
  const choose = (name: string) => {
    edit({ fun: name });
    document.getElementById('arguments')?.focus();
  };
  const editArguments = (text: string) => {
    edit({ args: text });
    if (text.trim() !== '') kept.update({ hasLostArguments: false });
  };
  return (
    <div class="columns even">
      <div class="stack">
        <form class="card form" onSubmit={submit}>
          <div>
            <label for="target">Target</label>
            <TargetField
              text={typed.tgt}
              type={tgt_type}
              onText={(text) => edit({ tgt: text })}
              onType={(type) => edit({ tgt_type: type })}
            />
          </div>
          {takesDelimiter(tgt_type) && (
            <div>
              <label for="delimiter">Delimiter</label>
              <TextField
                id="delimiter"
                label="Delimiter"
                value={delimiter}
                onChange={(text) => edit({ delimiter: text })}
              />
            </div>
          )}
          <div>
            <label for="function">Function</label>
            <TextField
              id="function"
              label="Function"
              placeholder="test.ping"
              value={typed.fun}
              onChange={(text) => edit({ fun: text })}
            />
          </div>
          <div>
            <label for="arguments">Arguments</label>
            <ArgumentsField value={args} onChange={editArguments} />
          </div>
          <Failure error={starting.error} />
          <DraftNotices kept={kept} isBusy={starting.isBusy} />
          <div class="row">
            <button type="submit" class="primary" disabled={!isReady}>
              {count > 0 ? `Run on ${countOf(count, 'minion')}` : 'Run'}
            </button>
            <button type="button" disabled={!isReady || !hasDryRun(fun)} onClick={() => start(true)}>
              Dry run
            </button>
            {!hasDryRun(fun) && <small>Only state functions have a dry run.</small>}
          </div>
        </form>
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
      </div>
      <Card title="Function help">
        <Loaded from={manual}>{(pages) => <FunctionHelp manual={pages} fun={fun} onChoose={choose} />}</Loaded>
      </Card>
    </div>
  );
}

function DraftNotices({ kept: { draft, update }, isBusy }: { kept: KeptDraft; isBusy: boolean }) {
  return (
    <>
      {draft.hasLostArguments && (
        <p class="notice warn" role="alert">
          This form's arguments are not in this tab. Type them again.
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
      {draft.attempts.length > 0 && !isBusy && (
        <p class="notice warn" role="alert">
          A job from this form may or may not have started. It is safe to run the same command again from here: if it
          did start, that job is shown and no other starts.
        </p>
      )}
    </>
  );
}

/** For what does not change. */
function readOnce<T>(read: () => Promise<T>): () => Promise<T> {
  let value: T | undefined;
  return async () => {
    value ??= await read();
    return value;
  };
}
