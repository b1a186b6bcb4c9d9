from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("provenance_plugin", "0001_initial")]

    operations = [
        migrations.RenameModel("Decision", "Correction"),
        migrations.AlterModelOptions("correction", {"default_permissions": (), "ordering": ["pk"]}),
        migrations.RenameModel("Survey", "StoredFeatures"),
        migrations.RenameModel("WorkerSighting", "WorkerHeartbeat"),
    ]
