"""rdata's parser, made to pass over what a saved workspace often holds beside the data."""

import bz2
import gzip
import lzma
import warnings
from typing import Any

from rdata import parser
from rdata.parser._xdr import ParserXDR

_UNPACK: dict[bytes, Any] = {b"\x1f\x8b": gzip.decompress, b"BZ": bz2.decompress, b"\xfd7": lzma.decompress}
# Types in R's serialize.c that rdata lacks. The last two are in every saved `glm`.
_RAW, _BASE_NAMESPACE, _UNBOUND = 24, 250, 252
_HAS_ATTRIBUTES = 1 << 9


def parse(content: bytes) -> parser.RData:
    compact = {**parser.DEFAULT_ALTREP_MAP, b"deferred_string": _as_character}
    content = _UNPACK.get(content[:2], bytes)(content)
    body = content.removeprefix(b"RDX2\n").removeprefix(b"RDX3\n")
    with warnings.catch_warnings(action="ignore"):  # they are about extensions, and objects that are no data
        if body.startswith(b"X\n"):  # R's default; the other forms are rare
            return _Parser(memoryview(body)[2:], expand_altrep=True, altrep_constructor_dict=compact).parse_all()
        return parser.parse_data(content, altrep_constructor_dict=compact)


class _Parser(ParserXDR):
    def parse_R_object(self, *context: Any, **named: Any) -> parser.RObject:
        start = self.file.tell()
        try:
            return super().parse_R_object(*context, **named)
        except (ValueError, NotImplementedError):
            self.file.seek(start)
            flags = self.parse_int()
            if flags & 0xFF not in (_RAW, _BASE_NAMESPACE, _UNBOUND):
                raise
        if flags & 0xFF == _RAW:
            self.parse_string(self.parse_int())
        attributes = self.parse_R_object(*context[:2]) if flags & _HAS_ATTRIBUTES else None
        return parser.RObject(parser.RObjectInfo(parser.RObjectType.RAW, False, False, False, 0, 0), None, attributes)


def _as_character(state: parser.RObject) -> Any:
    """R stores `as.character(x)` as `x`, and rdata would spell its NA as "nan"."""
    info, cells = parser.DEFAULT_ALTREP_MAP[b"deferred_string"](state)
    for cell in cells:
        cell.value = None if cell.value == b"nan" else cell.value
    return info, cells
