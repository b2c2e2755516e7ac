"""R's text layout at a width of 80. Text of several lines is one string with no final newline."""

from rmle.formatting.collation import collation_key, sort_text
from rmle.formatting.layout import frame_text, list_text, matrix_text, vector_text
from rmle.formatting.numbers import (
    as_character,
    format_c,
    format_number,
    format_numbers,
    format_pval,
)
from rmle.formatting.results import AnovaTable, HTest, anova_text
from rmle.formatting.rounding import round, signif, zapsmall
from rmle.formatting.tables import SIGNIF_LEGEND, coefficient_table_text, significance_stars
from rmle.formatting.text import (
    WIDTH,
    display_width,
    fill,
    pad_centre,
    pad_left,
    pad_right,
    quote_string,
    wrap,
)

__all__ = [
    "SIGNIF_LEGEND",
    "WIDTH",
    "AnovaTable",
    "HTest",
    "anova_text",
    "as_character",
    "coefficient_table_text",
    "collation_key",
    "display_width",
    "fill",
    "format_c",
    "format_number",
    "format_numbers",
    "format_pval",
    "frame_text",
    "list_text",
    "matrix_text",
    "pad_centre",
    "pad_left",
    "pad_right",
    "quote_string",
    "round",
    "signif",
    "significance_stars",
    "sort_text",
    "vector_text",
    "wrap",
    "zapsmall",
]
