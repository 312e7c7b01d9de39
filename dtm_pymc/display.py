"""How a result shows itself, in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd


class Displayed(ABC):
    """A result that reads as a few sentences above one table."""

    @abstractmethod
    def _display(self) -> tuple[str, pd.DataFrame]:
        """The sentences and the table."""

    def __repr__(self) -> str:
        text, table = self._display()
        return f"{text}\n\n{table.to_string(na_rep='')}"

    def _repr_html_(self) -> str:
        text, table = self._display()
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())
        return f"<div>{paragraphs}{table.to_html(na_rep='')}</div>"
