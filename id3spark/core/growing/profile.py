"""What the root's count table says about each column."""

from dataclasses import dataclass

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.data.encoding import Layout
from id3spark.core.growing.counting import CountTable
from id3spark.core.growing.offers import Offers


@dataclass(frozen=True)
class Profile:
    rows: Array  # (slots,) the training rows that hold each code
    errors_alone: Array  # (features,) the rows that a feature alone gets wrong, each left out in turn

    @staticmethod
    def of(table: CountTable, layout: Layout) -> "Profile":
        by_class = table.counts[-1]
        rows = np.zeros(layout.slots, np.int64)
        rows[table.keys] = by_class.sum(axis=0)
        # Left out, a row is right only if its class still leads: so an identifier gets nothing right.
        runner_up, leader = np.sort(np.pad(by_class, ((1, 0), (0, 0))), axis=0)[-2:]
        errors = by_class.sum(axis=0) - np.where(leader > runner_up + 1, leader, 0)
        return Profile(rows, Offers.of(table, layout).total(errors))
