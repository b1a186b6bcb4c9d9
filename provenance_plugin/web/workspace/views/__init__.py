"""Each view takes a `WorkspaceRequest`. `routes` says which permission it needs."""
