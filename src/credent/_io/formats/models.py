"""For each older format, how the record of a model or a module's posterior becomes the next's."""

from credent._io.formats import format1, format2

UPGRADES = {1: format1.upgrade_model, 2: format2.upgrade_model}
MODULE_UPGRADES = {1: format1.upgrade_module_posterior, 2: format2.upgrade_module_posterior}
