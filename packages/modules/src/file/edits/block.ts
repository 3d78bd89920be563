import { ExecutionError, endingOf, linesOf, terminated } from '@muster/host';
import { backupSuffix, flag, neverEmpty, optionalText } from '@muster/runtime';
import { type InferFields, pythonRegex, t } from '@muster/values';

/** In the order in which `file.blockreplace` takes them by position. */
export const blockParameters = {
  marker_start: t.text.default('#-- start managed zone --'),
  marker_end: t.text.default('#-- end managed zone --'),
  content: neverEmpty(t.text.default('')),
  append_if_not_found: flag.default(false),
  prepend_if_not_found: flag.default(false),
  backup: backupSuffix,
};

export const blockPlacement = {
  append_newline: flag.optional().about('Whether a newline follows the content. By default, if it lacks one.'),
  insert_before_match: optionalText.about('A new block goes before the first line that this expression matches.'),
  insert_after_match: optionalText.about('A new block goes after the first line that this expression matches.'),
};

type Block = InferFields<typeof blockParameters & typeof blockPlacement>;

function placeFor(lines: readonly string[], block: Block): number {
  if (block.prepend_if_not_found) return 0;
  if (block.append_if_not_found) return lines.length;
  const pattern = block.insert_before_match ?? block.insert_after_match;
  if (pattern === undefined) throw new ExecutionError(`no line has the marker ${block.marker_start}`);
  const regex = pythonRegex(pattern);
  const index = lines.findIndex((line) => regex.test(line));
  if (index < 0) throw new ExecutionError(`no line has the marker ${block.marker_start} or matches ${pattern}`);
  return block.insert_before_match === undefined ? index + 1 : index;
}

export function withBlock(text: string, block: Block): string {
  const { marker_start: start, marker_end: end, content, append_newline = !content.endsWith('\n') } = block;
  const ways = [
    block.append_if_not_found,
    block.prepend_if_not_found,
    block.insert_before_match,
    block.insert_after_match,
  ];
  if (ways.filter(Boolean).length > 1) throw new ExecutionError('a new block can go in one place only');
  if (start === '' || end === '') throw new ExecutionError('a marker cannot be empty');
  const ending = endingOf(text);
  const body = (append_newline ? `${content}\n` : content).replace(/\r?\n/g, ending);
  const lines = linesOf(text);
  if (!text.includes(start)) {
    const at = placeFor(lines, block);
    return `${terminated(lines.slice(0, at).join(''), ending)}${start}${ending}${body}${end}${ending}${lines.slice(at).join('')}`;
  }
  let [result, isInside] = ['', false];
  for (const line of lines) {
    if (!isInside) {
      result += line;
      isInside = line.includes(start);
    } else if (line.includes(end)) {
      result += body + line.slice(line.indexOf(end));
      isInside = false;
    }
  }
  if (isInside) throw new ExecutionError(`the block is not closed by a line with ${end}`);
  return result;
}
