"""For each older format, the function that converts a saved model's record to the next format."""

from credent._io.formats import format1, format2, format3

UPGRADES = {1: format1.upgrade_model, 2: format2.upgrade_model, 3: format3.upgrade_model}
MODULE_UPGRADES = {1: format1.upgrade_module_posterior, 2: format2.upgrade_module_posterior}
