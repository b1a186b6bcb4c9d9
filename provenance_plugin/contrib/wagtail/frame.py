from ...workspace.frames import Frame

FRAME = Frame("provenance_wagtail", "provenance_plugin/wagtail/frame.html")
