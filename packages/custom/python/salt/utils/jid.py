"""Job ids, which are times in UTC with 20 digits."""

import datetime
from typing import Any, Dict

_FORMAT = "%Y%m%d%H%M%S%f"


def gen_jid(opts: Any = None) -> str:
    return datetime.datetime.now(datetime.timezone.utc).strftime(_FORMAT)


def is_jid(jid: Any) -> bool:
    return isinstance(jid, str) and len(jid) == 20 and jid.isdigit()


def jid_to_time(jid: Any) -> str:
    return datetime.datetime.strptime(str(jid), _FORMAT).strftime("%Y, %b %d %H:%M:%S.%f") if is_jid(str(jid)) else ""


def format_job_instance(job: Dict[str, Any]) -> Dict[str, Any]:
    described = {
        "Function": job.get("fun", "unknown-function"),
        "Arguments": list(job.get("arg", [])),
        "Target": job.get("tgt", "unknown-target"),
        "Target-type": job.get("tgt_type", "list"),
        "User": job.get("user", "root"),
    }
    return {**described, "Metadata": job["metadata"]} if "metadata" in job else described


def format_jid_instance(jid: Any, job: Dict[str, Any]) -> Dict[str, Any]:
    return {**format_job_instance(job), "StartTime": jid_to_time(jid)}
