"""The cases that make garbage, and must stay small."""

import cases


@cases.with_mode("reclaim", "free")
class Free(cases.ReclaimTest):
    strategy = "free"


@cases.with_mode("reclaim", "spill")
class Spill(cases.ReclaimTest):
    strategy = "spill"
