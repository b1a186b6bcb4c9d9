"""The addresses of flags, reports and cases."""

from ...permissions import DECIDE
from .route import FORM, WRITE, Route
from .views import cases, flags, new_cases, reports, review

FLAG_ROUTES = [
    Route("", flags.queue, "changelist", DECIDE),
    Route("<int:key>/", flags.flag_page, "change", DECIDE),
    Route("<int:key>/next/", flags.next_flag, "next", DECIDE),
    Route("review/", review.review_flags, "review", DECIDE, WRITE),
    Route("<int:key>/report/", reports.live_report, "report", DECIDE),
    Route("frozen/<int:key>/", reports.frozen_report, "frozen", DECIDE),
    Route("frozen/<int:key>/work.jpg", reports.frozen_work, "frozen_work", DECIDE),
    Route("frozen/<int:key>/flagged.jpg", reports.frozen_flagged, "frozen_flagged", DECIDE),
    Route("frozen/<int:key>/purge/", reports.purge, "purge", DECIDE, WRITE),
]
CASE_ROUTES = [
    Route("", cases.case_list, "changelist", DECIDE),
    Route("<int:key>/", cases.case_page, "change", DECIDE, FORM),
    Route("<int:key>/exhibit/", cases.exhibit, "exhibit", DECIDE),
    Route("works/<int:key>.jpg", cases.work_preview, "work_preview", DECIDE),
    Route("works/<int:key>/drop/", cases.drop_work, "work_drop", DECIDE, WRITE),
    Route("protect/", new_cases.protect, "protect", DECIDE, FORM),
    Route("reference/", new_cases.new_reference, "reference", DECIDE, FORM),
    Route("found/", new_cases.new_finding, "found", DECIDE, FORM),
    Route("found/batch/", new_cases.new_findings, "found_batch", DECIDE, FORM),
]
