"""One Parquet file of a run. It appears whole or not at all, and it can tell if it was changed."""

import json
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from daifugo.sim.errors import InputError

# The footer holds the CRC-32 of the file as it is with zeros in that place.
_SEAL = b"crc32:"
_BLANK = b"0" * 8
_PART = re.compile(r"part-(\d{8})\.parquet")


class DamagedPartError(InputError):
    """A part is not as it was written."""


def part_name(number: int) -> str:
    return f"part-{number:08d}.parquet"


def part_number(name: str) -> int | None:
    match = _PART.fullmatch(name)
    return int(match[1]) if match else None


def encode_part(table: pa.Table, identity: dict[str, Any]) -> bytes:
    """`identity` says which blocks of which run these are."""
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="zstd",
        use_dictionary=[field.name for field in table.schema if _has_few_values(field.type)],
        write_statistics=table.schema.names[:1],
        write_batch_size=1 << 14,
    ) as writer:
        writer.write_table(table, row_group_size=max(len(table), 1))
        writer.add_key_value_metadata(
            {"daifugo.part": json.dumps(identity), "daifugo.seal": _SEAL + _BLANK}
        )
    data = bytearray(sink.getvalue())
    at = data.rindex(_SEAL + _BLANK) + len(_SEAL)
    data[at : at + len(_BLANK)] = b"%08x" % zlib.crc32(data)
    return bytes(data)


def _has_few_values(kind: pa.DataType) -> bool:
    """Such a column gets a dictionary, and the rest are plain. Every reader knows those two."""
    return bool(
        pa.types.is_dictionary(kind) or (pa.types.is_primitive(kind) and kind.bit_width < 64)
    )


def has_rare_encodings(file: pq.ParquetFile) -> bool:
    """Whether the part is encoded as daifugo 0.1.0 did it, which many readers refuse or misread."""
    return "DELTA_BINARY_PACKED" in file.metadata.row_group(0).column(0).encodings


def open_part(path: Path) -> tuple[pq.ParquetFile, dict[str, Any]]:
    """The part, checked and in memory, and its identity."""
    try:
        data = bytearray(path.read_bytes())
    except OSError as error:
        raise DamagedPartError(f"{path} cannot be read: {error.strerror}.") from None
    at = data.rfind(_SEAL) + len(_SEAL)
    seal = data[at : at + len(_BLANK)]
    data[at : at + len(_BLANK)] = _BLANK
    if seal != b"%08x" % zlib.crc32(data):
        fault = "has been altered" if data.endswith(b"PAR1") else "is truncated"
        raise DamagedPartError(f"{path} {fault}.")
    file = pq.ParquetFile(pa.BufferReader(data))
    return file, json.loads(file.metadata.metadata[b"daifugo.part"])


def read_columns(file: pq.ParquetFile, columns: Sequence[str] | None) -> pa.Table:
    names = file.schema_arrow.names
    wanted = names if columns is None else [name for name in columns if name in names]
    return file.read_row_group(0, columns=wanted, use_threads=False)
