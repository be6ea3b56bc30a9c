"""Finding a `local:` model's GGUF file, and fetching or converting it the first time."""

import errno
import hashlib
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from rich.filesize import decimal

from deputize.errors import ConfigError, ModelError
from deputize.schemas.progress import Loading

EMBEDDED = "HuggingFaceTB/SmolLM3-3B"
_PUBLISHED = "ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf"

Show = Callable[[Loading], None]
_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:[:/](\w[\w./-]*))?")
# Near 4 bits first, then larger, and last those that lose much.
_PREFERRED = (
    *("q4_k_m", "q8_0", "q4_k", "q5_k", "q6_k", "iq4", "q4", "q5", "mxfp4"),
    *("bf16", "f16", "fp16", "q3", "iq3", "f32", "fp32", "q2", "iq2"),
)
_SPLIT = re.compile(r"-(\d{5})-of-(\d{5})\.gguf$")
# GGUF files that go with a model and are none: its projector, its drafter, its importance matrix.
_COMPANION = re.compile(r"mmproj|imatrix\.gguf|(^|/)(mtp|dspark|dflash|eagle3)-")
_SOURCE_FILE = re.compile(
    r"(config|tokenizer|tokenizer_config)\.json|chat_template\.jinja|model[-\w]*\.safetensors"
)


def default_cache() -> Path:
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or usual).expanduser() / "deputize" / "models"


def resolve(source: str) -> str:
    """A file's absolute path, or a repository's name as it was given."""
    path = Path(source).expanduser()
    if path.is_file():
        return str(path.absolute())
    match = _REPOSITORY.fullmatch(source)
    if not match or match[1].endswith(".gguf"):
        raise ConfigError(
            f"There is no model file {source}. "
            "After local: comes a GGUF file, or a Hugging Face repository as owner/name."
        )
    return source


def location(source: str, cache: Path) -> Path:
    """Where the model's file is, or will be once it has been fetched."""
    if Path(source).is_absolute():
        return Path(source)
    folder = cache / re.sub(r"[:/]", "--", source)
    # llama.cpp is given the first file of a split model, and finds the others by its name.
    return next(folder.glob("model-00001-of-*.gguf"), folder / "model.gguf")


def size_of(file: Path) -> int:
    return sum(each.stat().st_size for each in map(Path, _parts(str(file))) if each.is_file())


def obtain(source: str, cache: Path, show: Show) -> Path:
    """Return the model's file. It appears whole or not at all."""
    target = location(source, cache)
    if target.is_file():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(target.with_name("lock"))
    started = time.monotonic()
    while not lock.is_locked:
        try:
            lock.acquire(timeout=2)
        except Timeout:
            waited = int(time.monotonic() - started) // 10 * 10
            show(Loading(text=f"Waiting for another process to fetch {source} ({waited} s)"))
    try:
        if not (target := location(source, cache)).is_file():
            work = target.with_name("partial")
            work.mkdir(exist_ok=True)
            for abandoned in work.rglob("*.incomplete"):  # Left by a process that was killed.
                abandoned.unlink()
            # The first part goes in last, since its being there says that the model is whole.
            for made in reversed(_fetch(source, work, show)):
                split = _SPLIT.search(made.name)
                target = target.with_name(f"model{split[0] if split else '.gguf'}")
                with made.open("rb") as file:
                    os.fsync(file.fileno())
                if made.is_relative_to(work):
                    made.replace(target)
                else:  # It was in Hugging Face's own cache, where it stays.
                    target.unlink(missing_ok=True)
                    target.symlink_to(made.resolve())
            shutil.rmtree(work)
    except OSError as error:
        raise ModelError(
            f"Cannot keep the model in {cache}: {error.strerror or error}. "
            "Free some space, or set DEPUTIZE_MODEL_CACHE."
        ) from error
    finally:
        lock.release()
    return target


def _fetch(source: str, work: Path, show: Show) -> list[Path]:
    repository, wanted = _REPOSITORY.findall(source)[0]
    if wanted.endswith(".gguf"):
        return [_download(repository, part, work, show) for part in _parts(wanted)]
    if source == EMBEDDED:
        # A mirror may carry the model and not its published conversion, which is far smaller.
        with suppress(_RefusedError):
            return [_download(*_PUBLISHED, work, show)]
    names = _list_files(repository)
    if name := _choose(repository, names, wanted):
        return [_download(repository, part, work, show) for part in _parts(name)]
    try:
        return [_convert(repository, names, work, show)]
    except (ValueError, LookupError) as error:
        raise ModelError(
            f"Cannot convert {repository}: {error}. Name a repository that has a GGUF file."
        ) from error


