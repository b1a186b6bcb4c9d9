from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def move_weights(apps: Any, schema_editor: Any) -> None:
    generations, weights = (
        apps.get_model("provenance_plugin", name).objects.using(schema_editor.connection.alias)
        for name in ("Generation", "GenerationWeights")
    )
    for generation in generations:
        weights.create(generation=generation, data=generation.weights)


class Migration(migrations.Migration):
    dependencies = [("provenance_plugin", "0020_sidecars")]

    operations = [
        migrations.CreateModel(
            name="GenerationWeights",
            fields=[
                (
                    "generation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="provenance_plugin.generation",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
            options={"default_permissions": ()},
        ),
        migrations.RunPython(move_weights),
        migrations.RemoveField(model_name="generation", name="weights"),
    ]
