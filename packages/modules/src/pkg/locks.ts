import { sleep, type ToolResult } from '@muster/host';

export const LOCK_WAIT_SECONDS = 300;
const POLL_MS = 1000;
/** How apt, dpkg and debconf say that another process has their lock. */
const IS_LOCKED =
  /^E: Could not get lock|^dpkg: error: .* locked by another process|^debconf: DbDriver .* locked by another process/m;
/** Once dpkg is at work, such words come from a package's script, and waiting would not help. */
const HAS_BEGUN = /^(Preparing to unpack|Setting up|Removing|Purging) /m;

/** Tries a command again while it is locked out. apt-get waits by itself only for dpkg's lock, and the others never. */
export async function whenUnlocked(attempt: () => Promise<ToolResult>): Promise<ToolResult> {
  const deadline = performance.now() + LOCK_WAIT_SECONDS * 1000;
  for (;;) {
    const result = await attempt();
    const isLockedOut = result.retcode !== 0 && IS_LOCKED.test(result.stderr) && !HAS_BEGUN.test(result.stdout);
    if (!isLockedOut || performance.now() >= deadline) return result;
    await sleep(POLL_MS);
  }
}
