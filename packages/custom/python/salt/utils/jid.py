"""Job ids, which are times in UTC with 20 digits."""

import datetime

_FORMAT = "%Y%m%d%H%M%S%f"


def gen_jid(opts=None):
    return datetime.datetime.now(datetime.timezone.utc).strftime(_FORMAT)


def is_jid(jid):
    return isinstance(jid, str) and len(jid) == 20 and jid.isdigit()


def jid_to_time(jid):
    return datetime.datetime.strptime(str(jid), _FORMAT).strftime("%Y, %b %d %H:%M:%S.%f") if is_jid(str(jid)) else ""


def format_job_instance(job):
    described = {
        "Function": job.get("fun", "unknown-function"),
        "Arguments": list(job.get("arg", [])),
        "Target": job.get("tgt", "unknown-target"),
        "Target-type": job.get("tgt_type", "list"),
        "User": job.get("user", "root"),
    }
    return {**described, "Metadata": job["metadata"]} if "metadata" in job else described


def format_jid_instance(jid, job):
    return {**format_job_instance(job), "StartTime": jid_to_time(jid)}
