import { endingOf, linesOf, terminated } from '@muster/host';
import { flag, optionalText } from '@muster/runtime';
import { type Dict, type InferFields, str, t, typeName } from '@muster/values';

export const keyValueParameters = {
  separator: t.text.refined('text that is not empty', (text) => text || undefined).default('='),
  append_if_not_found: flag.default(false),
  prepend_if_not_found: flag.default(false),
  count: t.int.default(1).about('How many lines a key keeps. The rest are removed. With -1, all stay.'),
  uncomment: optionalText.about('Characters to remove from the start of a line that has a wanted key.'),
  key_ignore_case: flag.default(false),
  value_ignore_case: flag.default(false),
  prune: flag.default(false).about('Removes the lines of all other keys.'),
};

type Options = InferFields<typeof keyValueParameters>;

function parse(line: string, { separator, uncomment = '' }: Options) {
  let start = 0;
  while (start < line.length && uncomment.includes(line.charAt(start))) start++;
  const split = line.indexOf(separator, start);
  if (split < 0) return undefined;
  // A key keeps its indentation, so one in a block of its own, as after Match in sshd_config, is another key.
  const key = line.slice(start, split).trimEnd();
  return { key, value: line.slice(split + separator.length).trim(), isComment: start > 0 };
}

/** The new text, and the report of it that Salt gives, which is not a unified diff. */
export function withKeyValues(text: string, wanted: Dict, options: Options): { text: string; report: string } {
  const { separator, count } = options;
  const ending = endingOf(text);
  const keyOf = (key: string): string => (options.key_ignore_case ? key.toLowerCase() : key);
  const comparable = (value: string): string => (options.value_ignore_case ? value.toLowerCase() : value).trim();
  const pairs = new Map([...wanted].map(([key, value]) => [keyOf(str(key)), { key: str(key), value, seen: 0 }]));
  let [result, report] = ['', ''];
  for (const line of linesOf(text)) {
    const found = parse(line, options);
    const pair = found && pairs.get(keyOf(found.key));
    const isSurplus = pair ? count >= 0 && pair.seen >= count : options.prune && !/^\s*[#;]/.test(line);
    if (found && !found.isComment && isSurplus) report += `- ${line}`;
    else if (!found || !pair || (found.isComment && (isSurplus || count < 0))) result += line;
    else {
      pair.seen++;
      const isRight = !found.isComment && comparable(found.value) === comparable(str(pair.value));
      const corrected = `${found.key}${separator}${str(pair.value)}`;
      const note = typeof pair.value === 'string' ? '' : ` (from ${typeName(pair.value)} type)`;
      result += isRight ? line : corrected + ending;
      if (!isRight) report += `- ${line}+ ${corrected}${note}\n`;
    }
  }
  const missing = [...pairs.values()].flatMap(({ key, value, seen }) =>
    Array<string>(Math.max(0, (count < 0 ? 1 : count) - seen)).fill(`${key}${separator}${str(value)}`),
  );
  const joined = (mark: string, end: string): string => missing.map((line) => mark + line + end).join('');
  if (missing.length > 0 && options.append_if_not_found) {
    return {
      text: terminated(result, ending) + joined('', ending),
      report: `${report}- <EOF>\n${joined('+ ', '\n')}+ <EOF>\n`,
    };
  }
  if (missing.length === 0 || !options.prepend_if_not_found) return { text: result, report };
  // Each goes to the very top in its turn.
  missing.reverse();
  return { text: joined('', ending) + result, report: `  <SOF>\n${joined('+ ', '\n')}${report}` };
}
