"""An execution module in Python, as it would be written for Salt.

    salt '*' saltutil.sync_modules
    salt '*' capacity.workers
    salt '*' capacity.workers megabytes_each=512
"""

import logging

from salt.exceptions import SaltInvocationError

log = logging.getLogger(__name__)


def __virtual__():
    if __grains__["kernel"] != "Linux":
        return False, "capacity is for Linux"
    return True


def workers(megabytes_each=256):
    """How many worker processes this machine has the cores and the memory for."""
    if megabytes_each <= 0:
        raise SaltInvocationError("megabytes_each must be above zero")
    per_core = __salt__["pillar.get"]("capacity:workers_per_core", 2)
    limits = {"cores": __grains__["num_cpus"] * per_core, "memory": __grains__["mem_total"] // megabytes_each}
    log.debug("The limits are %s", limits)
    scarcest = min(limits, key=limits.get)
    return {"workers": max(1, limits[scarcest]), "limited_by": scarcest}
