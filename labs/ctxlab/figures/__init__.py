"""Figures and tables for the notebooks. They take plain data, and never call student code."""

from ctxlab.core.markup import panel, preformatted
from ctxlab.figures.cache import cache_by_turn
from ctxlab.figures.charts import Figure, bars, lines, points, stacked
from ctxlab.figures.cuts import cuts
from ctxlab.figures.diagram import diagram
from ctxlab.figures.evaluation import report_table, tasks_done
from ctxlab.figures.experiments import accuracy, cache_after_edit, reading_time
from ctxlab.figures.outputs import Html, Together, note
from ctxlab.figures.replay import score_table
from ctxlab.figures.tables import side_by_side, table
from ctxlab.figures.tradeoff import saved_against_lost
