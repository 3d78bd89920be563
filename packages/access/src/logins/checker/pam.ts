import type koffi from 'koffi';
import { AccountRefused } from '../authenticator.ts';
import type { PamCheck } from './ask.ts';

export type Koffi = typeof koffi;
type Pointer = bigint;

// Linux-PAM's numbers.
const SUCCESS = 0;
const BUF_ERR = 5;
const PROMPT_ECHO_OFF = 1;
const PROMPT_ECHO_ON = 2;
const ITEM_USER = 2;
const ITEM_RHOST = 4;
/** The results that are a no about the user. The others say that a module, or what it asks, is out of order. */
const REFUSALS = {
  PERM_DENIED: 6,
  AUTH_ERR: 7,
  USER_UNKNOWN: 10,
  MAXTRIES: 11,
  NEW_AUTHTOK_REQD: 12,
  ACCT_EXPIRED: 13,
  CRED_EXPIRED: 16,
  AUTHTOK_EXPIRED: 27,
};
/** Without it, `nullok` lets an account that has no password in with any password. */
const DISALLOW_NULL_AUTHTOK = 1;

/** A `pam_conv` function that answers hidden prompts with the password, and visible ones with the name. */
function conversation(ffi: Koffi, user: string, password: string | undefined): Pointer {
  const libc = ffi.load(null);
  // PAM frees the answers, so they have to come from the C allocator.
  const calloc = libc.func('void *calloc(size_t, size_t)');
  const strdup = libc.func('void *strdup(const char *)');
  const response = ffi.struct({ text: 'void *', code: 'int' });
  const answers = new Map([
    [PROMPT_ECHO_OFF, password],
    [PROMPT_ECHO_ON, user],
  ]);
  const converse = (count: number, messages: Pointer, result: Pointer): number => {
    const responses = calloc(count, ffi.sizeof(response));
    if (!responses) return BUF_ERR;
    for (let index = 0; index < count; index++) {
      const message = ffi.decode(messages, index * ffi.sizeof('void *'), 'void *');
      const answer = answers.get(ffi.decode(message, 'int'));
      if (answer) ffi.encode(responses, index * ffi.sizeof(response), response, { text: strdup(answer), code: 0 });
    }
    ffi.encode(result, 'void *', responses);
    return SUCCESS;
  };
  return ffi.register(converse, ffi.pointer(ffi.proto('int', ['int', 'void *', 'void *', 'void *'])));
}

/** Gives the name that PAM's modules settle on, or throws PAM's reason for refusing. It blocks. */
export function pamUser(ffi: Koffi, { service, user, password, host }: PamCheck): string {
  const pam = ffi.load('libpam.so.0');
  const conv = ffi.struct({ converse: 'void *', data: 'void *' });
  const convPointer = ffi.alloc(conv, 1);
  ffi.encode(convPointer, conv, { converse: conversation(ffi, user, password), data: null });

  const handle: (Pointer | null)[] = [null];
  let status = SUCCESS;
  const step = (declaration: string, ...args: unknown[]): void => {
    status = pam.func(`int ${declaration}`)(...args);
    if (status === SUCCESS) return;
    const reason = pam.func('const char *pam_strerror(void *, int)')(handle[0], status);
    throw Object.values(REFUSALS).includes(status) ? new AccountRefused(reason) : new Error(reason);
  };
  step('pam_start(const char *, const char *, void *, _Out_ void **)', service, user, convPointer, handle);
  try {
    // Without a remote host, modules such as pam_access take the login for one at the console.
    step('pam_set_item(void *, int, const char *)', handle[0], ITEM_RHOST, host);
    if (password !== undefined) step('pam_authenticate(void *, int)', handle[0], DISALLOW_NULL_AUTHTOK);
    step('pam_acct_mgmt(void *, int)', handle[0], DISALLOW_NULL_AUTHTOK);
    const name: (string | null)[] = [null];
    step('pam_get_item(void *, int, _Out_ const char **)', handle[0], ITEM_USER, name);
    if (!name[0]) throw new Error('a module removed the name');
    return name[0];
  } finally {
    pam.func('int pam_end(void *, int)')(handle[0], status);
  }
}
