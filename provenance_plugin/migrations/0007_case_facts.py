import django.core.serializers.json
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("provenance_plugin", "0006_query_parts"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="CaseEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("by", models.TextField(blank=True)),
                ("kind", models.CharField(default="", max_length=16)),
                (
                    "facts",
                    models.JSONField(default=dict, encoder=django.core.serializers.json.DjangoJSONEncoder),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="DeletedAsset",
            fields=[
                ("key", models.BigIntegerField(primary_key=True, serialize=False)),
                ("viewers", models.JSONField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="FlagUpdate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("urgent", models.BooleanField(default=False)),
                ("lease", models.UUIDField(null=True)),
                ("available_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("claims", models.PositiveSmallIntegerField(default=0)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("reason", models.TextField(blank=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Work",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("asset_key", models.BigIntegerField(db_index=True)),
                ("digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("name", models.TextField(blank=True)),
                ("first_seen_at", models.DateTimeField()),
            ],
            options={
                "ordering": ["pk"],
                "default_permissions": (),
            },
        ),
        migrations.AlterModelOptions(
            name="case",
            options={"default_permissions": (), "verbose_name": "case", "verbose_name_plural": "cases"},
        ),
        migrations.AlterModelOptions(
            name="flag",
            options={"default_permissions": (), "verbose_name": "flag", "verbose_name_plural": "flags"},
        ),
        migrations.RemoveConstraint(
            model_name="flag",
            name="provenance_flag_once",
        ),
        migrations.AddField(
            model_name="case",
            name="exhibit_digest",
            field=models.CharField(blank=True, db_index=True, max_length=64),
        ),
        migrations.AddField(
            model_name="case",
            name="flags_as_of",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="case",
            name="licence_ends",
            field=models.DateField(blank=True, null=True, verbose_name="last day of the licence"),
        ),
        migrations.AddField(
            model_name="case",
            name="licence_lapsed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="case",
            name="licensee",
            field=models.CharField(blank=True, max_length=255, verbose_name="licensee"),
        ),
        migrations.AddField(
            model_name="case",
            name="merged_into",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="provenance_plugin.case",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="subject_key",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="flag",
            name="asset_key",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="flag",
            name="licence_ends",
            field=models.DateField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="flag",
            name="licensee",
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AddField(
            model_name="flag",
            name="places",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="flag",
            name="second_shot",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="flag",
            name="work_case",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="provenance_plugin.case",
            ),
        ),
        migrations.AddField(
            model_name="flag",
            name="work_digest",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="flag",
            name="work_key",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="flagevent",
            name="facts",
            field=models.JSONField(default=dict, encoder=django.core.serializers.json.DjangoJSONEncoder),
        ),
        migrations.AddField(
            model_name="flagevent",
            name="kind",
            field=models.CharField(default="", max_length=16),
        ),
        migrations.AddField(
            model_name="flagevent",
            name="work_key",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="report",
            name="assets",
            field=models.ManyToManyField(related_name="reports", to="provenance_plugin.asset"),
        ),
        migrations.AlterField(
            model_name="case",
            name="found_on",
            field=models.DateField(blank=True, null=True, verbose_name="when it was found"),
        ),
        migrations.AlterField(
            model_name="case",
            name="found_where",
            field=models.CharField(blank=True, max_length=2000, verbose_name="where it was found"),
        ),
        migrations.AlterField(
            model_name="case",
            name="licence_note",
            field=models.TextField(blank=True, verbose_name="licence note"),
        ),
        migrations.AlterField(
            model_name="case",
            name="rights_holder",
            field=models.CharField(blank=True, max_length=255, verbose_name="rights holder"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["licence_lapsed", "licence_ends"], name="provenance_case_licence"),
        ),
        migrations.AddConstraint(
            model_name="flag",
            constraint=models.UniqueConstraint(
                fields=("case", "asset", "work_key"), name="provenance_flag_pair_once"
            ),
        ),
        migrations.AddField(
            model_name="caseevent",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="events",
                to="provenance_plugin.case",
            ),
        ),
        migrations.AddField(
            model_name="flagupdate",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="provenance_plugin.case"
            ),
        ),
        migrations.AddField(
            model_name="work",
            name="asset",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="works",
                to="provenance_plugin.asset",
            ),
        ),
        migrations.AddField(
            model_name="work",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="works", to="provenance_plugin.case"
            ),
        ),
    ]
