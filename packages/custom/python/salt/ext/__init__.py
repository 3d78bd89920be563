from salt._lazy import import_on_use

import_on_use(__name__)
