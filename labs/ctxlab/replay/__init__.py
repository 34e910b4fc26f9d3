"""Replay recorded conversations through a context policy: what would it have dropped, and cost?

    talks = generated()                         # or ctxlab.transcripts.read(path)
    scores = compare(BASELINES | {"yours": mine.Policy}, talks, budget=6000)
    scores["yours"].points, scores["yours"].by_kind, scores["yours"].bill

    ctxlab.figures.replay.bill_against_facts(scores), score_table(scores)

`ctxlab.policies` says what a policy is. Its `client` reaches the scripted summariser, and those
calls go on the bill. docs/replay.md gives the rules in full.
"""

from ctxlab.policies import BASELINES, Clear, MakePolicy, Policy, Unmanaged, Window
from ctxlab.replay.policy import find_policy
from ctxlab.replay.running import BUDGET, compare, generated, replay
from ctxlab.replay.score import STAND_IN, Loss, Score, Step
