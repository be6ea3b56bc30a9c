"""`python -m deputize`."""

from deputize.cli import main

main()
