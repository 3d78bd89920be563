import {
  anyValue,
  choiceParameters,
  chooseEntry,
  defineFunction,
  delimiter,
  type ExecutionFunction,
  flag,
  moot,
  valueAt,
  valuesAt,
} from '@muster/runtime';
import { type Dict, str, t, traverse, type Value } from '@muster/values';

const PLACEHOLDERS: Readonly<Record<string, string>> = {
  id: 'MINION.DOMAINNAME',
  fqdn: 'MINION.DOMAINNAME',
  domain: 'DOMAINNAME',
  host: 'MINION',
  localhost: 'MINION',
  nodename: 'MINION',
};

function sanitized(grains: Dict): Dict {
  const result = new Map(grains);
  for (const [key, placeholder] of Object.entries(PLACEHOLDERS)) if (result.has(key)) result.set(key, placeholder);
  const serial: Value | undefined = result.get('serialnumber');
  if (typeof serial === 'string') {
    result.set('serialnumber', serial.slice(0, Math.floor(serial.length * 0.75)).padEnd(serial.length, 'X'));
  }
  return result;
}

export function grainReaders(): ExecutionFunction[] {
  const fallback = anyValue('', 'What to return for a grain that is not set.');
  const sanitize = flag.default(false).about('Masks the values that identify the machine.');
  const getter = (name: string): ExecutionFunction =>
    defineFunction({
      name,
      summary: 'Return one grain, or a part of it.',
      example: 'ip4_interfaces:eth0',
      quick: true,
      params: { key: t.text, default: fallback, delimiter, ordered: moot('Dictionaries always keep their order.') },
      run: (bound, { grains }) => valueAt(grains, bound.key, bound.delimiter, bound.default),
    });
  return [
    getter('grains.get'),
    getter('grains.fetch'),
    defineFunction({
      name: 'grains.item',
      summary: 'Return the named grains.',
      example: 'os osrelease',
      outputter: 'nested',
      quick: true,
      rest: t.text,
      options: { default: fallback, delimiter, sanitize },
      keywords: true,
      run(bound, { grains }) {
        const picked = valuesAt(grains, bound.rest, bound.delimiter, bound.default);
        return bound.sanitize ? sanitized(picked) : picked;
      },
    }),
    defineFunction({
      name: 'grains.items',
      summary: 'Return all the grains.',
      outputter: 'nested',
      quick: true,
      params: { sanitize },
      run: (bound, { grains }) => (bound.sanitize ? sanitized(grains) : grains),
    }),
    defineFunction({
      name: 'grains.ls',
      summary: 'List the names of the grains.',
      quick: true,
      run: (_, { grains }) => [...grains.keys()].sort(),
    }),
    defineFunction({
      name: 'grains.has_value',
      summary: 'Say whether a grain is set.',
      example: 'site:rack',
      quick: true,
      params: { key: t.text },
      run: ({ key }, { grains }) => traverse(grains, key, ':') !== undefined,
    }),
    defineFunction({
      name: 'grains.equals',
      summary: 'Say whether a grain, read as text, is the given value.',
      example: 'os Debian',
      quick: true,
      params: { key: t.text, value: t.any },
      run: ({ key, value }, { grains }) => str(valueAt(grains, key, ':', '')) === str(value),
    }),
    defineFunction({
      name: 'grains.filter_by',
      summary: 'Pick the entry of a dictionary whose key matches a grain. Keys may be globs.',
      example: "'{Debian: apache2, RedHat: httpd}'",
      quick: true,
      params: { lookup_dict: t.dict, grain: t.text.default('os_family'), ...choiceParameters() },
      run: (bound, { grains }) => chooseEntry(bound.lookup_dict, traverse(grains, bound.grain, ':'), bound),
    }),
  ];
}
