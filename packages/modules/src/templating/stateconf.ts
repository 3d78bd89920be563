import { defineState, type State } from '@muster/runtime';
import { unchanged } from '@muster/states';
import { t } from '@muster/values';

export function stateconfStates(): State[] {
  return ['stateconf.set', 'stateconf.context'].map((name) =>
    defineState({
      name,
      summary: 'Do nothing. The stateconf renderer gives its arguments to the template.',
      params: { name: t.text },
      keywords: true,
      readOnly: true,
      plan: () => unchanged('It only holds settings and requisites'),
    }),
  );
}
