/** Other functions would take `test=True` for a keyword of their own, or ignore it and act. */
export function hasDryRun(fun: string): boolean {
  return /^state\.(apply|highstate|sls|sls_id|single|test|top|high|low)$/.test(fun);
}
