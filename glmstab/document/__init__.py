"""One description of a page, which renders as text, HTML, Markdown and LaTeX. It knows no statistics."""

from glmstab.document.blocks import (
    Block,
    Code,
    Facts,
    Footnote,
    Image,
    Listing,
    Notes,
    Paragraph,
    Table,
    format_numbers,
)
from glmstab.document.document import Document

__all__ = [
    "Block",
    "Code",
    "Document",
    "Facts",
    "Footnote",
    "Image",
    "Listing",
    "Notes",
    "Paragraph",
    "Table",
    "format_numbers",
]
