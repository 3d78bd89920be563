// Each other file in this folder gives one group of the core grains. They read the system through a `Machine`, so that
// a test can describe any distribution or hardware.
import { type MinionConfig, readGrainsFile } from '@muster/config';
import { type Dict, deepCopy, dict, mergeDeep } from '@muster/values';
import { distributionGrains } from './distribution.ts';
import { gpuGrains, hardwareGrains } from './hardware.ts';
import { interfaceGrains } from './interfaces.ts';
import { Machine } from './machine.ts';
import { nameGrains } from './names.ts';
import { runtimeGrains } from './runtime.ts';
import { systemGrains } from './system.ts';
import { virtualGrains } from './virtual.ts';

const LOOPBACK_OR_LINK_LOCAL = /^(127\.|::1$|fe80:)/;

async function coreGrains(config: MinionConfig, machine: Machine): Promise<Dict> {
  const hardware = hardwareGrains(machine);
  const interfaces = interfaceGrains(machine);
  const toName = config.enable_fqdns_grains ? [...interfaces.ipv4, ...interfaces.ipv6] : [];
  return dict({
    ...runtimeGrains(machine, config),
    ...distributionGrains(machine),
    ...systemGrains(machine),
    ...hardware,
    ...(config.enable_gpu_grains && config.enable_lspci ? gpuGrains(machine) : {}),
    ...virtualGrains(machine, hardware),
    ...interfaces,
    ...(await nameGrains(
      machine,
      toName.filter((address) => !LOOPBACK_OR_LINK_LOCAL.test(address)),
    )),
  });
}

/** The core grains, overridden in turn by `custom` ones, the `grains` file and the `grains` option. */
export async function collectGrains(
  config: MinionConfig,
  machine: Machine = new Machine(),
  custom?: (core: Dict) => Promise<Dict[]>,
): Promise<Dict> {
  const core = await coreGrains(config, machine);
  const layers = [...((await custom?.(core)) ?? []), readGrainsFile(config), deepCopy(config.grains)];
  if (config.grains_deep_merge) return layers.reduce((all, layer) => mergeDeep(all, layer), core);
  return new Map([core, ...layers].flatMap((layer) => [...layer]));
}
