from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("provenance_plugin", "0019_query_forecast"),
    ]

    operations = [
        migrations.AddField(
            model_name="asset",
            name="sidecar",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="entry",
            name="sidecars",
            field=models.JSONField(default=list),
        ),
    ]
