from ...display.shells import AdminShell

SHELL = AdminShell("provenance_wagtail", "provenance_plugin/wagtail/shell.html")
