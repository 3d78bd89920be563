import { defineFunction, type ExecutionFunction } from '@muster/runtime';
import { execute } from './execute.ts';
import { command, commandSignature } from './parameters.ts';
import { VARIANTS } from './variants.ts';

export function commandRunners(): ExecutionFunction[] {
  return VARIANTS.map(({ name, summary, order, adjust, pick, shown }) =>
    defineFunction({
      name,
      summary,
      example: "'df -h | tail -1' cwd=/srv",
      ...commandSignature({ cmd: command }, order),
      async run(bound, context) {
        const runner = name === 'cmd.retcode' ? context.conditions : undefined;
        return pick(await execute(bound.cmd, { ...bound, ...adjust?.(bound) }, context, { runner, shown }));
      },
    }),
  );
}
