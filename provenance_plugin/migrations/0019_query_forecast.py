from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("provenance_plugin", "0018_entries"),
    ]

    operations = [
        migrations.AddField(
            model_name="query",
            name="with_forecast",
            field=models.BooleanField(default=False),
        ),
    ]
