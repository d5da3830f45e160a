"""The cases that are judged by their report."""

import cases


@cases.with_mode(None)
class Report(cases.ReportTest):
    pass


@cases.with_mode(None)
class Free(cases.ReclaimTest):
    strategy = "free"


@cases.with_mode(None)
class Spill(cases.ReclaimTest):
    strategy = "spill"
