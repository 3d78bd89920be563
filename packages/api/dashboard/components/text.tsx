import { useMemo } from 'preact/hooks';
import { diffLines, isDiff, outputLines, type Span } from '../model/text.ts';
import { Limited } from './limited.tsx';

const FIRST_LINES = 200;

const styled = ({ text, classes }: Span) => (classes ? <span class={classes}>{text}</span> : text);

function Diff({ text }: { text: string }) {
  return (
    <pre class="diff">
      <Limited items={useMemo(() => diffLines(text), [text])} first={FIRST_LINES}>
        {(line) => <span class={line.classes}>{`${line.text}\n`}</span>}
      </Limited>
    </pre>
  );
}

export function Output({ text, first = FIRST_LINES, class: kind }: { text: string; first?: number; class?: string }) {
  return (
    <pre class={kind}>
      <Limited items={useMemo(() => outputLines(text), [text])} first={first}>
        {(spans) => [...spans.map(styled), '\n']}
      </Limited>
    </pre>
  );
}

/** Text from a minion. It only ever becomes text nodes. */
export function Text({ text }: { text: string }) {
  return isDiff(text) ? <Diff text={text} /> : <Output text={text} />;
}
