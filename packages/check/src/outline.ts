import { HOLE, type Sketch, type SketchLine } from '@muster/templates';
import { isDict, parseYamlDocument, type Value, YamlError } from '@muster/values';
import type { Place, Report } from './report.ts';

/** The data of a sketch, or of a part of one. What is computed is a `HOLE` in its texts. */
export interface Outline {
  readonly data: Value;
  placeOf(path: readonly Value[]): Place;
  /** Whether the top-level entry with this key is written just so in every render that has it. */
  isExact(key: Value): boolean;
}

export interface Outlines {
  readonly parts: Outline[];
  /** Where states, or their arguments, may be written that the outline lacks: by a tag (`isWritten`), or in faulty YAML. */
  readonly gaps: { readonly place: Place; readonly mayDeclare: boolean; readonly isWritten: boolean }[];
}

const isContent = ({ text, isGap }: SketchLine): boolean => !isGap && /^\s*[^\s#]/.test(text);
const depthOf = ({ text }: SketchLine): number => text.search(/\S|$/);

/** One for each top-level key. */
function blocksOf(sketch: Sketch): Sketch[] {
  const first = sketch.find(isContent);
  const blocks: SketchLine[][] = [[]];
  for (const line of sketch) {
    if (first && isContent(line) && depthOf(line) <= depthOf(first) && !/^\s*[-\]}]/.test(line.text)) blocks.push([]);
    blocks.at(-1)?.push(line);
  }
  return blocks;
}

function isExact(block: Sketch): boolean {
  return !block.some(({ isGap }) => isGap) && new Set(block.filter(isContent).map(({ branch }) => branch)).size <= 1;
}

function parse(sketch: Sketch, file: string, isYamlex: boolean): Outline | YamlError {
  try {
    const { value, lineOf } = parseYamlDocument(sketch.map(({ text }) => `${text}\n`).join(''), { isYamlex });
    const sourceOf = (path: readonly Value[]): SketchLine | undefined => {
      const index = (lineOf(path) ?? 1) - 1;
      // A state without arguments is a text, often on the line after its ID.
      const isText = path.length > 1 && isDict(value) && typeof value.get(path[0] ?? null) === 'string';
      return isText && /:\s*$/.test(sketch[index]?.text ?? '')
        ? sketch.slice(index + 1).find(isContent)
        : sketch[index];
    };
    const inexact = new Set(blocksOf(sketch).flatMap((block) => (isExact(block) ? [] : block)));
    return {
      data: value,
      placeOf: (path) => ({
        file,
        line: sourceOf(path)?.line ?? 1,
        guard: sourceOf(path)?.guard,
      }),
      isExact: (key) => !inexact.has(sourceOf([key]) as SketchLine),
    };
  } catch (error) {
    if (error instanceof YamlError) return error;
    throw error;
  }
}

/** A gap under a list item is only part of an argument's value. */
function gapsOf(sketch: Sketch, file: string): Outlines['gaps'] {
  const open: SketchLine[] = [];
  const gaps: Outlines['gaps'] = [];
  for (const line of sketch) {
    const owners = open.filter((owner) => depthOf(owner) < depthOf(line));
    if (isContent(line)) open.splice(0, open.length, ...owners, line);
    else if (line.isGap && !owners.some(({ text }) => /^\s*-/.test(text)))
      gaps.push({ place: { file, line: line.line }, mayDeclare: owners.length < 2, isWritten: true });
  }
  return gaps;
}

/** Whether every render that writes the faulty line has the fault. */
function isSure(lines: Sketch, { line, problem }: YamlError): boolean {
  const written = lines.slice(0, line).filter((one) => one.isGap || isContent(one));
  const branch = written.at(-1)?.branch ?? '';
  if (written.some((one) => one.isGap || !branch.startsWith(one.branch))) return false;
  // What is computed could mend a fault beside it, though a value cannot mend the indentation of the next key.
  const mayMend = ({ text }: SketchLine): boolean =>
    HOLE.test(/indentation|line up/.test(problem) ? text.replace(/: .*/, '') : text);
  return !written.slice(-2).some(mayMend);
}

/** Reads sketches as YAML. A fault is an error only where no render could avoid it. */
export function outlinesOf(sketches: readonly Sketch[], file: string, report: Report, isYamlex = false): Outlines {
  const outlines: Outlines = { parts: [], gaps: sketches.flatMap((sketch) => gapsOf(sketch, file)) };
  const placeIn = (lines: Sketch, { line }: YamlError): Place => ({
    file,
    line: (lines[line - 1] ?? lines.at(-1))?.line ?? 1,
  });

  for (const sketch of sketches) {
    const whole = parse(sketch, file, isYamlex);
    if (!(whole instanceof YamlError)) {
      outlines.parts.push(whole);
      continue;
    }
    const isReported = isSure(sketch, whole);
    if (isReported) report.error(placeIn(sketch, whole), 'syntax', `invalid YAML: ${whole.problem}`);
    // Branches that exclude each other may repeat an ID, and one fault should not hide the rest of the file.
    for (const block of blocksOf(sketch)) {
      const part = parse(block, file, isYamlex);
      if (!(part instanceof YamlError)) {
        outlines.parts.push(part);
        continue;
      }
      const place = placeIn(block, part);
      outlines.gaps.push({ place, mayDeclare: true, isWritten: false });
      if (isReported) continue;
      // An anchor may be in another block.
      if (isSure(block, part) && !/alias|anchor/.test(part.problem))
        report.error(place, 'syntax', `invalid YAML: ${part.problem}`);
      else report.unchecked(place, 'syntax', `this entry, which is not YAML until it is rendered (${part.problem})`);
    }
  }
  return outlines;
}
