"""Pictures in, forests out. `stages.Engine` is the way in; nothing here knows Django or Celery.

`errors`, `records` and `result` need only the standard library, so that a web process can use them.
"""
