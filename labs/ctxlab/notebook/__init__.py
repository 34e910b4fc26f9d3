"""What the notebooks import."""

from ctxlab.live import is_live
from ctxlab.notebook.agent import agent_so_far
from ctxlab.notebook.answers import real_answers
from ctxlab.notebook.chosen_log import read_log
from ctxlab.notebook.coach import failing_input, hint, passes, score_card
from ctxlab.notebook.controls import choice, explore, slider
from ctxlab.notebook.failed_tasks import failed_tasks
from ctxlab.notebook.lesson import begin, module_lab
from ctxlab.notebook.mode import connect
from ctxlab.notebook.own_log import own_transcript
from ctxlab.notebook.questions import predict, quiz
