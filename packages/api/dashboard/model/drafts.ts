/**
 * Keeps the Run form across Back and reloads. Arguments can hold secrets, so the address has only a draft's id, and the
 * draft lies in this tab's session storage, under the user's name, until the tab closes or the user logs out.
 */
import type { Command, RolloutChoice } from '../server/answers.ts';

const PREFIX = 'muster.draft ';

/** A request to start a job, whose job has not been shown yet. */
export interface Attempt {
  /** Its path and what it asks for, as JSON. */
  readonly request: string;
  readonly idempotencyKey: string;
}

export interface Draft {
  readonly command: Command;
  readonly rollout?: RolloutChoice;
  /** Stands for a secret of the job that this was copied from. */
  readonly mask?: string;
  /** The form was opened without its draft, so empty arguments do not mean that it had none. */
  readonly hasLostArguments?: boolean;
  readonly attempts: readonly Attempt[];
}

/** Not `randomUUID`, which a page on plain HTTP does not have. */
export function randomId(): string {
  return [...crypto.getRandomValues(new Uint8Array(12))].map((byte) => byte.toString(16).padStart(2, '0')).join('');
}

const nameOf = (user: string, id: string): string => `${PREFIX}${id} ${user}`;

export function loadDraft(user: string, id: string): Draft | undefined {
  return JSON.parse(sessionStorage.getItem(nameOf(user, id)) ?? 'null') ?? undefined;
}

export function saveDraft(user: string, id: string, draft: Draft): void {
  try {
    sessionStorage.setItem(nameOf(user, id), JSON.stringify(draft));
  } catch {
    // The storage is full. An earlier state of this draft must not come back in its place.
    forgetDrafts();
  }
}

export function forgetDrafts(): void {
  for (const name of Object.keys(sessionStorage)) if (name.startsWith(PREFIX)) sessionStorage.removeItem(name);
}

/** For a link such as "Run on this minion", or the address of a draft that is not in this tab. */
export function draftFrom(query = new URLSearchParams()): Draft {
  const command = {
    runner: query.get('on') === 'master',
    tgt: query.get('tgt') ?? '',
    tgt_type: query.get('tgt_type') ?? 'glob',
    delimiter: query.get('delimiter') ?? ':',
    fun: query.get('fun') ?? '',
    args: query.get('args') ?? '',
  };
  return { command, hasLostArguments: query.has('draft') && command.fun !== '', attempts: [] };
}

export function showsMask({ command: { tgt, args }, rollout, mask }: Draft): boolean {
  return mask !== undefined && [args, tgt, rollout?.gate].some((text) => text?.includes(mask));
}
