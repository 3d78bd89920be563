import { observed, withoutCredentials } from '@muster/host';
import type { Observer } from '@muster/runtime';
import type { PipPlace } from './parameters.ts';
import { askPip, canonicalName, distributions } from './program.ts';

/** As PEP 610 records it. */
interface DirectUrl {
  readonly url: string;
  readonly vcs_info?: { readonly requested_revision?: string };
}

interface Inspection {
  readonly installed: { readonly metadata: { readonly name: string }; readonly direct_url?: DirectUrl }[];
}

/** Without the login, the fragment, and the name of the version control system. */
function comparable(url: string): string {
  return withoutCredentials(url).replace(/^\w+\+|#.*/g, '');
}

/** By canonical name, the URL that each package came from, with its revision. pip tells that from 22.2 on. */
function origins(runtime: Observer, place: PipPlace): Promise<Map<string, string>> {
  return observed(runtime, JSON.stringify(['pip inspect', place.bin_env, place.user, place.env_vars]), async () => {
    const { gte } = await import('@renovatebot/pep440');
    if (!gte((await distributions(runtime, place)).get('pip')?.version ?? '0', '22.2')) return new Map();
    const { installed } = JSON.parse(await askPip(runtime, place, ['inspect'])) as Inspection;
    return new Map(
      installed.flatMap(({ metadata, direct_url: origin }) => {
        const revision = origin?.vcs_info?.requested_revision;
        return origin
          ? [[canonicalName(metadata.name), comparable(origin.url) + (revision ? `@${revision}` : '')]]
          : [];
      }),
    );
  });
}

/** Whether the requirement has a URL, and pip knows that the installed package came from another, or another revision. */
export async function hasOtherOrigin(
  runtime: Observer,
  place: PipPlace & { readonly target?: string | undefined },
  { name, text }: { readonly name: string | undefined; readonly text: string },
): Promise<boolean> {
  const url = /[\w+]+:\/\/\S+/.exec(text)?.[0];
  if (!name || !url || place.target) return false;
  const origin = (await origins(runtime, place)).get(canonicalName(name));
  return origin !== undefined && origin !== comparable(url);
}
