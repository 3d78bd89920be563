import { defineFunction, type ExecutionFunction, type FunctionContext, flag, textList } from '@muster/runtime';
import { dict } from '@muster/values';
import { editGrains } from '../grains/index.ts';
import { DISABLED_GRAIN, disabledStates } from './execution.ts';

function saveDisabled(context: FunctionContext, edit: (disabled: string[]) => string[]): Promise<void> {
  return editGrains(context, ({ grains, save }) =>
    save(dict({ [DISABLED_GRAIN]: edit(disabledStates({ ...context, grains })) })),
  );
}

export function stateControls(): ExecutionFunction[] {
  const states = textList.about('highstate, names of state files, or state functions such as pkg.*.');
  return [
    defineFunction({
      name: 'state.running',
      summary: 'List the state runs that are under way.',
      params: { concurrent: flag.default(false) },
      async run({ concurrent }, { services }) {
        const jobs = concurrent ? [] : await services.jobs.running();
        return jobs
          .filter(({ fun, yields }) => !yields && [fun].flat().some((name) => name.startsWith('state.')))
          .map(({ fun, pid, jid }) => `${fun} is running as PID ${pid}, with jid ${jid}`);
      },
    }),
    defineFunction({
      name: 'state.clear_cache',
      summary: 'Give the empty list of cached runs that were removed. Each run compiles its states anew.',
      run: () => [],
    }),
    defineFunction({
      name: 'state.disable',
      summary: 'Keep states from running on this minion until they are enabled again.',
      example: 'highstate',
      params: { states },
      async run({ states }, context) {
        await saveDisabled(context, (disabled) => [...new Set([...disabled, ...states])]);
        return { res: true, msg: `Disabled: ${states.join(', ')}` };
      },
    }),
    defineFunction({
      name: 'state.enable',
      summary: 'Undo state.disable.',
      example: 'highstate',
      params: { states },
      async run({ states }, context) {
        await saveDisabled(context, (disabled) => disabled.filter((name) => !states.includes(name)));
        return { res: true, msg: `Enabled: ${states.join(', ')}` };
      },
    }),
    defineFunction({
      name: 'state.list_disabled',
      summary: 'List what state.disable has disabled.',
      run: (_, context) => disabledStates(context),
    }),
  ];
}
