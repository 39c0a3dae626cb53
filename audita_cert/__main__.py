"""`python -m audita_cert` is the `audita` command, for where its script is not on the path."""

import sys

from audita_cert.cli import main

if __name__ == "__main__":  # A worker process imports this module again.
    sys.exit(main())
