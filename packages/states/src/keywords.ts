/** The requisites that a state waits for, in the order in which their targets are pulled forward. */
export const ORDERING_REQUISITES = [
  'require',
  'require_any',
  'watch',
  'watch_any',
  'prereq',
  'onfail',
  'onfail_any',
  'onfail_all',
  'onchanges',
  'onchanges_any',
  'prerequired',
] as const;

export type OrderingRequisite = (typeof ORDERING_REQUISITES)[number];

export const REQUISITES: readonly string[] = [...ORDERING_REQUISITES, 'listen'];

/** Each of these, followed by `_in`, adds itself to its targets. */
export const INVERTIBLE_REQUISITES: readonly string[] = ['require', 'watch', 'onchanges', 'onfail', 'prereq'];

/** Every argument that names other states. */
export const LINKS: ReadonlySet<string> = new Set([
  ...REQUISITES,
  ...INVERTIBLE_REQUISITES.map((kind) => `${kind}_in`),
  'listen_in',
  'use',
  'use_in',
]);

/** The arguments that any state may have. */
export const GLOBAL_ARGUMENTS: ReadonlySet<string> = new Set([
  ...LINKS,
  'aggregate',
  'check_cmd',
  'cmd_opts_exclude',
  'creates',
  'failhard',
  'fire_event',
  'force_reload_modules',
  'no_log',
  'onlyif',
  'order',
  'parallel',
  'reload_grains',
  'reload_modules',
  'reload_pillar',
  'retry',
  'runas',
  'runas_password',
  'saltenv',
  'umask',
  'unless',
]);
