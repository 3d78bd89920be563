import { useMemo, useState } from 'preact/hooks';
import { hasDryRun } from '../../src/dry-run.ts';
import { Card } from '../components/card.tsx';
import { TargetField, TextField } from '../components/fields.tsx';
import { FunctionHelp, type Manual } from '../components/function-help.tsx';
import { Limited } from '../components/limited.tsx';
import { Empty, Failure, Loaded } from '../components/notices.tsx';
import { useAction } from '../hooks/action.ts';
import { useDebounced } from '../hooks/debounced.ts';
import { jobLink, useQueryInAddress } from '../hooks/place.ts';
import { usePresence } from '../hooks/presence.ts';
import { useResource } from '../hooks/resource.ts';
import { useServer } from '../hooks/server.ts';
import { countOf, formatCount } from '../model/words.ts';
import type { Minion } from '../server/answers.ts';

const FIRST_MINIONS = 40;

export function RunPage({ query }: { query: URLSearchParams }) {
  const { api } = useServer();
  const [text, setText] = useState(query.get('tgt') ?? '');
  const [tgt_type, setType] = useState(query.get('tgt_type') ?? 'glob');
  const [funText, setFun] = useState(query.get('fun') ?? '');
  const [args, setArgs] = useState(query.get('args') ?? '');
  const tgt = useDebounced(text.trim());
  const fun = funText.trim();
  const preview = usePresence(tgt, tgt_type);
  const manual = useResource(
    'manual',
    useMemo(() => readOnce(() => api.get<Manual>('muster/functions')), [api]),
  );
  const starting = useAction();
  // Arguments can hold secrets, so they stay out of the browser's history.
  useQueryInAddress('#/run', { tgt, tgt_type, fun: useDebounced(fun) });

  // Nothing runs until the preview is that of the target as it now reads.
  const isPreviewed = tgt === text.trim() && !preview.isStale && !preview.error;
  const count = isPreviewed ? (preview.value?.length ?? 0) : 0;
  const isReady = count > 0 && fun !== '' && !starting.isBusy;
  const start = (test: boolean) =>
    starting.run(async () => {
      const { jid } = await api.post<{ jid: string }>('muster/jobs', { tgt, tgt_type, fun, args, test });
      location.hash = jobLink(jid);
    });
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    if (isReady) void start(false);
  };
  const choose = (name: string) => {
    setFun(name);
    document.getElementById('arguments')?.focus();
  };
  return (
    <>
      <header class="heading">
        <h1>Run</h1>
      </header>
      <div class="columns even">
        <div class="stack">
          <form class="card form" onSubmit={submit}>
            <div>
              <label for="target">Target</label>
              <TargetField text={text} type={tgt_type} onText={setText} onType={setType} />
            </div>
            <div>
              <label for="function">Function</label>
              <TextField id="function" label="Function" placeholder="test.ping" value={funText} onChange={setFun} />
            </div>
            <div>
              <label for="arguments">Arguments</label>
              <TextField
                id="arguments"
                label="Arguments"
                placeholder="as after salt: 'df -h' cwd=/srv"
                value={args}
                onChange={setArgs}
              />
            </div>
            <Failure error={starting.error} />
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
            {tgt ? (
              <Loaded from={preview}>{(minions) => <Preview minions={minions} />}</Loaded>
            ) : (
              <Empty title="Type a target">The minions that it selects show here before anything runs.</Empty>
            )}
          </Card>
        </div>
        <Card title="Function help">
          <Loaded from={manual}>{(pages) => <FunctionHelp manual={pages} fun={fun} onChoose={choose} />}</Loaded>
        </Card>
      </div>
    </>
  );
}

/** The manual is large and does not change. */
function readOnce(read: () => Promise<Manual>): () => Promise<Manual> {
  let manual: Manual | undefined;
  return async () => {
    manual ??= await read();
    return manual;
  };
}

function Preview({ minions }: { minions: readonly Minion[] }) {
  if (minions.length === 0) return <Empty title="No minion matches" />;
  const absent = minions.filter(({ present }) => !present);
  return (
    <div class="padded stack">
      <p>
        <strong>{formatCount(minions.length - absent.length)} present.</strong>{' '}
        {absent.length > 0 && `${formatCount(absent.length)} absent, which will not get the job.`}
      </p>
      <div class="row">
        <Limited items={[...minions.filter(({ present }) => present), ...absent]} first={FIRST_MINIONS}>
          {({ id, present }) => (
            <span key={id} class={`chip status ${present ? 'good' : 'bad'}`} title={present ? 'Present' : 'Absent'}>
              {id}
            </span>
          )}
        </Limited>
      </div>
    </div>
  );
}
