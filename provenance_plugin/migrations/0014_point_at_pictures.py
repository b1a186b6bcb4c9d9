"""No value changes here, since each whole picture has the id of its content."""

from django.db import migrations, models

_PICTURE = "provenance_plugin.picture"


class Migration(migrations.Migration):
    dependencies = [("provenance_plugin", "0013_whole_pictures")]

    operations = [
        migrations.AddIndex(
            "content", models.Index(fields=["fingerprint"], name="provenance_content_pixels")
        ),
        migrations.RenameField("preview", "content", "picture"),
        migrations.AlterField(
            "preview",
            "picture",
            models.OneToOneField(_PICTURE, models.CASCADE, primary_key=True, serialize=False),
        ),
        migrations.RenameField("storedfeatures", "content", "picture"),
        migrations.AlterField(
            "storedfeatures",
            "picture",
            models.OneToOneField(
                _PICTURE, models.CASCADE, primary_key=True, related_name="+", serialize=False
            ),
        ),
        migrations.AddField(
            "storedfeatures",
            "version",
            models.CharField(default="sift-waves-1", max_length=40),
            preserve_default=False,
        ),
        migrations.RemoveConstraint("descriptor", "provenance_descriptor_once"),
        migrations.RenameField("descriptor", "content", "picture"),
        migrations.AlterField(
            "descriptor", "picture", models.ForeignKey(_PICTURE, models.CASCADE, db_index=False)
        ),
        migrations.AddConstraint(
            "descriptor",
            models.UniqueConstraint(fields=("picture", "generation"), name="provenance_descriptor_once"),
        ),
        migrations.AlterField(
            "match", "a", models.ForeignKey(_PICTURE, models.CASCADE, db_index=False, related_name="+")
        ),
        migrations.AlterField("match", "b", models.ForeignKey(_PICTURE, models.CASCADE, related_name="+")),
        migrations.AddField("match", "from_previews", models.BooleanField(default=False)),
    ]
