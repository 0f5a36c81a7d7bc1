"""`python -m skillspec.reference_impl.guardian LAYER DIR`: how one layer launches another, with the lock held."""

import sys
from pathlib import Path

from skillspec.reference_impl.guardian.layers import run_layer

if len(sys.argv) != 3 or sys.argv[1] not in ("L0", "L1"):
    sys.exit("This module is started by `skillrun guard DIR`.")
run_layer(Path(sys.argv[2]), "L0" if sys.argv[1] == "L0" else "L1")
