import { defineState, flag, type Plan, planChange, type State, type Step } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { globMatch, t } from '@muster/values';
import { packageManager } from '../choose.ts';
import type { PackageManager } from '../manager.ts';
import { holdChange, namesMatching } from '../operations.ts';
import { packageList } from '../parameters.ts';
import { versionMatcher } from '../versions.ts';

function holdSteps(manager: PackageManager, names: readonly string[], held: boolean): Step[] {
  if (names.length === 0) return [];
  const reports = names.map((name) => {
    const comment = `${name} is ${held ? 'held' : 'not held'}.`;
    return [name, { name, changes: holdChange(manager, held), result: true, comment }];
  });
  return [{ changes: Object.fromEntries(reports), apply: (acting) => manager.setHold(acting, names, held) }];
}

function holdPlan(manager: PackageManager, hold: readonly string[], release: readonly string[]): Plan {
  const summary = [...hold.map((name) => `hold ${name}`), ...release.map((name) => `release ${name}`)].join(', ');
  if (summary === '') return unchanged('The holds are as they should be');
  return planChange(
    { would: `Would ${summary}`, done: `Done: ${summary}` },
    ...holdSteps(manager, hold, true),
    ...holdSteps(manager, release, false),
  );
}

export function holdStates(): State[] {
  const params = {
    name: t.text,
    pkgs: packageList.optional().about('Several packages. They replace name.'),
  };
  return [
    defineState({
      name: 'pkg.held',
      summary: 'Make sure that packages are held at the versions that they have.',
      params: {
        ...params,
        version: t.text.optional().about('The version that it must have.'),
        replace: flag.default(false).about('Releases all other packages.'),
      },
      async plan({ name, version, pkgs, replace }, context) {
        const manager = packageManager(context);
        const installed = await manager.installed();
        const entries = (pkgs ?? [[name, version || undefined]]).flatMap(([each, wanted]) => {
          const matches = namesMatching(installed, manager.normalize(each));
          return (matches.length > 0 ? matches : [manager.normalize(each)]).map((match) => [match, wanted] as const);
        });
        for (const [each, wanted] of entries) {
          if (wanted && !installed.get(each)?.some(versionMatcher(wanted, manager.compare, {})))
            return blocked(
              `${each} cannot be held at ${wanted}, which is not installed. pkg.installed with hold: True does both.`,
            );
        }
        const names = entries.map(([each]) => each);
        const holds = await manager.holds();
        const others = [...holds].filter((each) => replace && !names.includes(each));
        const loose = names.filter((each) => !holds.has(each));
        return holdPlan(manager, loose, others);
      },
    }),
    defineState({
      name: 'pkg.unheld',
      summary: 'Make sure that packages are not held.',
      params: {
        ...params,
        version: t.text.optional().about('dnf and zypper: a hold at another version stays.'),
        all: flag.default(false).about('Releases every package.'),
      },
      async plan({ name, version, pkgs, all }, context) {
        const manager = packageManager(context);
        const entries = pkgs ?? [[name, version]];
        const versions = entries.some(([, wanted]) => wanted) ? await manager.heldVersions() : undefined;
        const isHeldAt = (each: string, wanted: string | undefined): boolean =>
          !wanted || (versions?.get(each)?.some(versionMatcher(wanted, manager.compare, {})) ?? true);
        const held = [...(await manager.holds())].filter(
          (each) =>
            all ||
            entries.some(([pattern, wanted]) => globMatch(manager.normalize(pattern), each) && isHeldAt(each, wanted)),
        );
        return holdPlan(manager, [], held);
      },
    }),
  ];
}
