import { hashFile, isFile, lookThrough, withoutCredentials } from '@muster/host';
import {
  cachePathOf,
  defineState,
  discardSource,
  openSource,
  optionalText,
  planChange,
  planSteps,
  routine,
  type State,
  signatures,
  verification,
} from '@muster/runtime';
import { unchanged } from '@muster/states';
import { t } from '@muster/values';

const hashOf = async (path: string, algorithm: string): Promise<string | null> =>
  isFile(path) ? hashFile(path, algorithm) : null;

export function cacheStates(): State[] {
  const name = t.text.about('The source.');
  return [
    defineState({
      name: 'file.cached',
      summary: "Make sure a source is in the minion's cache.",
      params: { name, ...verification, ...signatures, saltenv: optionalText },
      async plan(args, context) {
        const { saltenv = context.saltenv } = args;
        const shown = withoutCredentials(args.name);
        const file = await openSource(context, [{ source: args.name }], { ...args, saltenv, verifiesTree: true });
        const path = cachePathOf(context, args.name, saltenv);
        if (path === undefined) return unchanged(`${await file.body()} is on the minion`);
        const stats = lookThrough(path);
        const canTell = file.tree !== undefined || file.checksum !== undefined;
        if (stats && (canTell ? await file.isHeldBy(path, stats) : !args.use_etag))
          return unchanged(`${shown} is cached at ${path}`);
        const old = await hashOf(path, 'sha256');
        // Without a checksum, only the download tells the new hash.
        const expected = file.checksum?.algorithm === 'sha256' ? file.checksum.digest : 'The hash of the source';
        const plan = planChange(
          { would: `${shown} would be cached`, done: `${shown} is cached at ${path}` },
          {
            changes: { hash: { old, new: expected } },
            async apply() {
              const hash = { old, new: await hashFile(await file.body(), 'sha256') };
              return { changes: hash.new === old ? {} : { hash } };
            },
          },
        );
        return routine(plan, stats !== undefined && !canTell);
      },
    }),
    defineState({
      name: 'file.not_cached',
      summary: "Make sure a source is not in the minion's cache.",
      params: { name, saltenv: optionalText },
      plan(args, context) {
        const { saltenv = context.saltenv } = args;
        const path = cachePathOf(context, args.name, saltenv);
        if (path === undefined || !isFile(path)) return unchanged(`${withoutCredentials(args.name)} is not cached`);
        return planSteps(path, [
          { verb: 'removed', changes: { deleted: true }, apply: (acting) => discardSource(acting, args.name, saltenv) },
        ]);
      },
    }),
  ];
}
