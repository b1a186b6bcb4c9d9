from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from provenance_plugin.admin import LineageAdminMixin

from .models import Member, Print

admin.site.register(Member, UserAdmin)


@admin.register(Print)
class PrintAdmin(LineageAdminMixin, admin.ModelAdmin):
    pass
