"""Which file was made from which: pair evidence, grouping, and the tree that fits them best."""
