import { defineFunction, type ExecutionFunction } from '@muster/runtime';
import { str, t } from '@muster/values';

export function logFunctions(): ExecutionFunction[] {
  const levels = {
    debug: 'debug',
    info: 'info',
    warning: 'warn',
    error: 'error',
    critical: 'fatal',
    exception: 'error',
  } as const;
  return Object.entries(levels).map(([name, level]) =>
    defineFunction({
      name: `log.${name}`,
      summary: `Write a message to the log as ${name}.`,
      params: { message: t.any },
      run({ message }, { log }) {
        log[level](str(message));
        return true;
      },
    }),
  );
}
