import sys

from skillspec.reference_impl.cli import main

sys.exit(main())
