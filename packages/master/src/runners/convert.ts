import { callOf } from '@muster/protocol';
import { compareText, dict, parseJson, str, t, type Value } from '@muster/values';
import { type Runner, runnerDefiner, targetParams } from './context.ts';
import { execute, type FleetCallParts } from './fleet-calls.ts';

const CONVERTED = 'converted';

/** A template, since only the minion knows its paths. The states reach it as a variable, and so are never source. */
const COMMAND = `{% if 'musterversion' in grains %}echo ${CONVERTED}{% else -%}
{{ (salt['pillar.get']('muster:bin', '/opt/muster/bin') ~ '/muster') | quote }} convert compare --brief --out json \\
--config-dir {{ salt['file.dirname'](opts['conf_file']) | quote }} --salt-python {{ grains['pythonexecutable'] | quote }} \\
\${STATES:+-- "$STATES"}{% endif %}`;

const finished = t.record({ stdout: t.string, stderr: t.string });
const comparison = t.record({
  problem: t.string.optional(),
  differences: t.list(t.record({ state: t.string, id: t.string, summary: t.string })),
});

type Verdict = typeof CONVERTED | { readonly problem?: string | undefined; readonly differences?: readonly string[] };

function verdictOf(returned: Value): Verdict {
  if (returned === null) return { problem: 'It did not answer' };
  let complaint = str(returned);
  try {
    const { stdout, stderr } = finished.read(returned);
    if (stdout === CONVERTED) return CONVERTED;
    complaint = stderr || stdout;
    const { problem, differences } = comparison.read(parseJson(stdout));
    return { problem, differences: differences.map(({ state, id, summary }) => `${state} ${id}: ${summary}`) };
  } catch {
    // As where Muster is not installed.
    return { problem: complaint };
  }
}

export const convertRunners: Runner<FleetCallParts>[] = [
  runnerDefiner<FleetCallParts>()({
    name: 'convert.compare',
    summary: "Compare Salt's dry run with Muster's on Salt's minions, and group them by what differs.",
    example: "'web*'",
    params: { ...targetParams, mods: t.text.default('').about('State files to compare, in place of the highstate.') },
    async run({ mods, ...target }, context) {
      const settings = dict({ template: 'jinja', python_shell: true, env: { STATES: mods }, ignore_retcode: true });
      const returns = await execute({ ...target, absent: null }, callOf('cmd.run_all', [COMMAND], settings), context);
      const found = {
        ready: [] as string[],
        converted: [] as string[],
        different: new Map<string, string[]>(),
        unknown: dict(),
      };
      for (const id of [...returns.keys()].map(str).sort(compareText)) {
        const verdict = verdictOf(returns.get(id) ?? null);
        if (verdict === CONVERTED) found.converted.push(id);
        else if (verdict.problem !== undefined) found.unknown.set(id, verdict.problem);
        else if (!verdict.differences?.length) found.ready.push(id);
        else {
          for (const difference of new Set(verdict.differences)) {
            if (!found.different.has(difference)) found.different.set(difference, []);
            found.different.get(difference)?.push(id);
          }
        }
      }
      if (returns.size === 0 || found.different.size + found.unknown.size > 0) context.setRetcode(1);
      return found;
    },
  }),
];
