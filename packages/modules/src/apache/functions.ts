import { oneWord } from '@muster/host';
import { defineFunction, type ExecutionFunction, trueOrReason } from '@muster/runtime';
import { type ApachePart, isEnabledInApache, switchInApache } from './program.ts';

function functionsFor(part: ApachePart): ExecutionFunction[] {
  const params = { [part]: oneWord };
  const nameIn = (bound: Record<string, unknown>): string => String(bound[part]);
  const switching = (isOn: boolean): ExecutionFunction =>
    defineFunction({
      name: `apache.a2${isOn ? 'en' : 'dis'}${part}`,
      summary: `${isOn ? 'Enable' : 'Disable'} an Apache ${part}.`,
      params,
      async run(bound, context) {
        const name = nameIn(bound);
        const outcome = await trueOrReason(context, () => switchInApache(context, part, name, isOn));
        const noun = part.replace(/^./, (letter) => letter.toUpperCase());
        const Status = outcome === true ? `${noun} ${name} ${isOn ? 'enabled' : 'disabled'}` : outcome;
        return { Name: `Apache2 ${isOn ? 'Enable' : 'Disable'} ${noun}`, [noun]: name, Status };
      },
    });
  return [
    switching(true),
    switching(false),
    defineFunction({
      name: `apache.check_${part}_enabled`,
      summary: `Tell whether an Apache ${part} is enabled.`,
      params,
      run: (bound, context) => isEnabledInApache(context, part, nameIn(bound)),
    }),
  ];
}

export function apacheFunctions(): ExecutionFunction[] {
  return (['mod', 'conf', 'site'] as const).flatMap(functionsFor);
}
