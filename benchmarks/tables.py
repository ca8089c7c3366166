"""Generated tables: skewed strings, and labels from a planted tree with 10% of them redrawn wrong."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.special import ndtri

from id3spark.core.arrays import Array

FOLDER = Path("out/benchmark-tables")
_NOISE = 0.1
_KEEPS_PARENTS_CLASS = 0.4
_DEEPEST = 10
_CELLS_A_FILE = 25_000_000


@dataclass(frozen=True)
class Shape:
    rows: int
    strings: int = 20
    numbers: int = 0
    classes: int = 2
    wide: tuple[int, ...] = ()  # The sizes of further string columns, which the label ignores.
    smallest_split: float = 1 / 2500  # The planted tree splits nodes that hold more of the rows than this.
    seed: int = 0

    @property
    def name(self) -> str:
        return "-".join(map(str, vars(self).values())).translate(str.maketrans(",", "_", "() "))

    def files(self) -> str:
        """The folder of the table as Parquet files, written on first use."""
        folder = FOLDER / self.name
        if not (folder / "_SUCCESS").exists():
            folder.mkdir(parents=True, exist_ok=True)
            parts = max(4, self.rows * (self.strings + self.numbers) // _CELLS_A_FILE)
            for part in range(parts):
                table = self.sample(self.rows // parts, part + 1)
                pq.write_table(table, folder / f"part-{part:04}.parquet", store_schema=False)
            (folder / "_SUCCESS").touch()
        return str(folder.resolve())

    def held_out(self) -> pa.Table:
        """Rows that are in no file, with plain strings."""
        return plain(self.sample(min(100_000, 5_000_000 // (self.strings + self.numbers)), 0))

    def sample(self, rows: int, part: int) -> pa.Table:
        rng = np.random.default_rng([self.seed, part])
        widths = np.random.default_rng(self.seed).integers(3, 17, self.strings)
        shares = np.zeros((self.strings + self.numbers, 16))
        codes = np.zeros((len(shares), rows), np.uint8)
        for column, width in enumerate(widths):
            shares[column, :width] = _skewed(width)
            codes[column] = rng.choice(16, 1 << 16, p=shares[column]).take(rng.integers(0, 1 << 16, rows))
        quantiles = rng.random((self.numbers, rows))
        codes[self.strings :] = quantiles * 256

        label = self._planted(codes, shares)
        label = (label + (rng.random(rows) < _NOISE) * rng.integers(1, self.classes, rows)) % self.classes
        columns = {f"s{i}": _strings(f"s{i}", codes[i], width) for i, width in enumerate(widths)}
        for index, quantile in enumerate(quantiles):  # Alternately measurements and prices.
            columns[f"n{index}"] = np.exp(3 + ndtri(quantile)).round(2) if index % 2 else ndtri(quantile)
        for size in self.wide:
            columns[f"w{size}"] = _strings(f"w{size}", rng.choice(size, rows, p=_skewed(size)), size)
        return pa.table({**columns, "label": _strings("class", label, self.classes)})

    def _planted(self, codes: Array, shares: Array) -> Array:
        """Each node's test and class follow from a hash of its path, so every file has the same tree."""
        rows = np.arange(codes.shape[1])
        path, mass, label = np.full(len(rows), self.seed + 1, np.uint64), np.ones(len(rows)), rows * 0
        for _ in range(_DEEPEST):
            column = (path >> np.uint64(40)).astype(np.int64) % len(codes)
            cut = 64 + (path >> np.uint64(20)).astype(np.int64) % 128
            code, is_number = codes[column, rows], column >= self.strings
            branch = np.where(is_number, code < cut, code)
            share = np.where(is_number, np.where(branch, cut, 256 - cut) / 256, shares[column, code % 16])
            path = _mixed(path + branch.astype(np.uint64))
            redrawn = path % np.uint64(1000) >= 1000 * _KEEPS_PARENTS_CLASS
            label[rows[redrawn]] = (path[redrawn] >> np.uint64(10)) % np.uint64(self.classes)
            onward = mass * share > self.smallest_split
            rows, path, mass = rows[onward], path[onward], (mass * share)[onward]
        return label


def plain(table: pa.Table) -> pa.Table:
    """The table without dictionary encoding."""
    return pa.table({f.name: table[f.name].cast(getattr(f.type, "value_type", f.type)) for f in table.schema})


def _skewed(width: int) -> Array:
    shares = 1 / np.arange(1, width + 1)
    return np.asarray(shares / shares.sum())


def _strings(prefix: str, codes: Array, width: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(
        codes.astype(np.int32), [f"{prefix}_{code}" for code in range(width)]
    )


def _mixed(bits: Array) -> Array:
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(bits ^ (bits >> np.uint64(29)))
