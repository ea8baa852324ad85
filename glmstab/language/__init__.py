"""Text to a syntax tree with spans, and back to text as R prints it."""

from glmstab.language.parser import MAX_DEPTH, MAX_LENGTH, parse_expression, parse_option, parse_text
from glmstab.language.printer import deparse, format_number, quote_name, quote_text

__all__ = [
    "MAX_DEPTH",
    "MAX_LENGTH",
    "deparse",
    "format_number",
    "parse_expression",
    "parse_option",
    "parse_text",
    "quote_name",
    "quote_text",
]
