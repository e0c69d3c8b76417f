"""The modules that read and write the database."""

import sys

from bot.app.features import FEATURES
from bot.kernel.database import staleness


def _is_store(parts):
    return parts[0] == "bot" and (
        "store" in parts or (parts[1:3] == ["kernel", "database"] and len(parts) == 4)
    )


def short_name(module):
    """`bookings` for a feature's one store, and `incidents` for a file in its folder of them."""
    return module.__name__.removesuffix(".store").rpartition(".")[2]


def listen_to_changes(database):
    """As a running bot does, so that a changed row marks its messages and queues its jobs."""
    staleness.listen(database, [feature.on_change for feature in FEATURES])


STORES = [module for name, module in sorted(sys.modules.items()) if _is_store(name.split("."))]
RETENTION = [rule for feature in FEATURES for rule in feature.retention]
