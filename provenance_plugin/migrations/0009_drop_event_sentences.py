from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("provenance_plugin", "0008_fill_case_facts")]

    operations = [migrations.RemoveField("flagevent", "what")]
