/** The functions that apply states, for which a form may offer a dry run. */
export function hasDryRun(fun: string): boolean {
  return /^state\.(apply|highstate|sls|sls_id|single|test|top|high|low|template|template_str)$/.test(fun);
}
