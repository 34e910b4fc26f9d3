"""What day 2 is given: data, scripted models and helpers."""

from ctxlab.kits.day2 import layers
from ctxlab.kits.day2.months import handbook, rules_as_shown, september
from ctxlab.kits.day2.own_log import cache_findings, findings, sample
from ctxlab.kits.day2.placement import work_month
from ctxlab.kits.day2.rules import rulebook
from ctxlab.kits.day2.sessions import archive
from ctxlab.kits.day2.skills import QUESTION, READ_SKILL, SKILLS, customs_script
from ctxlab.kits.day2.workload import Workload
