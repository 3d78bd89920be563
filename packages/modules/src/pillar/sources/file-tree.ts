// `file_tree` makes a pillar of folders and files: those under `nodegroups/NAME` for each of the minion's groups, and
// over them those under `hosts/ID`. Whatever cannot be read fails the pillar, since a state would take a missing key for
// a file that is not wanted.
import { isUtf8 } from 'node:buffer';
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { withOptions } from '@muster/config';
import { ExecutionError } from '@muster/host';
import {
  blankable,
  type ExternalPillar,
  type MinionRuntime,
  oneOrMore,
  renderData,
  sourceArguments,
  strictFlag,
} from '@muster/runtime';
import { compareText, type Dict, dict, globMatch, isList, mergeDeep, str, t, type Value } from '@muster/values';
import { isInNodegroup } from './nodegroups.ts';

function readArguments(argument: Value) {
  const off = strictFlag.default(false);
  return sourceArguments(
    {
      root_dir: t.text,
      follow_dir_links: off,
      debug: off,
      keep_newline: t
        .custom('True, False or a list of globs', (value) =>
          isList(value) ? value.map(str) : typeof value === 'boolean' ? (value ? ['*'] : []) : undefined,
        )
        .default([]),
      render_default: t.text.optional(),
      renderer_blacklist: oneOrMore.default([]),
      renderer_whitelist: blankable(oneOrMore),
      template: off,
    },
    argument,
  );
}

type Options = ReturnType<typeof readArguments>;

function isFolder(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isDirectory()) throw new ExecutionError(`${path} is not a folder`);
  return stats !== undefined;
}

/** A relative `root_dir` is looked for in each root of the `pillarenv`. */
function rootsOf({ config }: MinionRuntime, { root_dir }: Options): string[] {
  const { pillarenv, pillar_roots: roots } = config;
  if (!isAbsolute(root_dir) && pillarenv === undefined)
    throw new ExecutionError('a relative root_dir needs a pillarenv');
  const folders = isAbsolute(root_dir)
    ? [root_dir]
    : (roots.get(pillarenv ?? '') ?? []).map((root) => join(root, root_dir));
  const found = folders.filter(isFolder);
  if (found.length === 0) throw new ExecutionError(`there is no folder ${root_dir}`);
  return found;
}

class FileTree {
  constructor(
    private readonly runtime: MinionRuntime,
    private readonly options: Options,
  ) {}

  /** `above` are the real paths of the folders that lead here. */
  async read(folder: string, prefix = '', above: readonly string[] = []): Promise<Dict> {
    const real = realpathSync(folder);
    if (above.includes(real)) throw new ExecutionError(`the link ${folder} leads in a circle`);
    const node = dict();
    for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name))) {
      const [path, name] = [join(folder, entry.name), prefix + entry.name];
      const stats = statSync(path);
      if (stats.isFile()) node.set(entry.name, await this.#valueOf(path, name));
      else if (!stats.isDirectory()) throw new ExecutionError(`${path} is neither a file nor a folder`);
      else if (entry.isSymbolicLink() && !this.options.follow_dir_links) node.set(entry.name, dict());
      else node.set(entry.name, await this.read(path, `${name}/`, [...above, real]));
    }
    return node;
  }

  async #valueOf(path: string, name: string): Promise<Value> {
    const { keep_newline, template, render_default: pipeline } = this.options;
    const whole = readFileSync(path);
    // Binary data has no line end to lose.
    if (!isUtf8(whole)) return whole;
    // Salt calls a file at the top `./NAME`.
    const isKept = keep_newline.some(
      (glob) => globMatch(glob, name) || (!name.includes('/') && globMatch(glob, `./${name}`)),
    );
    const text = isKept ? whole.toString() : whole.toString().replace(/\n$/, '');
    const isRendered = template && (pipeline !== undefined || /^#!(?!\s*\/)/.test(text));
    return isRendered ? renderData(this.runtime, { text, path: name, pipeline }) : text;
  }
}

export const fileTreePillar: ExternalPillar = {
  name: 'file_tree',
  check: readArguments,
  open:
    ({ runtime }) =>
    async (argument, pillar) => {
      const options = readArguments(argument);
      const { id, nodegroups, renderer_blacklist } = runtime.config;
      const renderers = dict({
        renderer_blacklist: [...renderer_blacklist, ...options.renderer_blacklist],
        renderer_whitelist: options.renderer_whitelist,
      });
      const tree = new FileTree({ ...runtime, pillar, config: withOptions(runtime.config, renderers) }, options);
      const groups = [...nodegroups.keys()].map(str).sort(compareText);
      let found = dict();
      for (const root of rootsOf(runtime, options)) {
        const ofGroups = groups
          .filter((name) => isFolder(join(root, 'nodegroups', name)) && isInNodegroup(runtime, name, pillar))
          .map((name) => join(root, 'nodegroups', name));
        // An id is one step of a path: the configuration takes none with a slash, nor `.` or `..`.
        for (const folder of [...ofGroups, ...[join(root, 'hosts', id)].filter(isFolder)])
          found = mergeDeep(found, await tree.read(folder));
      }
      return found;
    },
};
