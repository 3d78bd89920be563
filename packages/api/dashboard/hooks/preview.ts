import type { Preview, Target } from '../server/answers.ts';
import { type Resource, useResource } from './resource.ts';
import { useServer } from './server.ts';

const CHANGES_PREVIEW = /^(salt\/(key|minion\/[^/]+\/start|presence\/change)$|muster\/presence\/)/;

/** Whom a job would reach. Null without a target. */
export function usePreview(target: Target): Resource<Preview | null> {
  const { api } = useServer();
  return useResource(
    JSON.stringify(target),
    async (signal) => (target.tgt ? api.post<Preview>('muster/target', target, { signal }) : null),
    ({ tag }) => CHANGES_PREVIEW.test(tag),
  );
}
