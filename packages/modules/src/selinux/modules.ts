import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { observed, runQuery, tryQuery } from '@muster/host';
import type { Observer } from '@muster/runtime';
import { type Schema, str, t } from '@muster/values';

/** Where semodule installs and removes, unless it is told otherwise. Distributions use lower ones. */
export const LOCAL_PRIORITY = 400;

export interface PolicyModule {
  readonly priority: number;
  readonly isEnabled: boolean;
  /** Of its text in CIL. semodule gives it since version 3.4. */
  readonly checksum: string | undefined;
}

export const moduleState: Schema<boolean> = t.custom('enabled or disabled', (value) => {
  if (/^(1|on|yes|true|enabled)$/i.test(str(value))) return true;
  return /^(0|off|no|false|disabled)$/i.test(str(value)) ? false : undefined;
});

async function listing(runtime: Observer): Promise<string> {
  const { retcode, stdout } = await tryQuery(runtime, ['semodule', '--list-modules=full', '--checksum']);
  return retcode === 0 ? stdout : runQuery(runtime, ['semodule', '--list-modules=full']);
}

/** Of the modules with one name, the one in force, which is that of the highest priority. */
export async function policyModules(runtime: Observer): Promise<Map<string, PolicyModule>> {
  const modules = new Map<string, PolicyModule>();
  const text = await observed(runtime, 'semodule', () => listing(runtime));
  for (const [, priority, name = '', rest = ''] of text.matchAll(/^(\d+) +(\S+) +\S+(.*)$/gm)) {
    if (Number(priority) < (modules.get(name)?.priority ?? 0)) continue;
    const checksum = /sha256:(\w+)/.exec(rest)?.[1];
    modules.set(name, { priority: Number(priority), isEnabled: !rest.includes('disabled'), checksum });
  }
  return modules;
}

const SIGNATURE = 'SE Linux Module';
/** The kind, the version, the settings and two counts stand between the signature and the name. */
const HEADER_BYTES = 20;

/** A compiled package holds its module's name, which need not be that of the file. */
function nameIn(contents: Buffer): string | undefined {
  const signature = contents.indexOf(SIGNATURE);
  const at = signature + SIGNATURE.length + HEADER_BYTES;
  if (signature < 0 || at + 4 > contents.length) return undefined;
  return contents.toString('utf8', at + 4, at + 4 + contents.readUInt32LE(at));
}

const TO_CIL = '/usr/libexec/selinux/hll/pp';

/** The name that semodule will give the module in a file, and its checksum if that can be told. */
export async function moduleIn(runtime: Observer, path: string): Promise<{ name: string; checksum?: string }> {
  const digest = (cil: string | Buffer): string => createHash('sha256').update(cil).digest('hex');
  const contents = await readFile(path);
  const stem = basename(path).replace(/\.\w+(\.bz2)?$/, '');
  if (path.endsWith('.cil')) return { name: stem, checksum: digest(contents) };
  const name = nameIn(contents) ?? stem;
  const cil = runtime.host.exists(TO_CIL) ? await tryQuery(runtime, [TO_CIL, path]) : undefined;
  return cil?.retcode === 0 ? { name, checksum: digest(cil.stdout) } : { name };
}
