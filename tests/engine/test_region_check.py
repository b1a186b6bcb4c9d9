"""How the region check's opinion is weighed against ST-CCNN's."""

from types import SimpleNamespace

import numpy as np
import pytest

from provenance_plugin.engine.core.records import Verdict
from provenance_plugin.engine.evidence.shared_region import SharedRegion
from provenance_plugin.engine.networks.checks import Check
from provenance_plugin.engine.networks.weights import Weights
from provenance_plugin.engine.registration.keypoints import Registration
from provenance_plugin.engine.verification.regions import RegionCheck


@pytest.mark.parametrize(
    ("derivative", "cut_out", "stays_a_copy"), [(0.99, 0.6, True), (0.99, 0.95, False), (0.9, 0.6, False)]
)
def test_only_a_cut_out_sure_enough_to_report_takes_a_sure_copy_away(
    monkeypatch, derivative, cut_out, stays_a_copy
):
    monkeypatch.setattr(Check, "chances", lambda *_: [1 - cut_out, cut_out, 0, 0])
    region = SharedRegion(np.empty(0), False, np.eye(3), ((0, 0, 1, 1),) * 2, peak=40, is_graphic=False)
    view = SimpleNamespace(
        agreement=0.4, coarse_agreement=0.4, is_nearest=True, by_keypoints=Registration(np.eye(3), inliers=30)
    )
    picture = SimpleNamespace(is_part=False, preview=b"")
    check = RegionCheck(Weights(), lambda *_: region)
    verdict, _ = check.apply(Verdict("a", "b", derivative, 0), view, picture, picture)
    assert (verdict.derivative, verdict.facts.cut_out) == pytest.approx(
        (derivative, 0) if stays_a_copy else (0, cut_out)
    )
