from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("provenance_plugin", "0014_point_at_pictures"),
    ]

    operations = [
        migrations.CreateModel(
            name="PendingSignal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=32)),
                ("sender", models.CharField(max_length=200)),
                ("subject_id", models.BigIntegerField()),
                ("due_at", models.DateTimeField(db_index=True)),
                ("resends", models.PositiveSmallIntegerField(default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
