// Which jobs reboot a machine, as far as that can be known. What a shell command does cannot be, so its starter has to say.
import type { FunctionCall } from '@muster/protocol';
import { callArguments, isDict, isTruthy, type Value } from '@muster/values';

const REBOOT = 'system.reboot';

/** The seconds after which one of the calls reboots the machine, if one does. */
export function rebootDelayOf(calls: readonly FunctionCall[]): number | undefined {
  const call = calls.find(({ fun }) => fun === REBOOT);
  if (!call) return undefined;
  const { args, kwargs } = callArguments(call.arg);
  return 60 * (Number(args[0] ?? kwargs.get('at_time')) || 0);
}

/** Whether a `module` state has really called `system.reboot`, by either of its two ways to name a function. */
export function hasRebootingState(returned: Value): boolean {
  if (!isDict(returned)) return false;
  return [...returned].some(([key, state]) => {
    if (typeof key !== 'string' || !isDict(state)) return false;
    // A job of several functions has a state run under each.
    if (key.startsWith('state.')) return hasRebootingState(state);
    const changes = state.get('changes') ?? null;
    if (!key.startsWith('module_|-') || state.get('result') !== true || !isDict(changes) || !isTruthy(changes))
      return false;
    return changes.has(REBOOT) || state.get('name') === REBOOT;
  });
}
