import { decodeText, encodeText, keepsBackups, terminated, textDiff, withScratch } from '@muster/host';
import {
  defineState,
  each,
  flag,
  type MinionRuntime,
  moot,
  openSource,
  optionalText,
  planSteps,
  renderSource,
  type State,
  templateVariables,
  templating,
  unsupported,
  verification,
  withheld,
  withoutTool,
  withoutUser,
} from '@muster/runtime';
import { unchanged } from '@muster/states';
import { t } from '@muster/values';
import { rawCrontab, writeCrontab } from './crontab.ts';

/** The spool folder differs between systems and is closed to users, so the copy is made from the text. */
function backUp(runtime: MinionRuntime, user: string, text: string): Promise<void> {
  return withScratch(undefined, (write) =>
    runtime.host.backUpInCache(runtime, write('crontab', encodeText(text)), `/crontabs/${user}`),
  );
}

export function crontabFileState(): State {
  return defineState({
    name: 'cron.file',
    summary: "Make a file a user's whole crontab.",
    params: {
      name: t.text.about('A salt:// source, a URL or a path on the minion.'),
      user: t.text.default('root'),
      replace: flag.default(true).about('With False, a crontab that is not empty is left as it is.'),
      backup: optionalText.about("With minion, the old crontab is kept in the cache's file_backup/crontabs."),
      ...templating,
      ...verification,
      ...each('contents source_hash_sig signed_by_any signed_by_all', unsupported()),
      ...each('keyring gnupghome sig_backend', moot('No signature is checked.')),
      ...each('seuser serole setype serange follow_symlinks', moot('The crontab program stores the file.')),
    },
    async plan(args, context) {
      const { name, user, template } = args;
      const obstacle = withoutTool(context, 'crontab') ?? (await withoutUser(user));
      if (obstacle) return obstacle;
      const present = await rawCrontab(context, user);
      if (!args.replace && present.trim() !== '') return unchanged(`${user} has a crontab, which is not replaced`);
      const file = await openSource(context, [{ source: name }], { ...args, saltenv: context.saltenv });
      const variables = templateVariables(args, context);
      const text = decodeText(
        await (template ? renderSource(file, { engine: template, variables }, context) : file.read()),
      );
      const wanted = terminated(text.replace(/^\uFEFF/, '')).replaceAll('\r\n', '\n');
      if (present === wanted) return unchanged(`The crontab of ${user} is as it should be`);
      // Salt's diff shows an empty crontab as one blank line.
      const changes = { diff: withheld(context, textDiff(present || (wanted === '\n' ? '' : '\n'), wanted)) };
      const apply = async (acting: MinionRuntime): Promise<void> => {
        if (present !== '' && keepsBackups(acting, args.backup)) await backUp(acting, user, present);
        await writeCrontab(acting, user, wanted);
      };
      return planSteps(`The crontab of ${user}`, [{ verb: 'replaced', changes, apply }]);
    },
  });
}
