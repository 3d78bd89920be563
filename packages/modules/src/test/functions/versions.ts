import { MUSTER_VERSION, SALT_VERSION } from '@muster/config';
import { defineFunction, type ExecutionFunction } from '@muster/runtime';
import { type Dict, str } from '@muster/values';

type Sections = Record<string, Record<string, string>>;

function versionSections(grains: Dict): Sections {
  const words = (...names: string[]): string =>
    names
      .map((name) => str(grains.get(name) ?? ''))
      .join(' ')
      .trim();
  const { node, v8, uv, openssl } = process.versions;
  return {
    'Salt Version': { Salt: SALT_VERSION },
    'Muster Version': { Muster: MUSTER_VERSION },
    'Dependency Versions': { 'Node.js': node, V8: v8, libuv: uv, OpenSSL: openssl },
    'System Versions': {
      dist: words('os', 'osrelease', 'oscodename').toLowerCase(),
      locale: 'utf-8',
      machine: words('cpuarch'),
      release: words('kernelrelease'),
      system: words('kernel'),
      version: words('osfullname', 'osrelease', 'oscodename'),
    },
  };
}

function report(sections: Sections): string {
  const section = ([title, rows]: [string, Record<string, string>]): string =>
    [`${title}:`, ...Object.entries(rows).map(([name, version]) => `${name.padStart(14)}: ${version}`)].join('\n');
  return Object.entries(sections).map(section).join('\n\n');
}

export function versionFunctions(): ExecutionFunction[] {
  const reporter = (name: string): ExecutionFunction =>
    defineFunction({
      name,
      summary: 'Return the versions of Muster, its runtime and the system, as text.',
      run: (_, { grains }) => report(versionSections(grains)),
    });
  return [
    reporter('test.versions_report'),
    reporter('test.versions'),
    defineFunction({
      name: 'test.versions_information',
      summary: 'Return the versions of Muster, its runtime and the system.',
      run: (_, { grains }) => versionSections(grains),
    }),
  ];
}
