"""The figures in what agents receive and say, for the stock duty (docs/trace-figures.md)."""

from audita_cert.importers.traces.figures.spellings import Figure, numerals, received_figures, stated_figures

__all__ = ["Figure", "numerals", "received_figures", "stated_figures"]
