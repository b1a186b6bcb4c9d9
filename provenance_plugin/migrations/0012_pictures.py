import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("provenance_plugin", "0011_group_corrections")]

    operations = [
        migrations.CreateModel(
            name="Picture",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "content",
                    models.ForeignKey("provenance_plugin.content", models.CASCADE, related_name="pictures"),
                ),
                ("digest", models.CharField(max_length=64)),
                ("page", models.PositiveIntegerField(null=True)),
                ("seconds", models.FloatField(null=True)),
                ("region", models.JSONField(null=True)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("is_cover", models.BooleanField(default=False)),
                ("reader", models.CharField(blank=True, max_length=12)),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("digest",), name="provenance_picture_once"),
                    models.CheckConstraint(
                        condition=models.Q(("id", models.F("content")), ("id__lt", 0), _connector="OR"),
                        name="provenance_picture_id",
                    ),
                ],
            },
        ),
        migrations.AddField("content", "fingerprint", models.CharField(blank=True, max_length=64)),
        migrations.AddField("content", "reader", models.CharField(blank=True, max_length=12)),
        migrations.AddField("content", "queued_at", models.DateTimeField(default=django.utils.timezone.now)),
        migrations.AddField("content", "resume_at", models.FloatField(null=True)),
        migrations.AddField("content", "matched_to", models.BigIntegerField(null=True)),
        migrations.AddField("content", "requests", models.PositiveBigIntegerField(default=0)),
        migrations.AddField("content", "rebuilds", models.PositiveBigIntegerField(default=0)),
        migrations.AddField("content", "losses", models.JSONField(default=list)),
        migrations.AddField(
            "content",
            "successor",
            models.ForeignKey("provenance_plugin.content", models.SET_NULL, null=True, related_name="+"),
        ),
        migrations.AlterField(
            "content",
            "stage",
            models.CharField(
                choices=[
                    ("reading", "Reading"),
                    ("matching", "Matching"),
                    ("parts", "Matching Parts"),
                    ("placing", "Placing"),
                    ("done", "Done"),
                ],
                default="matching",
                max_length=8,
            ),
        ),
        migrations.AddField("asset", "reader", models.CharField(blank=True, max_length=12)),
        migrations.AddField("asset", "queued_at", models.DateTimeField(default=django.utils.timezone.now)),
        migrations.AlterField(
            "asset",
            "state",
            models.CharField(
                choices=[
                    ("pending", "Pending"),
                    ("recheck", "Recheck"),
                    ("read", "Read"),
                    ("missing", "Missing"),
                ],
                default="pending",
                max_length=8,
            ),
        ),
        migrations.AlterModelOptions(
            "asset",
            {
                "default_permissions": (),
                "permissions": [
                    ("view_lineage", "Can view lineage"),
                    ("correct_lineage", "Can correct lineage"),
                    ("decide_flags", "Can protect works and decide flags"),
                ],
                "verbose_name": "asset",
                "verbose_name_plural": "assets",
            },
        ),
        migrations.AlterModelOptions(
            "family", {"default_permissions": (), "verbose_name": "family", "verbose_name_plural": "families"}
        ),
        migrations.AddField("generation", "version", models.CharField(blank=True, max_length=12)),
        migrations.AddField("generation", "wanted_reader", models.CharField(blank=True, max_length=12)),
        migrations.AddField("generation", "unread_to", models.BigIntegerField(default=0)),
    ]
