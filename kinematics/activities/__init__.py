"""One file per activity, each with an `ACTIVITY`; they are found by their file names.

Files that start with an underscore hold what several activities share. `register_activity` adds more.
"""

import pkgutil
from importlib import import_module

from kinematics.activity import Activity

ACTIVITIES: dict[str, Activity] = {
    module.name: import_module(f"{__name__}.{module.name}").ACTIVITY
    for module in pkgutil.iter_modules(__path__)
    if not module.name.startswith("_")
}
