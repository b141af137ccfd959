// What every page loads.

import "./actions.js";
import "./fields.js";
import "./grid.js";
