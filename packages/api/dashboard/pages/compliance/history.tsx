import { useMemo, useState } from 'preact/hooks';
import { Card } from '../../components/card.tsx';
import { CountBadges } from '../../components/counts.tsx';
import { Choice } from '../../components/fields.tsx';
import { Status } from '../../components/marks.tsx';
import { Empty, Loaded } from '../../components/notices.tsx';
import { useNow } from '../../hooks/now.ts';
import { useResource } from '../../hooks/resource.ts';
import { useServer } from '../../hooks/server.ts';
import { DRIFT_ORDER, DRIFT_STATUSES, type Period, periodsOf } from '../../model/drift.ts';
import { describeMinute } from '../../model/time.ts';
import type { DriftPoint } from '../../server/answers.ts';

const DAY_MS = 86_400_000;
const RANGES = { 1: 'Day', 7: 'Week', 30: 'Month', 90: '90 days' };
const [WIDTH, HEIGHT] = [1000, 100];

export function History() {
  const { api } = useServer();
  const [days, setDays] = useState('7');
  const history = useResource(
    'history',
    async (signal) => (await api.get<{ points: DriftPoint[] }>('muster/drift/history', {}, signal)).points,
    ({ tag }) => tag.startsWith('muster/drift/'),
  );
  return (
    <Card
      title="The whole fleet over time"
      aside={<Choice<string> options={RANGES} chosen={days} onChoose={setDays} />}
    >
      <Loaded from={history}>{(points) => <Chart points={points} spanMs={Number(days) * DAY_MS} />}</Loaded>
    </Card>
  );
}

const sumOf = (counts: DriftPoint, layers: number): number =>
  DRIFT_ORDER.slice(0, layers).reduce((sum, status) => sum + counts[status], 0);

/** The outline of the lowest `layers` statuses together. Failures lie at the bottom, where even one of 5,000 shows. */
function outlineOf(periods: readonly Period[], layers: number, start: number, end: number): string {
  const most = Math.max(1, ...periods.map(({ counts }) => sumOf(counts, DRIFT_ORDER.length)));
  const steps = periods.map(({ to, counts }) => {
    const sum = sumOf(counts, layers);
    const height = sum === 0 ? 0 : Math.max(layers * 2, (HEIGHT * sum) / most);
    return `V${(HEIGHT - height).toFixed(1)}H${((WIDTH * (to - start)) / (end - start)).toFixed(1)}`;
  });
  return `M0 ${HEIGHT}${steps.join('')}V${HEIGHT}z`;
}

function Chart({ points, spanMs }: { points: readonly DriftPoint[]; spanMs: number }) {
  const now = Math.max(useNow(), Date.parse(points.at(-1)?.time ?? '') + 1);
  /** Where the pointer is, from 0 to 1. */
  const [place, setPlace] = useState<number>();
  const periods = periodsOf(points, now - spanMs, now);
  const start = periods[0]?.from ?? now;
  const layers = useMemo(
    () =>
      DRIFT_ORDER.map((status, index) => (
        <path key={status} class={DRIFT_STATUSES[status].tone} d={outlineOf(periods, index + 1, start, now)} />
      )).reverse(),
    [points, spanMs, Math.floor(now / 5000)],
  );
  if (periods.length === 0)
    return (
      <Empty title="No history yet">The master notes the counts once a minute, from the first highstate on.</Empty>
    );
  const pointed = place === undefined ? undefined : periods.find(({ to }) => to >= start + place * (now - start));
  const follow = ({ clientX, currentTarget }: PointerEvent) => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    setPlace((clientX - left) / width);
  };
  const worst = Math.max(...periods.map(({ counts }) => counts.failed + counts.drifted));
  const summary = `At most ${worst} had failed or drifted at one time.`;
  return (
    <div class="padded stack tight">
      <svg
        class="chart"
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={summary}
        onPointerMove={follow}
        onPointerDown={follow}
        onMouseLeave={() => setPlace(undefined)}
      >
        {layers}
      </svg>
      <div class="row apart">
        <small>{describeMinute(pointed?.from ?? start)}</small>
        {pointed ? <CountBadges marks={DRIFT_STATUSES} counts={pointed.counts} /> : <small>now</small>}
      </div>
      <small class="row legend">
        {DRIFT_ORDER.map((status) => (
          <Status key={status} of={DRIFT_STATUSES[status]} />
        ))}
      </small>
    </div>
  );
}
