import { Limited } from '../../components/limited.tsx';
import { Empty } from '../../components/notices.tsx';
import { contains } from '../../model/words.ts';

const FIRST_SUGGESTIONS = 10;

/** The `sys.doc` page of each function. */
export type Manual = Record<string, string>;

function Argument({ line }: { line: string }) {
  const [, name = line, expects, description] = /^\s*(\S+) \((.*?)\)(?:: (.*))?$/.exec(line) ?? [];
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        {description} <small>{expects && `${/^(has no|not) /.test(expects) ? '' : 'Takes '}${expects}.`}</small>
      </dd>
    </div>
  );
}

function Paragraph({ text, fun }: { text: string; fun: string }) {
  const [first, ...rest] = text.split('\n');
  if (first === 'Arguments:')
    return (
      <dl class="parameters">
        {rest.map((line) => (
          <Argument key={line} line={line} />
        ))}
      </dl>
    );
  const isCode = text.startsWith(`${fun}(`) || text.startsWith(' ');
  return isCode ? <pre>{text.trim().replace(/\n +/g, ' ')}</pre> : <p>{text}</p>;
}

/** The page of a function, or the functions whose names hold what has been typed. */
export function FunctionHelp({ manual, fun, onChoose }: { manual: Manual; fun: string; onChoose(name: string): void }) {
  if (Object.hasOwn(manual, fun)) {
    return (
      <div class="padded stack manual">
        {manual[fun]?.split('\n\n').map((text) => (
          <Paragraph key={text} text={text} fun={fun} />
        ))}
      </div>
    );
  }
  const names = Object.keys(manual)
    .filter((name) => contains(name, fun))
    .sort((a, b) => Number(b.startsWith(fun)) - Number(a.startsWith(fun)) || a.localeCompare(b));
  if (names.length === 0)
    return <Empty title="No built-in function has this name">A function of a custom module can still be run.</Empty>;
  return (
    <div class="suggestions">
      <Limited key={fun} items={names} first={FIRST_SUGGESTIONS}>
        {(name) => (
          <button key={name} type="button" class="quiet" onClick={() => onChoose(name)}>
            <code>{name}</code> <small>{manual[name]?.split('\n')[0]}</small>
          </button>
        )}
      </Limited>
    </div>
  );
}
