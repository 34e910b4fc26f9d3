import json
from math import ceil
from random import Random

from ctxlab.checks import Case, Exercise, Lab

exercise = Exercise("1.2", "Estimate tokens by character class", names=["estimate_tokens"])

_LATIN = "abcdefghijklmnopqrstuvwxyz   0123456789"
_HAN = "茶壶杯灯织青瓷包裹订单发货退款地址"


def _some(rng: Random, alphabet: str, count: int) -> str:
    return "".join(rng.choices(alphabet, k=count))


@exercise.criterion("3.5 ordinary characters are one token, rounded up", cases=7)
def latin(lab: Lab, case: Case) -> None:
    sevens = case.rng.randint(2, 12)
    text = _some(case.rng, _LATIN, 7 * sevens + case.number)
    expected = 2 * sevens + (0, 1, 1, 1, 2, 2, 2)[case.number]
    estimate = lab.estimate_tokens(text)
    assert type(estimate) is int, "Return a whole number: round up with `math.ceil`."
    assert estimate == expected, (
        "That is the number of characters. Count 3.5 ordinary characters as one token."
        if estimate == len(text)
        else "Too low. Divide by 3.5, and round up, not down or to the nearest."
        if estimate < expected
        else "One too high. Measure a string without the quotes that `json.dumps` would add. "
        "Count first, divide once, and round up only where there is a fraction."
        if estimate == ceil((len(text) + 2) / 3.5)
        else "Too high. Divide the number of characters by 3.5, and round up."
    )


@exercise.criterion("An exact multiple of 3.5 is not rounded up any further", cases=1)
def exact_multiples(lab: Lab, case: Case) -> None:
    for sevens in range(1, 41):
        estimate = lab.estimate_tokens(_some(case.rng, _LATIN, 7 * sevens))
        assert estimate == 2 * sevens, (
            "There is no fraction here to round up. If you add 1 / 3.5 for each character, the "
            "floats drift just past the whole number: count first, and divide once."
        )


@exercise.criterion("A CJK or full-width character is one token, and an accented letter is not")
def wide(lab: Lab, case: Case) -> None:
    count = case.rng.randint(8, 30)
    estimate = lab.estimate_tokens(_some(case.rng, _HAN, count))
    assert estimate == count, (
        "You count each wide character twice: as 1 token, and again among the others. Take the "
        "wide ones out of the length before you divide it."
        if estimate == ceil(count + count / 3.5)
        else "Each Chinese character is one token. Dividing these by 3.5 hides most of their cost."
        if estimate == ceil(count / 3.5)
        else "Each Chinese character is exactly one token."
    )
    assert lab.estimate_tokens(_some(case.rng, "，！？（）２ＡＢ。おちゃ차", count)) == count, (
        "Full-width punctuation, kana and hangul are wide too. Ask `unicodedata` for width "
        '"W" or "F" instead of testing one range.'
    )
    assert lab.estimate_tokens(_some(case.rng, "éüßñ€ж", 7 * count + 1)) == 2 * count + 1, (
        "Not everything outside ASCII is wide: é, € and Cyrillic are ordinary characters."
    )


@exercise.criterion("Mixed text is rounded once, and an empty string is 0")
def mixed(lab: Lab, case: Case) -> None:
    pairs = 7 * case.rng.randint(1, 4)
    text = "".join(_some(case.rng, _HAN, 1) + _some(case.rng, _LATIN, 1) for _ in range(pairs))
    assert lab.estimate_tokens(text) == pairs + 2 * pairs // 7, (
        "Count each class over the whole text, add the two parts, and round once."
    )
    assert lab.estimate_tokens("") == 0, "No text costs no tokens."


@exercise.criterion("Any other value is measured as compact JSON, with Chinese left as it is")
def serialised(lab: Lab, case: Case) -> None:
    digits = [case.rng.randint(0, 9) for _ in range(case.rng.randint(8, 20))]
    assert lab.estimate_tokens(digits) == ceil((2 * len(digits) + 1) / 3.5), (
        'Write a list or dict as JSON with no spaces: `separators=(",", ":")`.'
    )
    name = _some(case.rng, _HAN, case.rng.randint(3, 9))
    around = ceil(len('{"name":"","gift":true,"note":"a \\"b\\"\\n"}') / 3.5)
    record = {"name": name, "gift": True, "note": 'a "b"\n'}
    estimate = lab.estimate_tokens(record)
    assert estimate == len(name) + around, (
        "Use `json.dumps` with `ensure_ascii=False`, or each Chinese character becomes a "
        "six-character escape."
        if estimate == ceil(len(json.dumps(record, separators=(",", ":"))) / 3.5)
        else "Write the value as compact JSON, and measure that text as you would a string."
    )
