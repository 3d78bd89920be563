import type { Grains, Machine } from './machine.ts';

/** By grain: its file in /sys/class/dmi/id. */
const FIRMWARE_FILES = {
  biosversion: 'bios_version',
  biosvendor: 'bios_vendor',
  biosreleasedate: 'bios_date',
  boardname: 'board_name',
  manufacturer: 'sys_vendor',
  productname: 'product_name',
  serialnumber: 'product_serial',
  uuid: 'product_uuid',
};

const SECURE_BOOT = '/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c';

/** By PCI vendor id. */
const GPU_VENDORS: Readonly<Record<string, string>> = {
  '0x1002': 'amd',
  '0x1013': 'cirrus logic',
  '0x102b': 'matrox',
  '0x10de': 'nvidia',
  '0x15ad': 'vmware',
  '0x1a03': 'aspeed',
  '0x8086': 'intel',
};

function cpuGrains(machine: Machine): Grains {
  const info = machine.read('/proc/cpuinfo');
  const field = (names: string): string | undefined => new RegExp(`^(?:${names})[ \\t]*: *(.*)$`, 'm').exec(info)?.[1];
  return {
    cpuarch: machine.facts.cpuArchitecture,
    num_cpus: info.match(/^processor\b/gm)?.length ?? 0,
    cpu_model: field('model name|cpu|Processor') ?? 'Unknown',
    cpu_flags: field('flags|Features|features')?.split(' ').filter(Boolean) ?? [],
  };
}

function memoryGrains(machine: Machine): Grains {
  const info = machine.read('/proc/meminfo');
  const mebibytes = (name: string): number =>
    Math.floor(Number(new RegExp(`^${name}: *(\\d+)`, 'm').exec(info)?.[1] ?? 0) / 1024);
  return { mem_total: mebibytes('MemTotal'), swap_total: mebibytes('SwapTotal') };
}

function firmwareGrains(machine: Machine): Grains {
  const grains: Grains = {
    efi: machine.has('/sys/firmware/efi'),
    // Four bytes of attributes, then the value.
    'efi-secure-boot': machine.read(SECURE_BOOT).endsWith('\x01'),
  };
  for (const [grain, file] of Object.entries(FIRMWARE_FILES)) {
    const path = `/sys/class/dmi/id/${file}`;
    if (machine.has(path)) grains[grain] = grain === 'uuid' ? machine.read(path).toLowerCase() : machine.read(path);
  }
  return grains;
}

function diskGrains(machine: Machine): Grains {
  const disks: string[] = [];
  const ssds: string[] = [];
  for (const name of machine.list('/sys/block')) {
    if (machine.resolve(`/sys/block/${name}`)?.includes('/virtual/')) continue;
    const rotational = machine.read(`/sys/block/${name}/queue/rotational`);
    if (rotational !== '') (rotational === '0' ? ssds : disks).push(name);
  }
  return { disks, ssds };
}

export function gpuGrains(machine: Machine): Grains {
  const gpus = machine
    .list('/sys/bus/pci/devices')
    .map((address) => `/sys/bus/pci/devices/${address}`)
    .filter((device) => machine.read(`${device}/class`).startsWith('0x03'))
    .map((device) => ({
      vendor: GPU_VENDORS[machine.read(`${device}/vendor`)] ?? 'unknown',
      // What lspci calls a device that it has no name for: its list of names is too large to read here.
      model: `Device ${machine.read(`${device}/device`).slice(2)}`,
    }));
  return { num_gpus: gpus.length, gpus };
}

export function hardwareGrains(machine: Machine): Grains {
  return {
    ...cpuGrains(machine),
    ...memoryGrains(machine),
    ...firmwareGrains(machine),
    ...diskGrains(machine),
  };
}
