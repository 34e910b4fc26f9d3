"""What a real model did in an experiment, as charts."""

from statistics import fmean, median, quantiles

from ctxlab.errors import UserError
from ctxlab.experiments import Results
from ctxlab.figures.charts import Figure, bars


def model_name(results: Results) -> str:
    return str(results.about["model"]).rstrip("/").rpartition("/")[2]


def accuracy(results: Results, *conditions: str, title: str = "") -> Figure:
    """The share of right answers in these conditions, or in all, each with its 95% interval."""
    if unknown := set(conditions) - results.outcomes.keys():
        raise UserError(f"There is no condition {min(unknown)!r} in {list(results.outcomes)}.")
    shown = {name: results.outcomes[name] for name in conditions or results.outcomes}
    items = len(next(iter(shown.values())))
    figure = bars(
        [f"{name} ({fmean(o.tokens for o in found):,.0f} tokens)" for name, found in shown.items()],
        {"right": [results.rate(name) for name in shown]},
        title=title or results.experiment.question,
        x=f"Right answers from {model_name(results)}, of {items} each, with 95% intervals",
        values=".0%",
    )
    figure.intervals = [results.interval(name) for name in shown]
    return figure.axis("x", range=[0, 1])


def reading_time(results: Results) -> Figure:
    """The median time to read a request whose previous one is in the KV cache."""
    times = {name: [o.seconds for o in found] for name, found in results.outcomes.items()}
    figure = bars(
        [
            f"{name}: {fmean(o.reused for o in found):,.0f} of "
            f"{fmean(o.tokens for o in found):,.0f} tokens reused"
            for name, found in results.outcomes.items()
        ],
        {"seconds": [median(seconds) for seconds in times.values()]},
        title=results.experiment.question,
        x=f"CPU seconds before {model_name(results)} can write: the median, and the range of "
        "the middle 90% of requests",
        values=".2f",
    )
    if min(map(len, times.values())) > 1:
        cuts = (quantiles(seconds, n=20, method="inclusive") for seconds in times.values())
        figure.intervals = [(cut[0], cut[-1]) for cut in cuts]
    return figure


def cache_after_edit(results: Results) -> Figure:
    """How far each token's entry in the KV cache moved, when one token of the text changed."""
    return bars(
        [repr(token) for token in results.cache["tokens"]],
        {"moved": results.cache["moved"]},
        title="One digit changed. How much did each token's entry in the cache change?",
        x="Change in the values of the model's last layer, as a share of their size",
        values=".0%",
    )
