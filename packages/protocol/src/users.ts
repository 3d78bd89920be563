import { type Infer, t } from '@muster/values';
import { commandMethods } from './commands.ts';
import { method } from './rpc.ts';

/** Without a password or a token, the caller acts as the user whom the kernel names. */
export const greeting = t.record({
  eauth: t.string.optional(),
  username: t.string.optional(),
  password: t.string.optional(),
  token: t.string.optional(),
  /** Asks for a token that stands for this login. */
  make_token: t.boolean.optional(),
  /** From root alone: who ran `sudo`, and is held to their own access list. */
  sudo_user: t.string.optional(),
});
export type Greeting = Infer<typeof greeting>;

/** What the master answers on the socket that is open to every user. `user.greet` comes first. */
export const userMethods = {
  'user.greet': method(greeting, t.record({ user: t.string, token: t.string.optional() })),
  ...commandMethods,
};
