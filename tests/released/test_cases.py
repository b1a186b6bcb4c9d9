from django.core.management import call_command

from provenance_plugin.display.cases import flag_event_in_words
from provenance_plugin.models import FlagEvent
from tests.workspace.urls import FLAGS


def test_stored_sentences_become_facts_that_read_the_same(released_library, client, django_user_model):
    then = released_library[0]
    call_command("migrate", verbosity=0)
    words = {event.pk: flag_event_in_words(event.kind, event.facts, "") for event in FlagEvent.objects.all()}
    assert words == {key: was["what"] for key, was in then["flagevent"].items()}

    client.force_login(django_user_model.objects.get(username="reviewer"))
    for key, was in then["report"].items():
        evidence, page = was["evidence"], client.get(f"{FLAGS}frozen/{key}/").text
        said = [
            evidence["outcome"],
            evidence["case"]["kind"],
            evidence["flag"]["relation"],
            evidence["software"],
        ]
        said += [entry[part] for entry in evidence["history"] for part in ("what", "note")]
        assert [words for words in said if words not in page] == []
