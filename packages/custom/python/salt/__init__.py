"""The part of Salt's library that custom modules commonly import."""

from ._lazy import import_on_use

import_on_use(__name__)
