import type { FunctionCall } from '@muster/protocol';
import { asksForDryRun, callArguments } from '@muster/values';

/** The functions of Salt's that make a dry run for `test=True`, or that only read. */
const SAFE_WITH_TEST = [
  /^state\.(apply|high|highstate|pkg|single|sls|sls_id|test|top|show_\w+|sls_exists|id_exists)$/,
  /^schedule\.(add|copy|delete|disable|disable_job|enable|modify|move|purge|save)$/,
  /^beacons\.(add|delete|disable|disable_beacon|enable|enable_beacon|modify|reset)$/,
  /^mount\.set_fstab$/,
  /^(test\.(arg\w*|kwarg)|grains\.item|sys\.\w+|pkg\.(version|list_\w+))$/,
];

/** Salt's minion lets any other function swallow `test=True` and act, so the master has to keep such a job from it. */
export function dryRunRefusal(calls: readonly FunctionCall[]): string | undefined {
  const unsafe = calls.find(
    ({ fun, arg }) =>
      asksForDryRun('test', callArguments(arg).kwargs.get('test') ?? null) &&
      !SAFE_WITH_TEST.some((pattern) => pattern.test(fun)),
  );
  return (
    unsafe &&
    `ERROR: ${unsafe.fun}: has no dry run that is known for Salt's minion, so test=True is refused. Nothing was done`
  );
}
