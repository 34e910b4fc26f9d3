"""The public airline conversations of tau-bench (Sierra, MIT licence), for optional cells."""

from pathlib import Path

from ctxlab.core.user_folders import cache_folder
from ctxlab.errors import UserError

NAME = "gpt-4o-airline.json"
URL = (
    "https://raw.githubusercontent.com/sierra-research/tau-bench/"
    f"59a200c6d575d595120f1cb70fea53cef0632f6b/historical_trajectories/{NAME}"
)
SHA256 = "e9e6c0297660c537f83d4fd9c476ce7a9a86ecd2784874b7bfc13be598e37bfa"


def location() -> Path:
    """Where `ctxlab data` puts the file. It may not be there."""
    return cache_folder() / NAME


def download(url: str | None = None) -> Path:
    """The file, fetched unless the cache has it whole. From any address, the hash must match."""
    import pooch

    target, url = location(), url or URL
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, f"sha256:{SHA256}", target.name, target.parent)
    except OSError as error:
        raise UserError(
            f"Could not save {url} in {target.parent}: {error}\nThe course works without it."
        ) from None
    except ValueError as error:
        raise UserError(f"Nothing was kept from {url}. {error}") from None
    return target
