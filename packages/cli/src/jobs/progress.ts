import { isatty } from 'node:tty';
import type { Tally } from '@muster/client';
import { STDERR, write } from '../terminal.ts';

const REDRAW_MS = 100;
/** A job is long after this, and wide from this many minions. */
const LONG_MS = 1000;
const WIDE = 50;
const CLEAR_LINE = '\r\x1b[K';

/** What the line shows. A terminal has only one. */
let drawn = '';

/** Call before printing anything. The line comes back by itself. */
export function clearProgress(): void {
  if (drawn !== '') write(STDERR, CLEAR_LINE);
  drawn = '';
}

export function progressText({ returned, failed, silent }: Tally, total: number, elapsedMs: number): string {
  const parts = [`${returned.length}/${total} returned`];
  if (failed.length > 0) parts.push(`${failed.length} failed`);
  if (silent.length > 0) parts.push(`${silent.length} silent`);
  parts.push(`${total - returned.length - silent.length} to go`);
  return `${parts.join(', ')} (${Math.floor(elapsedMs / 1000)} s)`;
}

/** One line on standard error that redraws itself. It shows nothing unless that is a terminal. */
export function startProgress(total: number, counts: () => Tally, atOnce: boolean): { stop(): void } {
  if (!isatty(STDERR) || process.env.TERM === 'dumb') return { stop() {} };
  const startedAt = performance.now();
  const timer = setInterval(() => {
    const elapsedMs = performance.now() - startedAt;
    if (!atOnce && total < WIDE && elapsedMs < LONG_MS) return;
    // A line that wraps cannot be cleared.
    const text = progressText(counts(), total, elapsedMs).slice(0, (process.stderr.columns || 80) - 1);
    if (text !== drawn) write(STDERR, CLEAR_LINE + text);
    drawn = text;
  }, REDRAW_MS).unref();
  return {
    stop() {
      clearInterval(timer);
      clearProgress();
    },
  };
}
