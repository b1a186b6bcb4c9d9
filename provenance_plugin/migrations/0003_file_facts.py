from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("provenance_plugin", "0002_rename_models")]

    operations = [
        migrations.RenameField("content", "encoding", "format"),
        migrations.AddField("content", "length", models.PositiveBigIntegerField(null=True)),
        migrations.AddField("content", "jpeg_quality", models.PositiveSmallIntegerField(null=True)),
        migrations.AddField("content", "bit_depth", models.PositiveSmallIntegerField(null=True)),
        migrations.AddField("content", "capture", models.JSONField(default=dict)),
        migrations.AddField("content", "credit_line", models.TextField(blank=True)),
        migrations.AddField("content", "usage_terms", models.TextField(blank=True)),
        migrations.AddField("match", "facts", models.JSONField(default=dict)),
    ]
