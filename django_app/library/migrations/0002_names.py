import django.db.models.deletion
from django.db import migrations, models

import django_app.library.file_names


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0001_initial"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="collection",
            options={
                "ordering": ["name"],
                "verbose_name": "collection",
                "verbose_name_plural": "collections",
            },
        ),
        migrations.AlterModelOptions(
            name="picture",
            options={"verbose_name": "picture", "verbose_name_plural": "pictures"},
        ),
        migrations.AlterField(
            model_name="collection",
            name="description",
            field=models.TextField(blank=True, verbose_name="description"),
        ),
        migrations.AlterField(
            model_name="collection",
            name="name",
            field=models.CharField(max_length=200, unique=True, verbose_name="name"),
        ),
        migrations.AlterField(
            model_name="picture",
            name="added_at",
            field=models.DateTimeField(auto_now_add=True, verbose_name="added at"),
        ),
        migrations.AlterField(
            model_name="picture",
            name="collection",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="pictures",
                to="library.collection",
                verbose_name="collection",
            ),
        ),
        migrations.AlterField(
            model_name="picture",
            name="credit",
            field=models.CharField(blank=True, max_length=255, verbose_name="credit"),
        ),
        migrations.AlterField(
            model_name="picture",
            name="file",
            field=models.FileField(
                db_index=True,
                max_length=255,
                upload_to=django_app.library.file_names.stored_path,
                verbose_name="file",
            ),
        ),
        migrations.AlterField(
            model_name="picture",
            name="rights_holder",
            field=models.CharField(blank=True, max_length=255, verbose_name="rights holder"),
        ),
        migrations.AlterField(
            model_name="picture",
            name="title",
            field=models.CharField(max_length=255, verbose_name="title"),
        ),
    ]
