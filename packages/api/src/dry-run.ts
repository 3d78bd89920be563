/** The functions that apply states, for which a form may offer a dry run. */
export function hasDryRun(fun: string): boolean {
  return /^state\.(apply|highstate|sls|sls_id|single|test|top|high|low|template|template_str)$/.test(fun);
}

/** The runners that apply an orchestration, which have a dry run too. */
export function hasRunnerDryRun(fun: string): boolean {
  return /^state\.(orchestrate|orch|sls)$/.test(fun);
}

/** The functions whose dry run the master takes as a plan. */
export function canBePlanned(fun: string): boolean {
  return /^state\.(apply|highstate|sls|sls_id|single|top)$/.test(fun);
}
