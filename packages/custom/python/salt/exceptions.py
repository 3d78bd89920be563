"""The exceptions that modules raise and catch. All of Salt's names are here: a missing one fails an import."""

from typing import Any, Optional


class SaltException(Exception):
    def __init__(self, message: object = "") -> None:
        super().__init__(message)
        self.message = self.strerror = str(message)


class CommandExecutionError(SaltException):
    """Also what any failure of a function of Muster's arrives as."""

    def __init__(self, message: object = "", info: Any = None) -> None:
        super().__init__(f"{message}: {info}" if info else message)
        self.error = self.strerror_without_changes = str(message)
        self.info = info


class SaltInvocationError(SaltException, TypeError):
    pass


class CommandNotFoundError(SaltException):
    pass


class SaltRenderError(SaltException):
    def __init__(
        self, message: object, line_num: Optional[int] = None, buf: str = "", marker: str = "", trace: Any = None
    ) -> None:
        super().__init__(f"{message}; line {line_num}" if line_num else message)
        self.error, self.line_num, self.buffer = message, line_num, buf


class SaltClientError(SaltException):
    pass


class SaltClientTimeout(SaltException):
    def __init__(self, message: object, jid: Optional[str] = None) -> None:
        super().__init__(message)
        self.jid = jid


class FileLockError(SaltException):
    def __init__(self, message: object, time_start: Optional[float] = None) -> None:
        super().__init__(message)
        self.time_start = time_start


class GitLockError(SaltException):
    def __init__(self, errno: int, message: object) -> None:
        super().__init__(message)
        self.errno = errno


class SaltCloudException(SaltException):
    pass


class SaltCloudSystemExit(SaltCloudException):
    def __init__(self, message: object, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class SaltSystemExit(SystemExit):
    def __init__(self, code: int = 0, msg: Optional[str] = None) -> None:
        super().__init__(msg)


class InvalidKeyError(SaltException, ValueError):
    pass


class NxosError(SaltException):
    pass


class VMwareSaltError(CommandExecutionError):
    pass


class VMwareApiError(VMwareSaltError):
    pass


class VMwareObjectRetrievalError(VMwareSaltError):
    pass


def get_error_message(error: BaseException) -> Any:
    return error.args[0] if error.args else ""


def _derive(base: type, names: str) -> None:
    """For those that add nothing to their base, and are the base of no other."""
    for name in names.split():
        globals()[name] = type(name, (base,), {"__module__": __name__})


_derive(
    SaltException,
    "AuthenticationError AuthorizationError EauthAuthenticationError FileserverConfigError "
    "GitRemoteError LoaderError MinionError MissingSmb NotImplemented PkgParseError PublishError "
    "SaltCacheError SaltConfigurationError SaltDaemonNotRunning SaltDeserializationError "
    "SaltMasterError SaltMasterUnresolvableError SaltNoMinionsFound SaltReqTimeoutError SaltRunnerError "
    "SaltSyndicMasterError SaltValidationError SaltWheelError TemplateError TimedProcTimeoutError TimeoutError "
    "TokenAuthenticationError TokenExpiredError UnsupportedAlgorithm",
)
_derive(
    CommandExecutionError,
    "ArgumentValueError CheckError CodePageError InvalidConfigError InvalidEntityError",
)
_derive(
    SaltCloudException,
    "SaltCloudConfigError SaltCloudExecutionFailure SaltCloudExecutionTimeout SaltCloudNotFound SaltCloudPasswordError",
)
_derive(RuntimeError, "LoggingRuntimeError")
_derive(SystemExit, "MasterExit")
_derive(NxosError, "NxosCliError NxosClientError NxosRequestNotSupported")
_derive(
    VMwareSaltError,
    "VMwareConnectionError VMwareNotFoundError VMwareObjectExistsError VMwareObjectNotFoundError "
    "VMwarePowerOnError VMwareRuntimeError VMwareSystemError VMwareVmCreationError VMwareVmRegisterError",
)
_derive(VMwareApiError, "VMwareFileNotFoundError")
_derive(VMwareObjectRetrievalError, "VMwareMultipleObjectsError")
