from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("provenance_plugin", "0009_drop_event_sentences")]

    operations = [
        migrations.AlterModelOptions(
            "correction",
            {
                "default_permissions": (),
                "ordering": ["pk"],
                "verbose_name": "correction",
                "verbose_name_plural": "corrections",
            },
        ),
        migrations.AddField("correction", "a_moves", models.BooleanField(default=False)),
        migrations.AddField(
            "correction",
            "part_of",
            models.ForeignKey("provenance_plugin.correction", models.CASCADE, null=True, related_name="+"),
        ),
        migrations.AddField(
            "correction", "a_fingerprint", models.CharField(blank=True, db_index=True, max_length=64)
        ),
        migrations.AddField(
            "correction", "b_fingerprint", models.CharField(blank=True, db_index=True, max_length=64)
        ),
        migrations.AddField("correction", "a_asset", models.BigIntegerField(db_index=True, null=True)),
        migrations.AddField("correction", "b_asset", models.BigIntegerField(db_index=True, null=True)),
    ]
