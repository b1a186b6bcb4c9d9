import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("provenance_plugin", "0004_sentences_to_facts"),
    ]

    operations = [
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("page", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("form", models.CharField(max_length=64)),
                ("sent_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("answer", models.JSONField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
