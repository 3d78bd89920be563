const SCRIPT = `folder=$(mktemp -d 2>/dev/null) || exec "$@"
exec 3>"$folder/out" 4<"$folder/out" 5>"$folder/err" 6<"$folder/err"
rm -r "$folder"
"$@" >&3 2>&5 3>&- 4<&- 5>&- 6<&-
status=$?
cat <&4; cat <&6 >&2
exit $status`;

/**
 * Collects a command's output in files and passes it on at the end. With pipes, the end of this process would kill
 * the command at its next write.
 */
export function throughFiles(argv: readonly string[]): string[] {
  return ['sh', '-c', SCRIPT, 'sh', ...argv];
}
