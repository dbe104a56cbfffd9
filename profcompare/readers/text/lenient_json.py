"""JSON as profilers write it. They print numbers and names as they come, which JSON forbids."""

import re
from typing import Any

import msgspec

_NOT_A_NUMBER = re.compile(r'(?<=":)\s*-?(?:inf(?:inity)?|nan|N/A)(?=\s*[,}])', re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f]")


def decode(text: bytes | bytearray, kind: Any) -> Any:
    """Raises msgspec's errors."""
    try:
        return msgspec.json.decode(text, type=kind, strict=False)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, UnicodeDecodeError):
        mended = _NOT_A_NUMBER.sub("null", _CONTROL.sub(" ", text.decode(errors="replace")))
        return msgspec.json.decode(mended.encode(), type=kind, strict=False)
