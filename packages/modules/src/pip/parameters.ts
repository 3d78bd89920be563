import {
  blankable,
  flag,
  moot,
  oneOrMore,
  optionalText,
  proxyArgument,
  seconds,
  textList,
  unsupported,
} from '@muster/runtime';
import { bindArguments, type InferFields, isDict, isList, isTruthy, Schema, str, t, type Value } from '@muster/values';
import { settings } from '../cmd/index.ts';

/** Templates write '' or False for an empty list. */
function listed(schema: Schema<string[]>): Schema<string[]> {
  const convert = (value: Value): string[] => (isTruthy(value) ? schema.read(value).filter(Boolean) : []);
  return new Schema({ ...schema.traits, convert }).default([]);
}

/** A comma before a comparison continues a specifier, and so does a semicolon. */
export const requirementList: Schema<string[]> = listed(
  t.custom('requirements, as a list or separated by commas', (value) =>
    (isList(value) ? value : str(value).split(/,(?!\s*[<>=!~])/)).map((item) =>
      (isDict(item) ? [...item].flat().map(str).join(' ') : str(item)).replace(/;(?=\s*[<>=!~])/g, ',').trim(),
    ),
  ),
);

const goneFlag = unsupported(false, 'pip no longer has this option.');
export const goneOption: Schema<Value> = unsupported(null, 'pip no longer has this option.');

function wordsOf(value: Value): string[] {
  if (isList(value)) return value.flatMap(wordsOf);
  return isDict(value) ? [...value].flatMap(([option, given]) => [str(option), ...wordsOf(given)]) : [str(value)];
}

/** Which pip to run, and how. */
export const placeParameters = {
  bin_env: optionalText.about("A virtual environment, or a pip or python program. By default, python3's pip."),
  user: optionalText,
  cwd: optionalText,
  use_vt: moot('It changes only what Salt logs.'),
  env_vars: settings.env,
};

/** In the order of Salt's `pip.install`. */
export const installParameters = {
  requirements: listed(textList).about('Requirements files, on the minion or as salt:// sources.'),
  bin_env: placeParameters.bin_env,
  use_wheel: goneFlag,
  no_use_wheel: goneFlag,
  log: optionalText,
  proxy: proxyArgument,
  timeout: blankable(seconds),
  editable: listed(textList),
  find_links: listed(textList),
  index_url: optionalText,
  extra_index_url: listed(oneOrMore),
  no_index: flag.default(false),
  mirrors: goneOption,
  build: goneOption,
  target: optionalText,
  download: goneOption,
  download_cache: optionalText.about('An older name for cache_dir.'),
  source: optionalText,
  upgrade: flag.default(false),
  force_reinstall: flag.default(false),
  ignore_installed: flag.default(false),
  exists_action: blankable(t.oneOf(['s', 'i', 'w', 'b', 'a'])),
  no_deps: flag.default(false),
  no_install: goneFlag,
  no_download: goneFlag,
  global_options: listed(oneOrMore),
  install_options: listed(oneOrMore),
  user: placeParameters.user,
  cwd: placeParameters.cwd,
  pre_releases: flag.default(false),
  cert: optionalText,
  allow_all_external: goneFlag,
  allow_external: goneOption,
  allow_unverified: goneOption,
  process_dependency_links: goneFlag,
  saltenv: t.text.optional(),
  env_vars: placeParameters.env_vars,
  use_vt: placeParameters.use_vt,
  trusted_host: listed(textList),
  no_cache_dir: flag.default(false),
  extra_args: listed(t.custom('a list of options', wordsOf)),
  cache_dir: optionalText,
  no_binary: listed(textList),
  disable_version_check: moot('pip never looks for a newer pip.'),
};

const { requirements, bin_env, log, proxy, timeout, user, cwd, saltenv, use_vt, extra_args, env_vars } =
  installParameters;

export const uninstallParameters = {
  requirements,
  bin_env,
  log,
  proxy,
  timeout,
  user,
  cwd,
  saltenv,
  use_vt,
  extra_args,
  env_vars,
};

export type PipUninstall = InferFields<typeof uninstallParameters>;
export type PipPlace = Partial<InferFields<typeof placeParameters>> & { readonly proxy?: string | undefined };
export type PipInstall = InferFields<typeof installParameters>;

export function installDefaults(): PipInstall {
  return bindArguments({ params: installParameters }, { args: [], kwargs: new Map() });
}
