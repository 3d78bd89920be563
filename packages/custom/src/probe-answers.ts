import { encodeWithinLimits } from '@muster/protocol';
import type { MinionRuntime } from '@muster/runtime';
import { messageOf, type Plain } from '@muster/values';
import { customLanguages } from './languages.ts';
import type { ProbeRequest } from './probe.ts';
import { scriptMembers } from './script/language.ts';

/** The other end of `probe`: one encoded answer for each source, in order. */
export async function* probeAnswers(
  runtime: MinionRuntime,
  { question, sources }: ProbeRequest,
): AsyncIterable<Buffer> {
  const languages = customLanguages();
  for (const source of sources) {
    try {
      const language = languages.find((each) => each.handles(source.path));
      const value: Plain | undefined =
        question === 'members' ? scriptMembers(source) : await language?.grainsOf(runtime, source);
      yield encodeWithinLimits({ value });
    } catch (error) {
      yield encodeWithinLimits({ problem: messageOf(error) });
    }
  }
}
