"""Finds the photographs on a page, slide, contact sheet, album leaf or collage.

The thresholds here were chosen on generated pages, and so that ordinary photographs give no regions.
A region too many costs only time, as the verifier judges every match.
"""
