import {
  ARGUMENT_OPTIONS,
  AUTH_OPTIONS,
  CLIENT_LOG_OPTIONS,
  CONFIG_OPTIONS,
  IDEMPOTENCY_OPTIONS,
  OUTPUT_OPTIONS,
  PLUGIN_OPTIONS,
} from '../options/common.ts';
import { ROLLOUT_OPTIONS } from '../options/rollout.ts';
import { flag, type Given, invalid, option, read } from '../options/table.ts';
import { TARGET_OPTIONS } from '../options/target.ts';

const planId = (word: string): string => (/^\d{20}$/.test(word) ? word : invalid('the 20 digits that --plan printed'));

const options = {
  ...TARGET_OPTIONS,
  previewTarget: flag('--preview-target', 'list the minions that match, and run nothing'),
  subset: option('--subset COUNT', read.count, 'run on this many of the matching minions that are present'),
  timeout: option('-t, --timeout SECONDS', read.seconds, 'time that a minion has to take the job'),
  maxWait: option('--max-wait SECONDS', read.seconds, 'stop waiting after this long; the job goes on'),
  deliverWithin: option(
    '--deliver-within TIME',
    read.duration,
    'hold the job this long for absent minions, such as 2h',
  ),
  static: flag('-s, --static', 'print one document once every minion has an outcome'),
  follow: flag('--follow', "print each minion's lines as they come, after its id"),
  async: flag('--async', 'print the job id and do not wait'),
  ...ROLLOUT_OPTIONS,
  plan: flag('--plan', 'make a dry run of states, and store it as a plan'),
  applyPlan: option('--apply-plan ID', planId, 'apply exactly that plan, in place of a target and a function'),
  summary: flag('--summary', 'end with the numbers of minions that returned and failed'),
  verbose: flag('-v, --verbose', 'print the job id, and name minions in the summary'),
  showJid: flag('--show-jid', 'print the job id'),
  showTimeout: flag('--show-timeout', 'show minions that did not return (the default)'),
  hideTimeout: flag('--hide-timeout', 'leave them out of the output; they still fail the command'),
  progress: flag('-p, --progress', 'show the progress line from the start'),
  doc: flag('-d, --doc, --documentation', 'show the manual of a module or function'),
  argsSeparator: option(
    '--args-separator TEXT',
    (word) => word || invalid('some text'),
    'separates the arguments of several functions (default ",")',
  ),
  metadata: option('--metadata YAML', read.dict, 'notes that stay with the job, such as {ticket: OPS-1}'),
  configDump: flag('--config-dump', "print the master's configuration"),
  ...IDEMPOTENCY_OPTIONS,
  ...ARGUMENT_OPTIONS,
  ...OUTPUT_OPTIONS,
  ...CONFIG_OPTIONS,
  ...CLIENT_LOG_OPTIONS,
  ...AUTH_OPTIONS,
  ...PLUGIN_OPTIONS,
};

export type SaltOptions = Given<typeof options>;

export const SALT = {
  name: 'salt',
  usage: "[options] 'TARGET' FUNCTION [arguments]",
  summary: 'Run a function on the minions that match a target, and report an outcome for each.',
  options,
  examples: [
    "salt '*' test.ping",
    "salt -G role:web cmd.run 'uptime' --out json --static",
    "salt -C 'web* and not G@tier:prod' -b 25% --failhard cmd.run 'systemctl restart app'",
    "salt --canary 1 -b 25% --gate 'service.status app' 'web*' state.apply app",
    "salt 'web*' state.apply app --plan",
    "salt --follow '*' cmd.run 'apt-get -y upgrade'",
    'salt web1 test.echo,grains.get hello , os',
  ],
};
