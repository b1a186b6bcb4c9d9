import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("provenance_plugin", "0017_worklists")]

    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.CharField(max_length=200)),
                ("object_id", models.CharField(max_length=255)),
                ("name", models.TextField()),
                ("title", models.TextField(blank=True)),
                ("url", models.TextField(blank=True)),
                ("location", models.TextField()),
                ("container", models.TextField(blank=True)),
                ("first_listed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_listed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("fetched_at", models.DateTimeField(null=True)),
                ("validators", models.JSONField(default=dict)),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("source", "object_id"), name="provenance_entry_key")
                ],
            },
        ),
    ]
