"""How much longer do the electives take over 10,000 packets, notes or messages than over 1,000?

Run: python -m benchmarks.scaling   (the goal is at most 12 times, in CPU time)

Each elective's function yields its jobs in order, as a name and the action to time.
"""

import os
import zlib
from collections import defaultdict
from functools import cache, partial
from itertools import chain, count, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from timeit import timeit

# Set before NumPy loads. Its idle threads would spin, and their time be charged to the next row.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from ctxlab.core.course import SOLUTIONS
from ctxlab.kits.builder import CONFIG
from ctxlab.kits.builder.helpdesk import NOW, RULES, helpdesk, source_of
from ctxlab.kits.engine.contract import Config, Services
from ctxlab.kits.maintainer.note_file import TYPES, dump
from ctxlab.kits.maintainer.tools import plain_builder
from ctxlab.kits.memory.recall import question_about
from ctxlab.seam.loader import load
from ctxlab.shop.conversations import conversation
from ctxlab.shop.stories import make_story
from ctxlab.tokens import count_messages, raw_tokens

SIZES, ROUNDS = (1_000, 10_000), 7


def builder(module, size, folder):
    sources = {"tickets": source_of(helpdesk("scaling", size).items["tickets"])}
    for label, budget in (("a fixed budget", 4000), ("a budget that grows too", 4 * size)):
        raw_tokens.cache_clear()
        made = module.Builder(RULES, sources, CONFIG | {"budget": budget})
        build = partial(made.build, "Was a refund or a return label sent?", NOW)
        yield f"first build, {label}", build
        yield f"second build, {label}", build


def maintainer(module, size, folder):
    notes = module.Notes(folder)
    for n, ticket in enumerate(helpdesk("scaling", size).items["tickets"]):
        text = dump({"title": n, "type": TYPES[n % 5], "tags": []}, ticket["content"])
        (notes.folder / f"{n}.md").write_text(text, encoding="utf-8")
    yield "rebuild the index", notes.rebuild_index
    yield "search", lambda: notes.search("refund for a teapot 退货")
    yield "build a context", lambda: plain_builder("Go on.", module.brief(notes.listing(), 6))
    yield "write a note", lambda: notes.create("A finding", "Text.", "conclusion")


def memory(module, size, folder):
    store, reopened = (module.Memory(folder / "memory.db", "a") for _ in range(2))
    questions = [question_about(fact) for fact in make_story("scale0", 40).facts()[:20]]
    recorded, ids = messages(size), []
    yield "record", lambda: ids.extend(store.record(recorded))
    for source in ids[::100]:
        store.learn(f"LL-{source}", "door_code", "4821", source)
    parts = [store.add_summary("Part.", ids[at : at + 100]) for at in range(0, len(ids), 100)]
    yield "search by words", lambda: [store.search(question) for question in questions]
    yield "build a context", lambda: [store.context(question, 2_000) for question in questions]
    yield "embed all", partial(store.similar, questions[0], embed)
    yield "search by meaning", lambda: [store.similar(q, embed) for q in questions[:5]]
    yield "the same, once, after reopening", partial(reopened.similar, questions[0], embed)
    yield "expand every summary", partial(store.expand, store.add_summary("All.", parts))
    store.store.close()
    reopened.store.close()


def engine(module, size, folder):
    made = module.make_engine(Config(), Services(count_messages, str, print))
    history = messages(size)
    raw_tokens.cache_clear()
    yield "bootstrap and assemble", lambda: (made.bootstrap("a", history, 0), made.assemble("a"))


@cache
def messages(size):
    talks = (conversation(f"scale{n}", 40).messages for n in count())
    return list(islice(chain.from_iterable(talks), size))


def embed(texts):
    """As wide as MiniLM's vectors, without its time, which is the same for every message."""
    return [np.random.default_rng(zlib.crc32(text.encode())).random(384) for text in texts]


def main():
    for elective in (builder, maintainer, memory, engine):
        module = load(SOLUTIONS / f"{elective.__name__}.py")
        times = defaultdict(lambda: {size: [] for size in SIZES})
        for _, size in product(range(ROUNDS), SIZES):
            with TemporaryDirectory() as folder:
                for job, action in elective(module, size, Path(folder)):
                    times[job][size].append(timeit(action, "gc.enable()", process_time, 1))
        for job, by_size in times.items():
            small, large = (1000 * min(seconds) for seconds in by_size.values())
            figures = f"{small:.1f} ms, then {large:.1f} ms: {large / small:.1f} times"
            print(f"{elective.__name__}, {job}: {figures}", flush=True)


if __name__ == "__main__":
    main()
