"""R's text for regressions. Importing a module registers its printers."""

from rmle.printing import mass as mass
from rmle.printing import regressions as regressions
