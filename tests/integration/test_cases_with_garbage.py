"""The cases that make garbage, and must stay small."""

import cases


@cases.with_cases(garbage=True)
class Free(cases.FreeTest):
    pass


@cases.with_cases(garbage=True)
class Spill(cases.SpillTest):
    pass
