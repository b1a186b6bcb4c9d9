from datetime import date

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from provenance_plugin.models import Case, Flag
from provenance_plugin.services.cases.found_table import DateOrder, FoundPicture, read_found_table
from tests.pictures import lineage

from .reviewing import bring
from .urls import CASES, FLAGS, named


def test_a_found_picture_is_flagged_against_a_reference_and_in_both_cases(upload, drain, admin_client):
    found = bring(admin_client, "found", "poster.jpg", lineage()["crop.jpg"])
    drain()
    assert "it matches no protected work" in admin_client.get(f"{CASES}{found.pk}/").text
    refused = admin_client.post(f"{CASES}protect/", {"asset": named(found.subject)}, follow=True)
    assert "cannot be protected" in refused.text

    rights = {"rights_holder": "An agency", "licence_note": "Editorial only."}
    reference = bring(admin_client, "reference", "theirs.jpg", lineage()["master.jpg"], **rights)
    assert bring(admin_client, "reference", "again.jpg", lineage()["master.jpg"]) == reference
    upload("small.webp", lineage()["small.webp"])
    drain()
    flag = Flag.objects.get(asset=found.subject)
    assert (flag.work, flag.relation) == (reference.subject, "derivative")
    for case in (found, reference):
        assert flag in [row.flag for row in admin_client.get(f"{CASES}{case.pk}/").context["page"].rows]
    assert [count.number for _, count in admin_client.get(CASES).context["page"].rows] == [2, 1]
    report = admin_client.get(f"{FLAGS}{flag.pk}/report/").text
    assert all(words in report for words in rights.values())


def test_a_date_in_the_future_is_refused(admin_client):
    picture = SimpleUploadedFile("a.jpg", lineage()["crop.jpg"])
    page = admin_client.post(
        f"{CASES}found/", {"picture": picture, "found_where": "A", "found_on": "2099-01-01"}
    )
    assert "2099-01-01 is in the future" in page.text
    assert not Case.objects.exists()


def test_a_batch_opens_all_its_cases_once_or_none(admin_client):
    def send(table):
        pictures = [SimpleUploadedFile(name, lineage()[name]) for name in ("crop.jpg", "cat.jpg")]
        files = {"pictures": pictures, "table": SimpleUploadedFile("found.csv", table.encode())}
        return admin_client.post(f"{CASES}found/batch/", files, follow=True).text

    table = "file,where,when\ncrop.jpg,A shop,2021-03-04\ncrop.jpg,A menu,2021-03-05\n"
    assert "No row names the picture “cat.jpg”" in send(table)
    assert not Case.objects.exists()
    table += "cat.jpg,A blog,13/02/2020\n"
    assert "Opened 3 cases." in send(table)
    assert "Opened 0 cases. 3 rows already had one." in send(table)
    last = Case.objects.latest("pk")
    assert (last.found_where, last.found_on) == ("A blog", date(2020, 2, 13))


def read(text, order=DateOrder.UNKNOWN):
    return read_found_table(text.encode(), ["café.jpg"], order)


@pytest.mark.parametrize(
    "text",
    [
        'file,where,when\ncafé.jpg,"A shop, Leeds",2021-03-14',
        "\ufeffsep=;\r\nFound in March;;\r\n;;\r\n"
        "When;File;Where\r\n14.03.2021;CAFE\u0301.JPG;A shop, Leeds\r\n",
        "file\twhere\twhen\tnote\nC:\\found\\café.jpg\tA shop, Leeds\t3/14/2021 10:15\tsee above",
        "file|where|when\ncafé.jpg | A shop, Leeds | 14 March 2021",
    ],
)
def test_tables_as_people_save_them(text):
    assert read(text) == [FoundPicture("café.jpg", "A shop, Leeds", date(2021, 3, 14))]


@pytest.mark.parametrize(
    ("order", "cell", "day"),
    [
        (DateOrder.DAY_FIRST, "01/02/2021", date(2021, 2, 1)),
        (DateOrder.MONTH_FIRST, "01/02/2021", date(2021, 1, 2)),
        (DateOrder.DAY_FIRST, "2021-01-02", date(2021, 1, 2)),
        (DateOrder.UNKNOWN, "2 Jan 2021", date(2021, 1, 2)),
        (DateOrder.UNKNOWN, "02/02/2021", date(2021, 2, 2)),
    ],
)
def test_the_order_of_day_and_month(order, cell, day):
    assert read(f"file,where,when\ncafé.jpg,A shop,{cell}", order)[0].when == day


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("café.jpg,A shop,01/02/2021", "Row 2: “01/02/2021” could be 2021-01-02 or 2021-02-01"),
        ("café.jpg,A shop,March 2021", "not a whole date"),
        ("café.jpg,A shop,44269", "not a whole date"),
        ("café.jpg,A shop,", "not a whole date"),
        ("café.jpg,A shop,2099-01-01", "in the future"),
        ("café.jpg,,2021-01-01", "say where"),
        ("café.jpg,A shop, Leeds,2021-01-01", "more cells than the header"),
        ("other.jpg,A shop,2021-01-01", "none of the pictures is named “other.jpg”"),
    ],
)
def test_a_mistake_is_named(row, cause):
    with pytest.raises(ValidationError, match=cause):
        read(f"file,where,when\n{row}")
