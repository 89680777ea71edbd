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
from daifugo.sim.files import regular_file
from daifugo.sim.language import tr

# The footer holds the file's CRC-32 as eight hex digits, computed while those digits are zeros.
_CHECKSUM_PREFIX = b"crc32:"
_BLANK_CHECKSUM = b"0" * 8
_PART_NAME = re.compile(r"part-(\d{8})\.parquet")


class DamagedPartError(InputError):
    """A part is not as it was written."""


def part_name(number: int) -> str:
    return f"part-{number:08d}.parquet"


def part_number(name: str) -> int | None:
    match = _PART_NAME.fullmatch(name)
    return int(match[1]) if match else None


def encode_part(table: pa.Table, identity: dict[str, Any]) -> bytes:
    """The bytes of a part. `identity` says which blocks of which run the table holds."""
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
            {
                "daifugo.part": json.dumps(identity),
                "daifugo.seal": _CHECKSUM_PREFIX + _BLANK_CHECKSUM,
            }
        )
    data = bytearray(sink.getvalue())
    start = data.rindex(_CHECKSUM_PREFIX + _BLANK_CHECKSUM) + len(_CHECKSUM_PREFIX)
    data[start : start + len(_BLANK_CHECKSUM)] = b"%08x" % zlib.crc32(data)
    return bytes(data)


def _has_few_values(kind: pa.DataType) -> bool:
    """Whether to dictionary-encode a column. The rest are plain: every reader knows those two."""
    return bool(
        pa.types.is_dictionary(kind) or (pa.types.is_primitive(kind) and kind.bit_width < 64)
    )


def has_rare_encodings(file: pq.ParquetFile) -> bool:
    """Whether the part has the delta encoding, which many other programs refuse or misread."""
    return "DELTA_BINARY_PACKED" in file.metadata.row_group(0).column(0).encodings


def open_part(path: Path) -> tuple[pq.ParquetFile, dict[str, Any]]:
    """The part, checked and in memory, and its identity."""
    try:
        data = bytearray(regular_file(path).read_bytes())
    except OSError as error:
        raise DamagedPartError(
            tr("{path} cannot be read: {reason}.", path=path, reason=error.strerror)
        ) from None
    start = data.rfind(_CHECKSUM_PREFIX) + len(_CHECKSUM_PREFIX)
    checksum = data[start : start + len(_BLANK_CHECKSUM)]
    data[start : start + len(_BLANK_CHECKSUM)] = _BLANK_CHECKSUM
    if checksum != b"%08x" % zlib.crc32(data):
        if data.endswith(b"PAR1"):  # Every complete Parquet file ends with these bytes.
            raise DamagedPartError(tr("{path} has been altered.", path=path))
        raise DamagedPartError(tr("{path} is truncated.", path=path))
    file = pq.ParquetFile(pa.BufferReader(data))
    return file, json.loads(file.metadata.metadata[b"daifugo.part"])


def read_columns(file: pq.ParquetFile, columns: Sequence[str] | None) -> pa.Table:
    """Read those of `columns` that the part has, or all its columns for None."""
    names = file.schema_arrow.names
    wanted = names if columns is None else [name for name in columns if name in names]
    return file.read_row_group(0, columns=wanted, use_threads=False)
