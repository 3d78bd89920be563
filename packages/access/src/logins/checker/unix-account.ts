import { constants, hostname } from 'node:os';
import type { Account, Marks } from '../authenticator.ts';
import type { Koffi } from './pam.ts';

/** Linux's NGROUPS_MAX. */
const MAX_GROUPS = 65_536;

export const UNIX_MARKS = { exists: 'whether there is a Unix account', lock: 'the lock on the password' };

/** Nothing, where this process may not read the shadow file. */
function passwordMarks(ffi: Koffi, user: string): Marks {
  const entry = ffi.load(null).func('void *getspnam(const char *)')(user);
  if (!entry) return {};
  const hash: string = ffi.decode(entry, ffi.struct({ user: 'void *', hash: 'const char *' })).hash ?? '';
  return {
    // A bare `!` is no lock: it is what an account has whose password is checked elsewhere.
    [UNIX_MARKS.lock]: /^!+[^!]/.test(hash) ? 'locked' : 'open',
    // Another machine of a cluster may have another hash of the same password.
    [`the password on ${hostname()}`]: hash,
  };
}

/** Asks the C library, so that accounts from SSSD and the like count. Those may take a name in any case. */
export function unixAccount(ffi: Koffi, name: string): Account {
  const libc = ffi.load(null);
  const getpwnam = libc.func('void *getpwnam(const char *)');
  ffi.errno(0);
  const entry = getpwnam(name);
  const { EAGAIN, EINTR, EIO, EMFILE, ENFILE, ENOMEM } = constants.errno;
  if (!entry && [EAGAIN, EINTR, EIO, EMFILE, ENFILE, ENOMEM].includes(ffi.errno()))
    throw new Error('the account database does not answer');
  // PAM can vouch for someone who has no account on this machine.
  if (!entry) return { user: name, groups: [], marks: { [UNIX_MARKS.exists]: 'false' } };
  const passwd = ffi.struct({ user: 'const char *', password: 'void *', uid: 'uint32_t', gid: 'uint32_t' });
  const { user, gid } = ffi.decode(entry, passwd);

  const [ids, count] = [new Uint32Array(MAX_GROUPS), Int32Array.of(MAX_GROUPS)];
  libc.func('int getgrouplist(const char *, uint32_t, void *, void *)')(user, gid, ids, count);
  const getgrgid = libc.func('void *getgrgid(uint32_t)');
  const groups = [...new Set(ids.subarray(0, count[0]))].flatMap((id): string[] => {
    const group = getgrgid(id);
    return group ? [ffi.decode(group, 'const char *')] : [];
  });
  return { user, groups, marks: { [UNIX_MARKS.exists]: 'true', ...passwordMarks(ffi, user) } };
}
