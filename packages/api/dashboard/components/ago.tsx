import { useEffect, useState } from 'preact/hooks';
import { describeAge } from '../model/time.ts';

const TICK_MS = 5000;
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

export function Ago({ time }: { time: string }) {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  const at = Date.parse(time);
  return (
    <time dateTime={time} title={EXACT.format(at)}>
      {describeAge(Date.now() - at)}
    </time>
  );
}
