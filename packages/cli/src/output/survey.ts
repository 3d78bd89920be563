import { textDiff } from '@muster/host';
import { isList, str, t, type Value } from '@muster/values';
import { nested } from './nested.ts';
import type { Style } from './style.ts';
import { shown, shownLines } from './text.ts';

/** The pools of `survey.diff`: the first with its result, and each other with its difference from that. */
export function survey(data: Value, style: Style): string {
  if (!isList(data)) return nested(data, style);
  const pools = t.list(t.record({ pool: t.list(t.string), result: t.string })).read(data);
  const [first] = pools;
  const section = (title: string, body: string): string[] => [`${title} :`, '-'.repeat(title.length), body];
  return pools
    .flatMap(({ pool, result }, index) => {
      const names = [first?.pool[0] ?? '', pool[0] ?? ''];
      const [title, body] =
        index === 0
          ? ['pool result', `    ${result}`]
          : [
              `differences from "${shown(names[0] ?? '')}" results`,
              textDiff(`${first?.result}\n`, `${result}\n`, names),
            ];
      return [
        ...section('minion pool', shown(str(pool))),
        ...section('pool size', `    ${pool.length}`),
        ...section(title, `${shownLines(body.trimEnd()).join('\n')}\n`),
      ];
    })
    .join('\n');
}
