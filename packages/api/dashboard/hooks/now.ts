import { useEffect, useState } from 'preact/hooks';

const TICK_MS = 5000;

/** The time, for what shows an age. It renders the component again as time passes. */
export function useNow(): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}
