import { defineConfig } from 'vitest/config';
import system from '../system/vitest.config.ts';

export default defineConfig({ test: { ...system.test, include: ['test/image/*.test.ts'], testTimeout: 900_000 } });
