import { complaintOf, ExecutionError, tryTool } from '@muster/host';
import type { ExternalPillar, MinionRuntime } from '@muster/runtime';
import { type Dict, dict, isDict, isList, messageOf, parseJson, parseYaml, type Value } from '@muster/values';

const ID_VARIABLE = 'MUSTER_MINION_ID';
/** A little under the whole of `pillar_timeout`, so that the error can still name the source. */
const SHARE_OF_TIMEOUT = 0.9;

/**
 * Replaces `%s`. An id that means something to the shell never enters the script: it is read from a variable, quoted
 * to suit the place.
 */
export function withMinionId(command: string, id: string): string {
  if (/^[\w.@-]+$/.test(id)) return command.replaceAll('%s', id);
  const variable = `\${${ID_VARIABLE}}`;
  const open: string[] = [];
  return command.replace(/%s|\\[\\"`$()]|\\'|\$\(|['"`()]/g, (token) => {
    const inside = open.at(-1);
    if (token === '%s') return inside === '"' ? variable : inside === "'" ? `'"${variable}"'` : `"${variable}"`;
    if (inside === "'") {
      if (token.endsWith("'")) open.pop();
    } else if (token === inside || (token === ')' && inside === '(')) open.pop();
    else if (token === '$(' || (token === '(' && inside !== '"')) open.push('(');
    else if (token === '`' || token === '"' || (token === "'" && inside !== '"')) open.push(token);
    return token;
  });
}

/** The log gets what the command printed. The minion does not, since that may be about other minions. */
async function commandPillar(runtime: MinionRuntime, format: 'YAML' | 'JSON', argument: Value): Promise<Dict> {
  const { config, log } = runtime;
  const command = isDict(argument)
    ? argument.get('command')
    : isList(argument) && argument.length === 1
      ? argument[0]
      : argument;
  if (typeof command !== 'string') throw new ExecutionError('its argument is not a command');
  const result = await tryTool(runtime, ['/bin/sh', '-c', withMinionId(command, config.id)], {
    env: { [ID_VARIABLE]: config.id },
    timeoutMs: Math.round(config.pillar_timeout * 1000 * SHARE_OF_TIMEOUT),
  });
  if (result.retcode !== 0)
    throw new ExecutionError(
      `its command ended with status ${result.retcode}\n${complaintOf({ ...result, stdout: '' })}`,
    );
  if (result.stderr.trim()) log.debug(`An ext_pillar command said: ${complaintOf(result)}`);
  let data: Value;
  try {
    data = format === 'YAML' ? parseYaml(result.stdout) : parseJson(result.stdout);
  } catch (error) {
    throw new ExecutionError(`its command did not print ${format}\n${messageOf(error)}`);
  }
  if (data !== null && !isDict(data)) throw new ExecutionError('its command did not print a dictionary');
  return data ?? dict();
}

export function commandPillars(): ExternalPillar[] {
  return (['YAML', 'JSON'] as const).map((format) => ({
    name: `cmd_${format.toLowerCase()}`,
    open:
      ({ runtime }) =>
      (argument) =>
        commandPillar(runtime, format, argument),
  }));
}
