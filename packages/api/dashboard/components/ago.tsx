import { useNow } from '../hooks/now.ts';
import { describeAge, describeExactly } from '../model/time.ts';

export function Ago({ time }: { time: string }) {
  return (
    <time dateTime={time} title={describeExactly(time)}>
      {describeAge(useNow() - Date.parse(time))}
    </time>
  );
}
