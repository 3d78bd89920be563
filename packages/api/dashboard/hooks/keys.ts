import type { Key } from '../server/answers.ts';
import { type Resource, useResource } from './resource.ts';
import { useServer } from './server.ts';

export function useKeys(): Resource<Key[]> & { isAllowed: boolean } {
  const { api, session } = useServer();
  const isAllowed = session.may_list_keys && session.clients.includes('wheel');
  const keys = useResource(
    'keys',
    async (signal) => (isAllowed ? (await api.get<{ keys: Key[] }>('muster/keys', {}, signal)).keys : []),
    ({ tag }) => tag === 'salt/key' || tag === 'salt/auth',
  );
  return { ...keys, isAllowed };
}
