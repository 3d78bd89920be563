import { oneWord } from '@muster/host';
import { defineState, planSteps, type State } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { type ApachePart, isAvailableInApache, isEnabledInApache, switchInApache } from './program.ts';

function switching(noun: string, part: ApachePart, verb: 'enabled' | 'disabled'): State {
  const isOn = verb === 'enabled';
  return defineState({
    name: `apache_${noun}.${verb}`,
    summary: `Make sure that an Apache ${noun} is ${verb}.`,
    params: { name: oneWord },
    async plan({ name }, context) {
      if ((await isEnabledInApache(context, part, name)) === isOn) return unchanged(`${name} is ${verb}`);
      if (isOn && name !== 'default' && !isAvailableInApache(context, part, name))
        return blocked(`Apache has no ${noun} ${name}`);
      const changes = isOn ? { old: null, new: name } : { old: name, new: null };
      return planSteps(`The Apache ${noun} ${name}`, [
        { verb, changes, apply: (acting) => switchInApache(acting, part, name, isOn) },
      ]);
    },
  });
}

export function apacheStates(): State[] {
  return (['enabled', 'disabled'] as const).flatMap((verb) => [
    switching('module', 'mod', verb),
    switching('conf', 'conf', verb),
    switching('site', 'site', verb),
  ]);
}
