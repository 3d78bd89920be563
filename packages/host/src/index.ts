// This package is the machine that a program runs on: its processes, files, accounts, `/proc` and network. It knows
// nothing of minions, so each function names the few things that it needs. `host.ts` divides the machine into a
// `ReadOnlyHost`, which a state's plan gets, and a `Host`, which can also change things. Tools are run through
// `processes/tool.ts`, and every request or tool that reaches the network follows the proxy policy of `net/proxy.ts`.
export { cryptPassword, hashKeeping } from './accounts/crypt.ts';
export { findGroup, findUser, identityOf, type User } from './accounts/lookup.ts';
export { ExecutionError, NotSupportedError } from './errors.ts';
export {
  type Access,
  type AccessChanges,
  type Account,
  accessChanges,
  account,
  creatorAt,
  existingOwner,
  fileMode,
  folderModeFor,
  groupName,
  isEmpty,
  missingAccount,
  modeOrKeep,
  modeText,
  ownerOf,
  userName,
} from './files/access.ts';
export { parseAssignments } from './files/assignments.ts';
export { backupFolder, keepsBackups } from './files/backups.ts';
export { bytesDiff, diffRows, textDiff } from './files/diff.ts';
export { shareWithUser } from './files/file-attributes.ts';
export { magicOf } from './files/file-magic.ts';
export { expandGlob } from './files/glob.ts';
export { hashFile } from './files/hash-file.ts';
export { type Lock, takeLock, withLock } from './files/lock.ts';
export { handleToRead, openToRead, openWithoutFollowing } from './files/open-for-reading.ts';
export {
  absolutePath,
  anyPath,
  type Entry,
  entriesOf,
  existing,
  filesBelow,
  isFile,
  isFolder,
  isWithin,
  lookAt,
  lookThrough,
  nativePath,
  normalPath,
  realPath,
  walk,
  withoutEndSlash,
} from './files/paths.ts';
export { isKernelFile, replaceFile } from './files/replace-file.ts';
export { type ScratchWriter, withScratch } from './files/scratch.ts';
export { StoredDict } from './files/stored-dict.ts';
export { oneLine, oneWord, readLines, readSystemFile, withLine } from './files/system-file.ts';
export {
  bareLinesOf,
  decodeText,
  encodeText,
  endingOf,
  isBinary,
  isPlainUtf8,
  linesOf,
  terminated,
  withEnding,
  withoutEnding,
} from './files/text.ts';
export {
  type Coding,
  markedEncoding,
  readTextFile,
  readTextIfAny,
  type StoredText,
  storedText,
} from './files/text-file.ts';
export { contentsOf, makeFolders, placeOf, pruningOf, temporaryBeside } from './files/tree.ts';
export { type Host, type ReadOnlyHost, readOnly, systemHost } from './host.ts';
export { decoderFor } from './net/content-encoding.ts';
export { type DownloadOptions, discardDownload, download, downloadPath } from './net/download.ts';
export { httpVariables, isHttp, publicAddress, refsOf, sshVariables } from './net/git-transport.ts';
export {
  describeRoute,
  describeToolRoute,
  guardedUrl,
  type ProxyRuntime,
  proxyFor,
  proxyPolicy,
  proxyVariables,
  shownProxy,
  withoutCredentials,
} from './net/proxy.ts';
export { type HttpRequest, httpRequest, parseUrl, trustedBundle, unreachable } from './net/request.ts';
export { forgetObservations, type Observations, observed } from './observations.ts';
export {
  bootSeconds,
  commandOf,
  memoryFigures,
  type Process,
  percent,
  processes,
  processIds,
  rowsOf,
  spaceAt,
  TICKS_PER_SECOND,
} from './proc.ts';
export { DEFAULT_OUTPUT_LIMIT } from './processes/capture.ts';
export type { Environment, Identity, Launch } from './processes/launch.ts';
export { loginEnvironment } from './processes/login-environment.ts';
export { killProcessTree } from './processes/process-tree.ts';
export { type OutputStream, type ProcessResult, type ProcessSpec, runProcess } from './processes/run-process.ts';
export { type CommandOptions, systemRunner, type ToolResult } from './processes/runner.ts';
export { quoteWord, splitWords } from './processes/shell-words.ts';
export { outlastShutdown } from './processes/shutdown.ts';
export { ConditionRunner } from './processes/standing-shell.ts';
export { type Deputy, readReport, type SupervisedCommand, Supervisor } from './processes/supervisor.ts';
export { throughFiles } from './processes/through-files.ts';
export {
  complaintOf,
  logCommand,
  operand,
  runQuery,
  runTool,
  type StartTool,
  type ToolOptions,
  type ToolRuntime,
  tryQuery,
  tryTool,
} from './processes/tool.ts';
export { isExecutable, SYSTEM_PATH, which } from './processes/which.ts';
export { valued, when } from './processes/words.ts';
export { SecretTexts, SHORTEST_PART } from './secrets/texts.ts';
export { sleep } from './timer.ts';
