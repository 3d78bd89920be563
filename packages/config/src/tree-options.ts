import { type InferFields, isList, t } from '@muster/values';
import { gitOptions } from './git-options.ts';
import { kind } from './kinds.ts';

/** How state and pillar trees are served and read: on the master, or on a minion that has its own. */
export function treeOptions() {
  const roots = (...folders: string[]) => kind.roots.default(new Map([['base', folders]]));
  const names = t
    .custom('a name or a list of names', (value) => t.list(kind.text).read(isList(value) ? value : [value]))
    .default([]);
  return {
    file_roots: roots('/srv/salt', '/srv/spm/salt').about("Each environment's state folders."),
    file_ignore_glob: names.about('Files whose paths match are not served.'),
    file_ignore_regex: names.about('The same, by regular expression.'),
    fileserver_followsymlinks: kind.flag
      .default(true)
      .about('Follow links out of the roots, and list what is in linked folders.'),
    fileserver_ignoresymlinks: kind.flag.default(false).about('Serve nothing through a link.'),
    renderer: kind.text.default('jinja|yaml').about('The pipeline for files without a shebang.'),
    renderer_whitelist: names.about('If given, the only renderers allowed.'),
    renderer_blacklist: names.about('Renderers that are not allowed.'),
    jinja_env: t.dict.default(new Map()).about('Jinja options, such as `trim_blocks`, for file templates.'),
    jinja_sls_env: t.dict.default(new Map()).about('The same for state and pillar files.'),
    jinja_trim_blocks: kind.flag.default(false).about('The old way to set `trim_blocks` in both.'),
    jinja_lstrip_blocks: kind.flag.default(false).about('The old way to set `lstrip_blocks` in both.'),
    allow_undefined: kind.flag.default(false).about('Render an undefined value as nothing, instead of failing.'),
    state_top: kind.text.default('top.sls').about('The name of the top file.'),
    state_top_saltenv: kind.text.optional().about('The one environment whose top file counts.'),
    top_file_merging_strategy: t
      .oneOf(['merge', 'same', 'merge_all'])
      .default('merge')
      .about('How the top files of several environments combine.'),
    master_tops_first: kind.flag.default(false).about("Apply the states from `master_tops` before the top file's."),
    env_order: names.about('The order in which environments are read.'),
    default_top: kind.text.default('base').about('With `same`, the top file for an environment without one.'),
    state_auto_order: kind.flag.default(true).about('Run states in the order in which they are written.'),
    state_events: kind.flag
      .default(false)
      .about("Fire each state's result as an event, whether or not anyone watches."),
    failhard: kind.flag.default(false).about('End a state run at its first failure.'),
    extmod_whitelist: t.dict.default(new Map()).about('By kind, such as `modules`, the only custom modules to sync.'),
    extmod_blacklist: t.dict.default(new Map()).about('By kind, the custom modules not to sync.'),
    clean_dynamic_modules: kind.flag.default(true).about('Remove synced custom modules that the tree no longer has.'),
    custom_module_timeout: kind.interval
      .default(20)
      .about(
        'Seconds that a custom module may take to load, to give its grains, or for a call of a beacon or returner.',
      ),
    pillar_roots: roots('/srv/pillar', '/srv/spm/pillar').about("Each environment's pillar folders."),
    pillarenv: kind.text.optional().about('The one environment that pillar comes from.'),
    pillarenv_from_saltenv: kind.flag.default(false).about("Take the pillar from a run's state environment."),
    pillar_source_merging_strategy: t
      .oneOf(['smart', 'recurse', 'overwrite', 'aggregate', 'none'])
      .default('smart')
      .about('How a later pillar file is laid over an earlier one.'),
    pillar_merge_lists: kind.flag.default(false).about('Join lists when merging, instead of replacing them.'),
    pillar_includes_override_sls: kind.flag.default(false).about('Let an included pillar file win over its includer.'),
    pillar_timeout: kind.interval.default(60).about("Seconds that the master spends on one minion's pillar at most."),
    pillar_opts: kind.flag.default(false).about('Put these options, without their secrets, in the pillar as `master`.'),
    decrypt_pillar: kind.encryptedKeys
      .default(new Map())
      .about('Pillar keys whose values are decrypted, each as `KEY` or `KEY: RENDERER`.'),
    decrypt_pillar_delimiter: kind.text.default(':').about('Separates the levels of those keys.'),
    decrypt_pillar_default: kind.text.default('gpg').about('The renderer for a key that names none.'),
    decrypt_pillar_renderers: names.default(['gpg']).about('The renderers that those keys may use: `gpg`, `nacl`.'),
    ...gitOptions(),
    gpg_keydir: kind.path.optional().about("The `gpg` renderer's key ring, if not `gpgkeys` beside this file."),
    'nacl.config': t.dict.default(new Map()).about('`sk`, `sk_file`, `pk`, `pk_file` and `box_type` for `nacl`.'),
  };
}

export type TreeOptions = Readonly<InferFields<ReturnType<typeof treeOptions>>>;
