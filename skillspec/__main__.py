import sys

from skillspec.cli import run

sys.exit(run())
