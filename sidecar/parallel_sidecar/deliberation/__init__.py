"""Several models agree on a hard change, build it and review it. The files in parley-deck/ are the truth."""
