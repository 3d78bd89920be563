import { release, type } from 'node:os';
import { MUSTER_VERSION, SALT_VERSION } from '@muster/config';

/** Starts as Salt's line does, because scripts take its second word. */
export function versionLine(program: string): string {
  return program === 'muster'
    ? `muster ${MUSTER_VERSION} (Salt ${SALT_VERSION})`
    : `${program} ${SALT_VERSION} (Muster ${MUSTER_VERSION})`;
}

export function versionsReport(): string {
  const sections = {
    'Salt Version': { Salt: SALT_VERSION, Muster: MUSTER_VERSION },
    'Dependency Versions': { Node: process.versions.node, OpenSSL: process.versions.openssl },
    'System Versions': { machine: process.arch, release: release(), system: type() },
  };
  return Object.entries(sections)
    .map(([title, rows]) =>
      [`${title}:`, ...Object.entries(rows).map(([name, version]) => `${name.padStart(14)}: ${version}`)].join('\n'),
    )
    .join('\n\n');
}
