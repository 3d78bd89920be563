import type { Client, Verdict } from '@muster/client';
import { codeOf, MusterError } from '@muster/values';
import { EXIT } from '../exit.ts';
import { listTarget, type Target } from '../options/target.ts';
import type { Printer } from '../output/printer.ts';
import { say } from '../terminal.ts';

/** The minions of a target, split by whether they can take a job now. */
export interface Selection {
  readonly reachable: readonly string[];
  readonly unreachable: readonly Verdict[];
}

/** A job that `isHeld` waits for every absent minion that the target may select. */
export async function selectMinions(
  client: Pick<Client, 'resolve'>,
  target: Target,
  isHeld = false,
): Promise<Selection> {
  const { minions, present, missing, undecided, undecided_present } = await client.resolve(target);
  if (minions.length + undecided.length === 0) throw new MusterError('NO_MATCH', 'no minion matches the target');
  const isPresent = new Set([...present, ...undecided_present]);
  return {
    reachable: present,
    unreachable: [
      ...minions
        .filter((id) => !isPresent.has(id))
        .map((id): Verdict => ({ id, outcome: isHeld ? 'held' : 'not_connected' })),
      ...undecided.map((id): Verdict => ({ id, outcome: isHeld && !isPresent.has(id) ? 'held' : 'undecided' })),
      ...missing.map((id): Verdict => ({ id, outcome: 'no_key' })),
    ],
  };
}

/** Picks among minions that are there. Absent ones count against the job only when none is there. */
export function randomSubset({ reachable, unreachable }: Selection, size: number): Selection {
  if (reachable.length === 0) return { reachable, unreachable };
  const drawn = reachable.map((id) => ({ id, lot: Math.random() })).sort((left, right) => left.lot - right.lot);
  return {
    reachable: drawn.slice(0, size).map(({ id }) => id),
    unreachable: unreachable.filter(({ outcome }) => outcome === 'no_key'),
  };
}

export function targetOf({ reachable, unreachable }: Selection): Target {
  return listTarget([...reachable, ...unreachable.map(({ id }) => id)]);
}

/** Answers a target that matches nobody as Salt does, on standard output, where scripts look for it. */
export function reportNoMatch(error: unknown, printer: Printer): number {
  if (codeOf(error) !== 'NO_MATCH') throw error;
  say('No minions matched the target. No command was sent, no jid was assigned.');
  printer.print(new Map());
  return EXIT.noTarget;
}
