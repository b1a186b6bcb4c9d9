"""Each view takes a `Desk`. `routes` says which permission it needs."""
