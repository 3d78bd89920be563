import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { readSystemFile } from '@muster/host';

/** In the order in which systemd prefers them. */
const FOLDERS = ['/etc', '/run', '/usr/local/lib', '/usr/lib', '/lib'].map((prefix) => `${prefix}/systemd/system`);

function dropInsOf(path: string): string[] {
  const names = existsSync(`${path}.d`) ? readdirSync(`${path}.d`).filter((name) => name.endsWith('.conf')) : [];
  return names.sort().map((name) => `${path}.d/${name}`);
}

/** A unit's name, and that of its template if it is an instance. */
function spellingsOf(unit: string): string[] {
  return [...new Set([unit, unit.replace(/@.*\./, '@.')])];
}

/** The files in /etc that define or amend a unit. */
export function localFilesOf(unit: string): string[] {
  return spellingsOf(unit).flatMap((name) => {
    const path = `/etc/systemd/system/${name}`;
    return [...(lstatSync(path, { throwIfNoEntry: false })?.isFile() ? [path] : []), ...dropInsOf(path)];
  });
}

function placesOf(unit: string): string[] {
  return spellingsOf(unit).flatMap((name) => FOLDERS.map((folder) => `${folder}/${name}`));
}

/** The unit that an alias links to, found without asking a running systemd. */
export function linkedName(unit: string): string {
  const path = placesOf(unit).find(existsSync);
  const name = path && basename(realpathSync(path));
  return name && name !== 'null' && !name.includes('@') ? name : unit;
}

/** The settings of a unit's [Install] section, which `systemctl show` leaves out. */
export function installSettings(unit: string): Map<string, string[]> {
  const places = placesOf(unit);
  const files = [places.find(existsSync) ?? [], places.toReversed().flatMap(dropInsOf)].flat();
  const settings = new Map<string, string[]>();
  for (const file of files) {
    const sections = readSystemFile(file)
      .replace(/\\\r?\n/g, ' ')
      .split(/^[ \t]*(?=\[)/m);
    const text = sections.filter((section) => section.startsWith('[Install]')).join('\n');
    for (const [, key = '', value = ''] of text.matchAll(/^[ \t]*(\w+)[ \t]*=(.*)/gm)) {
      const words = value.match(/\S+/g);
      // An empty value resets the list.
      settings.set(key, words ? [...(settings.get(key) ?? []), ...words] : []);
    }
  }
  return settings;
}
