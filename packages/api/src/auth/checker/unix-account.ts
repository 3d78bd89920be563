import type { Account } from '../authenticator.ts';
import type { Koffi } from './pam.ts';

/** Linux's NGROUPS_MAX. */
const MAX_GROUPS = 65_536;

/** Asks the C library, so that accounts from SSSD and the like count. Those may take a name in any case. */
export function unixAccount(ffi: Koffi, name: string): Account {
  const libc = ffi.load(null);
  const entry = libc.func('void *getpwnam(const char *)')(name);
  // PAM can vouch for someone who has no account on this machine.
  if (!entry) return { user: name, groups: [] };
  const passwd = ffi.struct({ user: 'const char *', password: 'void *', uid: 'uint32_t', gid: 'uint32_t' });
  const { user, gid } = ffi.decode(entry, passwd);

  const [ids, count] = [new Uint32Array(MAX_GROUPS), Int32Array.of(MAX_GROUPS)];
  libc.func('int getgrouplist(const char *, uint32_t, void *, void *)')(user, gid, ids, count);
  const getgrgid = libc.func('void *getgrgid(uint32_t)');
  const groups = [...new Set(ids.subarray(0, count[0]))].flatMap((id): string[] => {
    const group = getgrgid(id);
    return group ? [ffi.decode(group, 'const char *')] : [];
  });
  return { user, groups };
}
