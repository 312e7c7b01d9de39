"""``python -m dtm_pymc`` is the ``dtm`` command."""

from dtm_pymc.presentation.cli import main

main()
