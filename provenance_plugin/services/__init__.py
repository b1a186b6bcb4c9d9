"""What people and programs do with the library, for any interface. Permissions are the caller's to check."""
