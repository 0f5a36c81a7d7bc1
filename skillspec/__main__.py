import sys

from skillspec.cli import main

sys.exit(main())
