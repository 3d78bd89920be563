import { ExecutionError } from '@muster/host';
import { type ExternalPillar, type MinionRuntime, sourceArguments } from '@muster/runtime';
import { compileTarget } from '@muster/targeting';
import { type Dict, str, t, type Value } from '@muster/values';

/** A term on the pillar is judged by what has been compiled so far, and is unknown before `pillar_roots` are. */
export function isInNodegroup({ config, grains }: MinionRuntime, name: string, pillar: Dict): boolean {
  const minion = { id: config.id, grains, pillar: config.ext_pillar_first ? undefined : pillar };
  const verdict = compileTarget(name, 'nodegroup', { nodegroups: config.nodegroups }).matches(minion);
  if (verdict === undefined) throw new ExecutionError(`the nodegroup ${name} depends on data that is not known`);
  return verdict;
}

export const nodegroupsPillar: ExternalPillar = {
  name: 'nodegroups',
  check: readArguments,
  open:
    ({ runtime }) =>
    async (argument, pillar) => {
      const names = [...runtime.config.nodegroups.keys()].map(str);
      return new Map([
        [readArguments(argument).pillar_name, names.filter((name) => isInNodegroup(runtime, name, pillar))],
      ]);
    },
};

function readArguments(argument: Value) {
  return sourceArguments({ pillar_name: t.text.defaultIfEmpty('nodegroups') }, argument);
}
