import { type Dict, float, int, MusterError, OrderedDict, type Value } from '@muster/values';
import { parse, TomlError } from 'smol-toml';

function converted(parsed: unknown): Value {
  if (typeof parsed === 'bigint') return int(parsed);
  if (typeof parsed === 'number') return float(parsed);
  if (typeof parsed !== 'object') return parsed as string | boolean;
  // Dates stay text, as they do in YAML.
  if (parsed instanceof Date) return parsed.toISOString().replace('.000', '');
  if (Array.isArray(parsed)) return parsed.map(converted);
  return new OrderedDict(Object.entries(parsed ?? {}).map(([key, member]) => [key, converted(member)]));
}

export function parseToml(text: string): Dict {
  try {
    return converted(parse(text, { integersAsBigInt: true, maxDepth: 200 })) as Dict;
  } catch (error) {
    // The names of tables nest without a limit in the library.
    if (error instanceof RangeError) throw new MusterError('LIMIT_EXCEEDED', 'its tables are nested too deeply');
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the text, which may hold secrets.
    const [problem = ''] = error.message.replace('Invalid TOML document: ', '').split('\n');
    throw new MusterError('INVALID_VALUE', `line ${error.line}, column ${error.column}: ${problem}`);
  }
}
