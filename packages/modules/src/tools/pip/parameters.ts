import { bindArguments, type InferFields, isDict, isList, str, t, type Value } from '@muster/values';
import { settings } from '../../functions/cmd/parameters.ts';
import { flag, oneOrMore, proxyArgument, seconds, textList, unused } from '../../parameters.ts';

function wordsOf(value: Value): string[] {
  if (isList(value)) return value.flatMap(wordsOf);
  return isDict(value) ? [...value].flatMap(([option, given]) => [str(option), ...wordsOf(given)]) : [str(value)];
}

/** Which pip to run, and how. */
export const placeParameters = {
  bin_env: t.text.optional().about("A virtual environment, or a pip or python program. By default, python3's pip."),
  user: t.text.optional(),
  cwd: t.text.optional(),
  env_vars: settings.env,
  use_vt: unused,
};

export const installParameters = {
  requirements: textList.default([]).about('Requirements files, on the minion or as salt:// sources.'),
  ...placeParameters,
  editable: textList.default([]),
  proxy: proxyArgument,
  timeout: seconds.optional(),
  index_url: t.text.optional(),
  extra_index_url: oneOrMore.default([]),
  find_links: textList.default([]),
  no_index: flag.default(false),
  trusted_host: textList.default([]),
  cert: t.text.optional(),
  upgrade: flag.default(false),
  force_reinstall: flag.default(false),
  ignore_installed: flag.default(false),
  pre_releases: flag.default(false),
  no_deps: flag.default(false),
  no_binary: textList.default([]),
  target: t.text.optional(),
  source: t.text.optional(),
  exists_action: t.oneOf(['s', 'i', 'w', 'b', 'a']).optional(),
  no_cache_dir: flag.default(false),
  cache_dir: t.text.optional(),
  log: t.text.optional(),
  global_options: oneOrMore.default([]),
  install_options: oneOrMore.default([]),
  extra_args: t.custom('a list of options', wordsOf).default([]),
  saltenv: t.text.optional(),
};

export type PipPlace = Partial<InferFields<typeof placeParameters>> & { readonly proxy?: string | undefined };
export type PipInstall = InferFields<typeof installParameters>;

export function installDefaults(): PipInstall {
  return bindArguments({ params: installParameters }, { args: [], kwargs: new Map() });
}
