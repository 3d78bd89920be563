const PILLAR = 'needs pillar';
const TEMPLATES = 'needs templates';
const FILE_SERVER = 'needs the file server';

/** Cases that Muster cannot pass yet, by suite and name, with what they wait for. Every run prints them. */
export const SKIPPED: Record<string, Record<string, string>> = {
  arguments: {
    'decimals become floats and lose trailing zeros while versions stay strings': TEMPLATES,
  },
  'fleet-cli': {
    'nested output shows every kind of scalar': PILLAR,
    'nested output shows lists, dictionaries, empty ones and their combinations': PILLAR,
    'json output with --static is a single document': PILLAR,
    'json output is indented by four unless --out-indent says otherwise': PILLAR,
    'yaml output is in block style and quotes strings that look like other types': PILLAR,
    'txt output puts the minion id before every line': PILLAR,
    'raw output is one line per minion': PILLAR,
    'a command that fails on one minion makes salt exit 1 and still shows every return': TEMPLATES,
    '--summary counts the minions that were targeted, returned and failed': TEMPLATES,
  },
  'fleet-events': {
    'event.send from salt-call can attach chosen grains and pillar': PILLAR,
  },
  'fleet-keys': {
    'a running minion whose key is deleted gets no more jobs and waits for acceptance again': TEMPLATES,
  },
  'fleet-runners': {
    'jobs.active shows where a job still runs and who has returned': TEMPLATES,
    'cache.grains and cache.pillar give what the master remembers of each minion': PILLAR,
    "pillar.show_pillar compiles one minion's pillar with its grains": PILLAR,
    'the fileserver runner lists files, directories and environments': FILE_SERVER,
  },
  'fleet-targeting': {
    '-I matches plain, nested and list pillar values': PILLAR,
    '-J matches pillar by regular expression': PILLAR,
    '-C accepts the E, L, P, I, J and S prefixes': PILLAR,
  },
};
