"""A list of blocks, and the formats that it can take."""

from dataclasses import dataclass

from glmstab.document import html, latex, markdown, text
from glmstab.document.blocks import Block


@dataclass(frozen=True, repr=False)
class Document:
    """`print` shows it as text within 80 columns, and a notebook as HTML."""

    blocks: tuple[Block, ...]

    def __repr__(self) -> str:
        return text.render(self.blocks)

    def to_html(self) -> str:
        """An HTML fragment with its own style, which takes the colours of the page around it."""
        return html.render(self.blocks)

    def to_page(self, title: str) -> str:
        """A whole HTML page that needs no other file."""
        return html.render_page(self.blocks, title)

    def to_markdown(self) -> str:
        """Markdown with pipe tables."""
        return markdown.render(self.blocks)

    def to_latex(self) -> str:
        """A LaTeX fragment that needs the array, booktabs and longtable packages."""
        return latex.render(self.blocks)

    def _repr_html_(self) -> str:
        return self.to_html()
