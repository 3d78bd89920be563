import { isEmpty } from '../model/states.ts';
import type { Json } from '../server/answers.ts';
import { Limited } from './limited.tsx';

const FIRST_ENTRIES = 200;
const FIRST_LINES = 500;
const LONG_LIST = 12;
/** A state's diff names no files. */
const EMPTY_DIFF_HEADER = /^--- ?\n\+\+\+ ?\n/;

/** Such as `cpu_flags`, which would fill screens at one word a line. */
const isWordList = (items: readonly Json[]): boolean =>
  items.length > LONG_LIST && items.every((item) => typeof item === 'string' && /^\S{1,24}$/.test(item));

function toneOfLine(line: string): string {
  if (line.startsWith('@@')) return 'hunk';
  if (line.startsWith('+')) return 'good';
  return line.startsWith('-') ? 'bad' : '';
}

function Text({ text }: { text: string }) {
  const isDiff = /^@@ -\d.* @@/m.test(text);
  const lines = (isDiff ? text.replace(EMPTY_DIFF_HEADER, '') : text).replace(/\n$/, '').split('\n');
  return (
    <pre class={isDiff ? 'diff' : undefined}>
      <Limited items={lines} first={FIRST_LINES}>
        {(line) => (isDiff ? <span class={toneOfLine(line)}>{`${line}\n`}</span> : `${line}\n`)}
      </Limited>
    </pre>
  );
}

/** Any value from a minion, laid out as Salt's nested outputter does. It only ever becomes text nodes. */
export function Value({ value }: { value: Json }) {
  if (typeof value === 'string' && value !== '') return <Text text={value} />;
  if (typeof value !== 'object' || value === null || isEmpty(value))
    return <pre class="constant">{JSON.stringify(value)}</pre>;
  if (Array.isArray(value)) {
    return (
      <div class={isWordList(value) ? 'items words' : 'items'}>
        <Limited items={value} first={FIRST_ENTRIES}>
          {(item) => (
            <div>
              <Value value={item} />
            </div>
          )}
        </Limited>
      </div>
    );
  }
  return (
    <dl class="entries">
      <Limited items={Object.entries(value)} first={FIRST_ENTRIES}>
        {([key, item]) => (
          <>
            <dt>{key}</dt>
            <dd>
              <Value value={item} />
            </dd>
          </>
        )}
      </Limited>
    </dl>
  );
}