def _choose(repository: str, names: list[str], quantization: str) -> str | None:
    """The repository's GGUF file, or the first part of it, or None if it has none."""
    names = [n for n in names if n.endswith(".gguf") and not _COMPANION.search(n.lower())]
    names = [name for name in names if name == _parts(name)[0]]
    for mark in [quantization.lower()] if quantization else [*_PREFERRED, ""]:
        # Q4 is not IQ4 and F16 is not BF16. Of Q6_K and Q6_K_L, the shorter is what was named.
        word = re.compile(rf"(?<![a-z]){re.escape(mark)}")
        if found := [name for name in names if word.search(name.lower())]:
            return min(found, key=lambda name: len(_SPLIT.sub(".gguf", Path(name).name)))
    if quantization:
        known = ", ".join(names[:8]) or "none"
        raise ConfigError(f"{repository} has no {quantization} file. Its GGUF files: {known}.")
    return None


def _parts(name: str) -> list[str]:
    if not (split := _SPLIT.search(name)):
        return [name]
    numbers = range(1, int(split[2]) + 1)
    return [f"{name[: split.start()]}-{n:05}-of-{split[2]}.gguf" for n in numbers] or [name]


def _convert(repository: str, names: list[str], work: Path, show: Show) -> Path:
    from deputize.models.embedded.convert import FAMILIES, convert

    config = json.loads(_download(repository, "config.json", work, show).read_bytes())
    if (config.get("model_type"), config.get("vocab_size")) not in FAMILIES:
        raise ConfigError(
            f"{repository} has no GGUF file, and only SmolLM2 and SmolLM3 are converted. "
            "Name a repository that has one."
        )
    needed = filter(_SOURCE_FILE.fullmatch, names)
    sources = {name: _download(repository, name, work, show) for name in needed}
    text = f"Converting {repository}, once"
    made = work / "converted.gguf"
    convert(sources, made, lambda done, total: show(Loading(text=text, done=done, total=total)))
    return made


def _list_files(repository: str) -> list[str]:
    from huggingface_hub import list_repo_files

    with _explained(repository):
        return sorted(list_repo_files(repository))


def _download(repository: str, name: str, work: Path, show: Show) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub import try_to_load_from_cache as cached
    from tqdm import tqdm

    if isinstance(found := cached(repository, name), str):
        return Path(found)

    class Bar(tqdm):  # type: ignore[type-arg]
        def display(self, *_: Any, **__: Any) -> None:
            if (total := int(self.total or 0)) and name.endswith((".gguf", ".safetensors")):
                text = f"Downloading {repository}, once: {name} ({decimal(total)})"
                show(Loading(text=text, done=int(self.n), total=total))

    with _explained(repository):
        about = get_hf_file_metadata(hf_hub_url(repository, name))
        # The hub's client only warns of this, and its Xet transport fails with no errno.
        if not (work / name).is_file() and shutil.disk_usage(work).free < (about.size or 0):
            raise OSError(errno.ENOSPC, f"there is no room for {decimal(about.size or 0)}")
        path = Path(hf_hub_download(repository, name, local_dir=work, tqdm_class=Bar))
    # Only large files are tagged with their SHA-256.
    if re.fullmatch(r"[0-9a-f]{64}", about.etag or ""):
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != about.etag:
                path.unlink()
                raise ModelError(f"The download of {repository} was damaged. Run again.")
    return path


class _RefusedError(ModelError):
    """The hub answered, and does not give out this repository."""


@contextmanager
def _explained(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
            raise
        status = getattr(getattr(error, "response", None), "status_code", None)
        why = f"the hub answered HTTP {status}" if status else "the connection to the hub failed"
        raise (_RefusedError if status in (401, 403, 404) else ModelError)(
            f"Cannot download the model {repository}: {why}. "
            "Check its name and the connection, or choose another with --model."
        ) from error
