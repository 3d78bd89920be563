import { formatCount } from '../model/words.ts';
import { Badge, type Mark } from './marks.tsx';

interface Props<Name extends string> {
  /** In the order in which they are shown. */
  marks: Record<Name, Mark>;
  counts: Partial<Record<NoInfer<Name>, number>>;
}

function partsOf<Name extends string>({ marks, counts }: Props<Name>): (Mark & { count: number })[] {
  return Object.entries<Mark>(marks)
    .map(([name, mark]) => ({ ...mark, count: counts[name as Name] ?? 0 }))
    .filter(({ count }) => count > 0);
}

export function CountBadges<Name extends string>(props: Props<Name>) {
  return (
    <span class="badges">
      {partsOf(props).map(({ label, tone, count }) => (
        <Badge key={label} of={{ tone, label: `${formatCount(count)} ${label.toLowerCase()}` }} />
      ))}
    </span>
  );
}

export function CountBar<Name extends string>(props: Props<Name>) {
  return (
    <div class="bar" aria-hidden="true">
      {partsOf(props).map(({ label, tone, count }) => (
        <span key={label} class={tone} style={{ flexGrow: count }} />
      ))}
    </div>
  );
}
