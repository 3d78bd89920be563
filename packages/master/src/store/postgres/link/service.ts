import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@muster/values';
import { badLink } from './failure.ts';

/** Where the builds of Debian, Red Hat and the PostgreSQL project look. */
const SYSTEM_FOLDERS = ['/etc/postgresql-common', '/etc', '/etc/sysconfig/pgsql'];

function linesOf(path: string): string[] {
  try {
    return readFileSync(path, 'utf8').split('\n');
  } catch (error) {
    throw badLink(`its service cannot be read: ${messageOf(error)}`);
  }
}

function sectionIn(path: string, service: string): Map<string, string> | undefined {
  let section: Map<string, string> | undefined;
  for (const [index, line] of linesOf(path)
    .map((each) => each.trim())
    .entries()) {
    if (line.startsWith('[')) {
      if (section) break;
      if (line.startsWith(`[${service}]`)) section = new Map();
    } else if (section && line !== '' && !line.startsWith('#')) {
      const [, name, value = ''] = /^(\w+)=(.*)$/.exec(line) ?? [];
      if (name === undefined || name === 'service')
        throw badLink(`${path}, line ${index + 1}: a service holds only lines of name=value, and no other service`);
      if (!section.has(name)) section.set(name, value);
    }
  }
  return section;
}

/** The parameters of a service in the user's `.pg_service.conf`, or else in the machine's. */
export function serviceParameters(service: string, env: NodeJS.ProcessEnv, home: string): Map<string, string> {
  const own = env.PGSERVICEFILE ? [env.PGSERVICEFILE] : [join(home, '.pg_service.conf')].filter(existsSync);
  const folders = env.PGSYSCONFDIR ? [env.PGSYSCONFDIR] : SYSTEM_FOLDERS;
  for (const path of [...own, ...folders.map((folder) => join(folder, 'pg_service.conf')).filter(existsSync)]) {
    const section = sectionIn(path, service);
    if (section) return section;
  }
  throw badLink(`no service file defines the service ${service}`);
}
