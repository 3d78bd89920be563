import { dirname, join } from 'node:path';
import { type Client, succeeded, type Verdict, watchJob } from '@muster/client';
import { staticDisplay } from '../jobs/display.ts';
import { openPrinter } from '../output/printer.ts';
import { say } from '../terminal.ts';
import type { Member } from './processes.ts';

function quoted(word: string): string {
  return /^[\w./@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Pings the fleet and shows who is present. Gives whether every minion answered. */
export async function showFleet(client: Client, ids: readonly string[], signal: AbortSignal): Promise<boolean> {
  const printer = openPrinter({}, new Map());
  say("\n$ salt '*' test.ping");
  const verdicts = new Map<string, Verdict>();
  const job = await client.publish({ tgt: '*', calls: [{ fun: 'test.ping' }] });
  await watchJob(client, job, (verdict) => verdicts.set(verdict.id, verdict), signal);
  staticDisplay(printer).finish?.([...verdicts.values()]);

  say('\n$ salt-run manage.present');
  const { result } = await client.runner({ fun: 'manage.present' });
  printer.print(result?.return ?? null);
  const answered = new Set([...verdicts.values()].filter(succeeded).map(({ id }) => id));
  return ids.every((id) => answered.has(id));
}

export function nextSteps(configDir: string, minions: readonly Member[], isStaying: boolean): string {
  const last = minions.at(-1);
  const commands = [
    `export PATH=${quoted(join(dirname(__dirname), 'bin'))}:"$PATH" SALT_CONFIG_DIR=${quoted(configDir)}`,
    "salt '*' cmd.run uptime",
    'salt -G role:web grains.item os role',
    "salt '*' state.apply  # edit the trees in salt/ and pillar/, beside etc/",
    '',
    '# See what has drifted, plan the repair, and roll out exactly that:',
    `echo tampered | tee ${quoted(dirname(configDir))}/minion*/example/motd`,
    'salt-run drift.check',
    `plan=$(salt '*' state.apply --plan); echo "$plan"`,
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the shell's way to take the last word.
    'salt --apply-plan "${plan##* }" --canary 1 -b 2 --gate test.ping --out=grouped',
    'salt-run drift.report',
    '',
    'salt-run state.orchestrate orch.deploy',
    'salt-key -L',
    ...(isStaying && last
      ? [`kill ${last.process.pid} && sleep 1 && salt-run manage.status  # stops ${last.name}`]
      : []),
    'salt-run manage.history',
  ];
  const introduction = isStaying
    ? 'The fleet stays up until Ctrl-C. In another terminal, try:'
    : 'Without --once the fleet stays up. Then, in another terminal, try:';
  return `\n${introduction}\n\n${commands.map((command) => command && `  ${command}`).join('\n')}\n`;
}
