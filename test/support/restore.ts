import { afterAll, vi } from 'vitest';

// Test files share their worker, so each hands it on as it found it.
afterAll(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
  vi.restoreAllMocks();
});
