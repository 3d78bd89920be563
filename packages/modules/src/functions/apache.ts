import { defineFunction, type ExecutionFunction } from '../function.ts';
import { oneWord } from '../settings/lines.ts';
import { type ApachePart, isEnabledInApache, switchInApache } from '../tools/apache.ts';

function functionsFor(part: ApachePart): ExecutionFunction[] {
  const params = { [part]: oneWord };
  const nameIn = (bound: Record<string, unknown>): string => String(bound[part]);
  const switching = (isOn: boolean): ExecutionFunction =>
    defineFunction({
      name: `apache.a2${isOn ? 'en' : 'dis'}${part}`,
      summary: `${isOn ? 'Enable' : 'Disable'} an Apache ${part}.`,
      params,
      run: async (bound, context) => (await switchInApache(context, part, nameIn(bound), isOn)).trim(),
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
