import { guardedUrl } from '@muster/host';
import { defineCustomState as defineState, type State } from '@muster/runtime';
import { change, unchanged } from '@muster/states';
import { isDict, str, t } from '@muster/values';
import { environOptions, setVariables, wantedVariables } from './functions.ts';

export function environStates(): State[] {
  return [
    defineState({
      name: 'environ.setenv',
      summary: 'Set variables for the later states of this run.',
      params: {
        name: t.text,
        value: t.any.about("The named variable's value, or a dictionary of variables."),
        ...environOptions,
      },
      plan(args, context) {
        const changes = wantedVariables(isDict(args.value) ? args.value : new Map([[args.name, args.value]]), args);
        for (const value of changes.values()) guardedUrl(context, str(value));
        if ([...changes].every(([name, value]) => (process.env[str(name)] ?? null) === value))
          return unchanged('The variables have these values');
        const differing = new Map([...changes].filter(([name, value]) => (process.env[str(name)] ?? null) !== value));
        return change({ comment: 'Would set the variables', changes: differing }, async () => {
          await setVariables(context, changes, args.update_minion);
          return { comment: 'Set the variables', changes };
        });
      },
    }),
  ];
}
