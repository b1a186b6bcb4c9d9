"""What the cards of a forest say."""

import os
import subprocess
import sys
from dataclasses import replace

from django.template.loader import render_to_string

from provenance_plugin.display.forest import Card, draw_forest
from provenance_plugin.engine.core.records import Caveat, Credit, Edit, Placement
from tests.pictures import lineage, write_files

ROOT = Placement("a", "a", has_children=True)
TWIN = Placement("a", "a", stand_in="a")
CHILD = Placement("a", "a", parent="a", confidence=0.97, edits=(Edit("mirror"),))


def card(title, creator="", **fields):
    return Card(title, (10, 10), Credit(creator), "", **fields)


def drawn(placements, cards):
    return render_to_string("provenance_plugin/forest.html", {"trees": draw_forest(placements, cards)})


def test_a_stack_tells_same_bytes_from_same_pixels():
    cards = {"a": [card("ours"), card("ours again")], "b": [card("theirs"), card("theirs again")]}
    [[stack]] = draw_forest({"a": ROOT, "b": TWIN}, cards)
    assert {twin.title: twin.sameness for twin in stack.twins} == {
        "ours again": "Same bytes as ours",
        "theirs": "Same pixels, different bytes",
        "theirs again": "Same bytes as theirs",
    }
    assert "same bytes" in draw_forest({"a": ROOT}, {"a": cards["a"]})[0][0].twin_summary


def test_a_stack_shows_every_credit_however_deep_it_is_and_blames_none():
    cards = {"a": [card(f"copy {n}", "An agency") for n in range(50)], "b": [card("ours", "The archive")]}
    page = drawn({"a": ROOT, "b": TWIN, "c": CHILD}, cards | {"c": [card("mirror", "The archive")]})
    assert "<details open>" in page
    assert "Nothing shows which file of this stack came first." in page
    assert "By An agency" in page
    assert page.count("By The archive") == 2
    assert "changed" not in page


def test_a_credit_is_marked_as_changed_only_where_the_direction_is_known():
    cards = {"a": [card("ours", "The archive")], "b": [card("theirs", "An agency")]}
    assert "Creator changed" in drawn({"a": ROOT, "b": replace(TWIN, follows_stand_in=True)}, cards)
    assert "Creator changed" in drawn({"a": ROOT, "b": CHILD}, cards)
    assert "changed" not in drawn({"a": ROOT, "b": replace(CHILD, caveat=Caveat.DIRECTION)}, cards)


def test_a_possible_second_shot_says_so_and_is_drawn_as_doubtful():
    page = drawn({"a": ROOT, "b": replace(CHILD, caveat=Caveat.SECOND_SHOT)}, {n: [card(n)] for n in "ab"})
    assert "copy or second shot" in page.lower()
    assert "pv-doubtful" in page


def test_the_current_files_line_comes_first():
    placements = {"a": ROOT, "b": CHILD, "c": CHILD, "d": replace(CHILD, parent="c")}
    [tree] = draw_forest(placements, {name: [card(name, current=name == "d")] for name in placements})
    assert [node.card.title for node in tree] == list("acdb")


def test_the_command_lines_report_needs_no_django_project(tmp_path):
    files = {name: lineage()[name] for name in ("master.jpg", "crop.jpg")}
    folder = write_files(tmp_path / "scans", files | {"again.jpg": files["master.jpg"]})
    environment = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    program = [sys.executable, "-c", "from provenance_plugin.cli import main; main()"]
    subprocess.run([*program, "analyze", folder, "--html", tmp_path / "a.html"], env=environment, check=True)
    page = (tmp_path / "a.html").read_text()
    assert "Cropped to 71%" in page
    assert "1 identical file: same bytes" in page
