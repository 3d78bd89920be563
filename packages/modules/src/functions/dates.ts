import { strftime } from '@muster/templates';
import { isTruthy, str, t } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { defineFunction, type ExecutionFunction } from '../function.ts';
import { flag } from '../parameters.ts';
import { editGrains } from './grains/store.ts';

function now(format: string): string {
  return strftime(format, Date.now() / 1000);
}

export function dateFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'status.time',
      summary: 'Return the local time, in a format of strftime.',
      example: "'%s'",
      params: { format: t.text.default('%A, %d. %B %Y %I:%M%p') },
      run: ({ format }) => now(format),
    }),
    defineFunction({
      name: 'dnsutil.serial',
      summary: 'Return the serial number of a DNS zone, which is kept in a grain: the date and two digits.',
      example: 'example.com update=True',
      params: { zone: t.text.default(''), update: flag.default(false).about('Store and return the next number.') },
      run({ zone, update }, context) {
        const key = zone === '' ? 'dnsserial' : `dnsserial_${zone}`;
        const firstOfToday = now('%Y%m%d01');
        const stored = context.grains.get(key) ?? null;
        if (!update) return isTruthy(stored) ? stored : firstOfToday;
        return editGrains(context, ({ grains, save }) => {
          const last = Number(str(grains.get(key) ?? 0));
          if (!Number.isSafeInteger(last)) throw new ExecutionError(`the grain ${key} is not a serial number`);
          const next = String(Math.max(last + 1, Number(firstOfToday)));
          save(new Map([[key, next]]));
          return next;
        });
      },
    }),
  ];
}
