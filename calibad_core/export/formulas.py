"""The lessons' LaTeX as MathML, which needs no script and no font of ours."""

import re

from latex2mathml.converter import convert
from markupsafe import Markup

#: LaTeX that the converter would print as it stands, set too close, or style in vain.
_BEFORE = {
    r"\\arg\b": r"\\operatorname{arg}",
    r"\\iff\b": r"\\;\\iff\\;",
    r"\\log (?=\w)": r"\\log\\,",
    r"\\big(\\[{}])": r"\1",
    r"\\mathbb (\w)": r"\\mathbb{\1}",
}
#: Browsers set a bar as a small superscript, and space "|" and "/" as they do "+".
_AFTER = {
    "<mover>": '<mover accent="true">',
    '<mo stretchy="true">&#x000AF;': '<mo stretchy="false">&#x000AF;',
    r"<mo([^>]*>(&#x0007C;|&#x0002F;|\|)<)": r'<mo lspace="0.05em" rspace="0.05em"\1',
}


def maths(latex: str) -> Markup:
    return Markup(_replaced(convert(_replaced(latex, _BEFORE)), _AFTER))


def _replaced(text: str, replacements: dict[str, str]) -> str:
    for pattern, replacement in replacements.items():
        text = re.sub(pattern, replacement, text)
    return text
