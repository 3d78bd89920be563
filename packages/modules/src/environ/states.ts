import { guardedUrl } from '@muster/host';
import { defineState, planChange, routine, type State } from '@muster/runtime';
import { unchanged } from '@muster/states';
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
        return routine(
          planChange(
            { would: 'Would set the variables', done: 'Set the variables' },
            {
              changes: differing,
              async apply(acting) {
                await setVariables(acting, changes, args.update_minion);
                // As in Salt, the report also has the variables that had their values already.
                return { changes };
              },
            },
          ),
          !args.update_minion,
        );
      },
    }),
  ];
}
