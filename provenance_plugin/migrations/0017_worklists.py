import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("provenance_plugin", "0016_keypoint_postings"),
    ]

    operations = [
        migrations.AddField(
            model_name="content",
            name="caption",
            field=models.TextField(blank=True),
        ),
        migrations.CreateModel(
            name="WorklistEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("worklist", models.CharField(max_length=12)),
                ("reclaimed", models.PositiveBigIntegerField(default=0)),
                ("is_exact_twin", models.BooleanField(default=False)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("open", "To review"), ("keep", "Kept"), ("retire", "To retire")],
                        default="open",
                        max_length=6,
                    ),
                ),
                (
                    "asset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="provenance_plugin.asset",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[],
            options={
                "verbose_name": "collection",
                "verbose_name_plural": "collection",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("provenance_plugin.worklistentry",),
        ),
        migrations.CreateModel(
            name="Disposal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(max_length=64)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("open", "To review"), ("keep", "Kept"), ("retire", "To retire")],
                        max_length=6,
                    ),
                ),
                ("action", models.UUIDField(db_index=True)),
                ("by", models.TextField(blank=True)),
                ("made_at", models.DateTimeField(auto_now_add=True)),
                (
                    "asset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="provenance_plugin.asset",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [models.Index(fields=["by", "id"], name="provenance_disposal_latest")],
            },
        ),
        migrations.AddIndex(
            model_name="worklistentry",
            index=models.Index(
                fields=["worklist", "outcome", "reclaimed", "id"], name="provenance_entry_order"
            ),
        ),
        migrations.AddConstraint(
            model_name="worklistentry",
            constraint=models.UniqueConstraint(fields=("asset", "worklist"), name="provenance_entry_once"),
        ),
    ]
