"""Find syntax that the running Python accepts and the oldest supported one does not."""

import ast
import io
import tokenize
import warnings

OLDEST_PYTHON = (3, 11)


def newer_syntax(source: str) -> int | None:
    """The first line with such syntax. None too if the source does not compile at all."""
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(source)
        except (SyntaxError, ValueError):
            return None
        try:
            ast.parse(source, feature_version=OLDEST_PYTHON)
        except SyntaxError as error:
            return error.lineno or 1
    return _newer_f_string(source)


def _newer_f_string(source: str) -> int | None:
    """`feature_version` lets these through. Before 3.12 an f-string was read as a plain string."""
    quotes: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        kind = tokenize.tok_name[token.type]
        if kind == "FSTRING_END":
            quotes.pop()
        # The innermost f-string's own text may hold anything. What is in its braces may not.
        elif around := quotes[:-1] if kind == "FSTRING_MIDDLE" else quotes:
            ends_string = any(quote in token.string for quote in around)
            breaks_line = kind == "NL" and any(len(quote) == 1 for quote in around)
            if ends_string or breaks_line or kind == "COMMENT" or "\\" in token.string:
                return token.start[0]
        if kind == "FSTRING_START":
            quotes.append(token.string.lstrip("fFrR"))
    return None
