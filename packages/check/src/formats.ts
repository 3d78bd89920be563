// The outlines of files that are not plain YAML.
import {
  absoluteId,
  HOLE,
  parseToml,
  type Rewriting,
  rewriteStates,
  type Sketch,
  stagesFor,
  stateconfOptions,
  type TemplateSource,
} from '@muster/templates';
import { isDict, MusterError, str, type Value } from '@muster/values';
import type { Outline, Outlines } from './outline.ts';
import type { Report } from './report.ts';

/** The renderers of a file, with those that stateconf runs in its place. `stateconf` has its flags, if it is used. */
export function pipelineOf(source: TemplateSource, options: Parameters<typeof stagesFor>[1]) {
  const stages = stagesFor(source, options);
  const stage = stages.find(({ name }) => name === 'stateconf');
  const { flags, pipeline } = stage ? stateconfOptions(stage.argline) : {};
  const inner = pipeline ? stagesFor({ ...source, text: `#!${pipeline}` }, options) : [];
  return {
    stages: stages.flatMap((each) => (each === stage ? inner : [each])).map(({ name }) => name),
    stateconf: flags,
  };
}

/** The library tells no lines, so an entry's place is the first line that has its key. */
export function tomlOutlines(sketches: readonly Sketch[], file: string, report: Report): Outlines | undefined {
  const parts: Outline[] = [];
  for (const sketch of sketches) {
    const isPlain = sketch.every(
      ({ text, isGap, branch }) => !isGap && !HOLE.test(text) && branch === sketch[0]?.branch,
    );
    const placeOf = ([key = '']: readonly Value[]) => {
      const found = sketch.find(({ text }) => text.includes(str(key)));
      return { file, line: found?.line ?? 1, guard: found?.guard };
    };
    try {
      parts.push({ data: parseToml(sketch.map(({ text }) => `${text}\n`).join('')), placeOf, isExact: () => isPlain });
    } catch (error) {
      if (!(error instanceof MusterError)) throw error;
      const [, line = 1, problem = error.message] = /^line (\d+), column \d+: (.*)/.exec(error.message) ?? [];
      const place = { file, line: sketch[Number(line) - 1]?.line ?? 1 };
      if (isPlain) report.error(place, 'syntax', `invalid TOML: ${problem}`);
      else report.unchecked(place, 'syntax', `this file, which is not TOML until it is rendered (${problem})`);
      return undefined;
    }
  }
  const gaps = sketches.flat().filter(({ isGap }) => isGap);
  return { parts, gaps: gaps.map(({ line }) => ({ place: { file, line }, mayDeclare: true, isWritten: true })) };
}

/** With the IDs and the further states that the stateconf renderer gives. The order of a sketch says nothing, so `-o` is left out. */
export function afterStateconf(outline: Outline, rewriting: Rewriting): Outline {
  const { data } = outline;
  if (!isDict(data)) return outline;
  const written = new Map<Value, Value>([...data.keys()].map((id) => [absoluteId(str(id), rewriting.sls), id]));
  return {
    data: rewriteStates(data, { ...rewriting, flags: rewriting.flags.replace('o', '') }),
    // A name may have been put before a state's arguments, so only the state's own line is known.
    placeOf: ([id = null, ...rest]) => outline.placeOf([written.get(id) ?? id, ...rest.slice(0, 1)]),
    isExact: (id) => written.has(id) && outline.isExact(written.get(id) ?? id),
  };
}
