"""The cases that are judged by their report."""

import cases


@cases.with_cases(garbage=False)
class Report(cases.ReportTest):
    pass


@cases.with_cases(garbage=False)
class Free(cases.FreeTest):
    pass


@cases.with_cases(garbage=False)
class Spill(cases.SpillTest):
    pass
