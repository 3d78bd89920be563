import { createContext, Script } from 'node:vm';
import { MusterError, once } from '@muster/values';

const runner = once(() => ({ script: new Script('work()'), context: createContext({}) }));

/** Only V8's own watchdog can stop a regular expression that backtracks without end. */
export function withinTime<T>(limitMs: number, work: () => T, onTimeout?: () => void): T {
  const { script, context } = runner();
  context.work = work;
  try {
    return script.runInContext(context, { timeout: Math.ceil(limitMs) });
  } catch (error) {
    if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    onTimeout?.();
    throw new MusterError(
      'TARGET_TOO_SLOW',
      `Matching the target took over ${Math.ceil(limitMs)} ms. Simplify its regular expression.`,
    );
  } finally {
    context.work = undefined;
  }
}
