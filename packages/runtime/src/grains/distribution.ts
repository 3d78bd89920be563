import { parseAssignments } from '@muster/host';
import type { Grains, Machine } from './machine.ts';

/** By os-release's ID: the `os` and `os_family` that state trees test for. */
const DISTRIBUTIONS = new Map<string, readonly [os: string, family: string]>([
  ['almalinux', ['AlmaLinux', 'RedHat']],
  ['alpine', ['Alpine', 'Alpine']],
  ['amzn', ['Amazon', 'RedHat']],
  ['arch', ['Arch', 'Arch']],
  ['archarm', ['Arch ARM', 'Arch']],
  ['centos', ['CentOS', 'RedHat']],
  ['cloudlinux', ['CloudLinux', 'RedHat']],
  ['debian', ['Debian', 'Debian']],
  ['devuan', ['Devuan', 'Debian']],
  ['fedora', ['Fedora', 'RedHat']],
  ['gentoo', ['Gentoo', 'Gentoo']],
  ['linuxmint', ['Mint', 'Debian']],
  ['manjaro', ['Manjaro', 'Arch']],
  ['nixos', ['NixOS', 'NixOS']],
  ['ol', ['OEL', 'RedHat']],
  ['opensuse', ['SUSE', 'Suse']],
  ['photon', ['VMware Photon OS', 'RedHat']],
  ['pop', ['Pop', 'Debian']],
  ['rhel', ['RedHat', 'RedHat']],
  ['rocky', ['Rocky', 'RedHat']],
  ['sled', ['SUSE', 'Suse']],
  ['sles', ['SUSE', 'Suse']],
  ['sles_sap', ['SUSE', 'Suse']],
  ['suse', ['SUSE', 'Suse']],
  ['ubuntu', ['Ubuntu', 'Debian']],
]);

/** By Node's name for an architecture: dpkg's. */
const DEBIAN_ARCHITECTURES: Readonly<Record<string, string>> = {
  x64: 'amd64',
  ia32: 'i386',
  arm: 'armhf',
  ppc64: 'ppc64el',
};

type Release = ReadonlyMap<string, string>;

function identify(release: Release, name: string): readonly [os: string, family: string] {
  const id = release.get('ID') ?? '';
  if (name === 'CentOS Stream') return [name, 'RedHat'];
  const known = DISTRIBUTIONS.get(id.startsWith('opensuse-') ? 'opensuse' : id);
  if (known) return known;
  const os = name.replace(/ (GNU\/)?Linux$/, '');
  const parent = (release.get('ID_LIKE') ?? '').split(' ').find((like) => DISTRIBUTIONS.has(like));
  return [os, DISTRIBUTIONS.get(parent ?? '')?.[1] ?? os];
}

function releaseNumber(machine: Machine, release: Release): string {
  // CentOS 7 has only its major version in os-release.
  const centos = release.get('ID') === 'centos' ? /\d+(\.\d+)+/.exec(machine.read('/etc/centos-release')) : null;
  return centos?.[0] ?? release.get('VERSION_ID') ?? '';
}

function fingerOf(os: string, fullName: string, number: string): string {
  const name = os === 'Debian' || os === 'Raspbian' ? os : fullName;
  // These number their releases by year and month, so the first part alone does not name one.
  return `${name}-${['Ubuntu', 'Pop', 'NixOS'].includes(os) ? number : number.split('.')[0]}`;
}

function lsbGrains(lsb: Release): Grains {
  return Object.fromEntries(
    [...lsb].filter(([key]) => key.startsWith('DISTRIB_')).map(([key, value]) => [`lsb_${key.toLowerCase()}`, value]),
  );
}

export function distributionGrains(machine: Machine): Grains {
  const { kernel, cpuArchitecture, programArchitecture } = machine.facts;
  const release = parseAssignments(machine.read('/etc/os-release') || machine.read('/usr/lib/os-release'));
  const lsb = parseAssignments(machine.read('/etc/lsb-release'));
  const name = release.get('NAME') ?? lsb.get('DISTRIB_ID') ?? kernel;
  const [os, family] = identify(release, name);
  const fullName = name === 'openSUSE Leap' ? 'Leap' : name;
  const number = releaseNumber(machine, release) || (lsb.get('DISTRIB_RELEASE') ?? '');
  const parts = number.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part));
  const nickname = /\((.+)\)/.exec(release.get('VERSION') ?? '')?.[1];
  const codename =
    release.get('VERSION_CODENAME') ??
    lsb.get('DISTRIB_CODENAME') ??
    (os === 'Rocky' || os === 'AlmaLinux' ? nickname : undefined) ??
    release.get('PRETTY_NAME') ??
    '';
  return {
    os,
    os_family: family,
    osfullname: fullName,
    oscodename: os === 'RedHat' ? (nickname ?? codename) : codename,
    osrelease: number,
    osrelease_info: parts,
    osmajorrelease: typeof parts[0] === 'number' ? parts[0] : undefined,
    osfinger: fingerOf(os, fullName, number),
    osarch: family === 'Debian' ? (DEBIAN_ARCHITECTURES[programArchitecture] ?? programArchitecture) : cpuArchitecture,
    lsb_distrib_id: name,
    lsb_distrib_release: release.get('VERSION_ID'),
    lsb_distrib_codename: codename,
    ...lsbGrains(lsb),
  };
}
