"""A Markdown extension that turns formulas into MathML, so the site needs no script or network."""

import html
import re

from latex2mathml.converter import convert
from markdown import Extension
from markdown.postprocessors import Postprocessor

_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def _as_mathml(match):
    return convert(html.unescape(match[2]), display="block" if match[1] == "div" else "inline")


class _Formulas(Postprocessor):
    def run(self, text):
        return _FORMULA.sub(_as_mathml, text)


class _FormulasAsMathml(Extension):
    def extendMarkdown(self, md):
        md.postprocessors.register(_Formulas(md), "mathml", priority=0)


makeExtension = _FormulasAsMathml  # The name that Markdown looks for.
