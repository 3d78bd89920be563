export { checkSetup } from './check.ts';
export type { CheckResult, Remark } from './report.ts';
