import { readdirSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { ExecutionError } from '../errors.ts';

interface ProcessEntry {
  readonly pid: number;
  readonly state: string;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
}

/** How long to wait for processes to stop. One that is blocked in the kernel may never. */
const FREEZE_PATIENCE_MS = 100;
/** Ends the chase after processes that we may not signal and that keep forking. */
const FREEZE_LIMIT_MS = 2000;

function readEntry(pid: number): ProcessEntry[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The name before these fields may itself contain spaces and brackets.
    const [state = '', parent, group, session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 4);
    return [{ pid, state, parent: Number(parent), group: Number(group), session: Number(session) }];
  } catch {
    return [];
  }
}

function processTable(): ProcessEntry[] {
  try {
    return readdirSync('/proc').map(Number).filter(Number.isInteger).flatMap(readEntry);
  } catch {
    return [];
  }
}

/** Adds to `members` their descendants and the processes in sessions that they lead. */
function extend(members: Set<number>, table: readonly ProcessEntry[]): void {
  for (let before = 0; before < members.size; ) {
    before = members.size;
    for (const { pid, parent, session } of table) if (members.has(parent) || members.has(session)) members.add(pid);
  }
}

function send(target: number, signal: number): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
}

/** Stops the whole tree, so that nothing forks or loses its parent between being listed and being signalled. */
function freeze(root: number): Set<number> {
  const { SIGSTOP } = constants.signals;
  const members = new Set([root]);
  const ownGroup = readEntry(process.pid)[0]?.group;
  const started = performance.now();
  for (let wasStill = false; ; ) {
    const known = members.size;
    const table = processTable();
    extend(members, table);
    const moving = table.filter(({ pid, state }) => members.has(pid) && pid !== process.pid && !'TtZX'.includes(state));
    const elapsed = performance.now() - started;
    // A child that was born during the listing shows in the next one, so it takes two quiet listings in a row.
    const isStill = members.size === known && (moving.length === 0 || elapsed > FREEZE_PATIENCE_MS);
    if ((isStill && wasStill) || elapsed > FREEZE_LIMIT_MS) return members;
    wasStill = isStill;
    // A signal to a group also reaches a child that is being forked at that moment.
    const groups = table.filter(({ session, group }) => members.has(session) && group > 1 && group !== ownGroup);
    for (const group of new Set(groups.map((entry) => entry.group))) send(-group, SIGSTOP);
    for (const { pid } of moving) send(pid, SIGSTOP);
  }
}

/**
 * Signals a process, its descendants and the members of the sessions that they lead, which is where orphans stay. A
 * session's members are found even when its leader has ended. Gives the pids that were signalled.
 */
export function killProcessTree(pid: number, signal: NodeJS.Signals | number): number[] {
  // To kill(2), 0 and the negative numbers mean whole groups, and the tree of 1 is the machine.
  if (!Number.isSafeInteger(pid) || (pid <= 1 && pid !== process.pid))
    throw new ExecutionError(`${pid} is not a process that can be signalled`);
  const { signals } = constants;
  const number = typeof signal === 'number' ? signal : signals[signal];
  const members = freeze(pid);
  const includesSelf = members.delete(process.pid);
  const signalled = [...members].filter((member) => send(member, number));
  if (![signals.SIGSTOP, signals.SIGTSTP, signals.SIGTTIN, signals.SIGTTOU].includes(number)) {
    for (const member of members) send(member, signals.SIGCONT);
  }
  if (includesSelf && send(process.pid, number)) signalled.push(process.pid);
  return signalled;
}
