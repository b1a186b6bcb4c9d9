"""Commands behind docs/figures.md. Run each from the checkout, as `python -m benchmarks.NAME`."""
