import sys

from circuitbook.cli import main

sys.exit(main())
