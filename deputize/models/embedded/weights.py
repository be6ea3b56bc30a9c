"""Finding a `local:` model's GGUF file, and fetching or converting it the first time."""

import hashlib
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from deputize.errors import ConfigError, ModelError
from deputize.schemas.progress import Loading

Show = Callable[[Loading], None]
_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:[:/](\w[\w./-]*))?")
_PREFERRED = ("q4_k_m", "q8_0")
_SMOLLM2_VOCABULARY = 49152
_DOWNLOAD_TRIES = 4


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
    return cache / re.sub(r"[:/]", "--", source) / "model.gguf"


def obtain(source: str, cache: Path, show: Show) -> Path:
    """Return the model's file. It appears whole or not at all, and a download resumes."""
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
        if not target.is_file():
            work = target.with_name("partial")
            work.mkdir(exist_ok=True)
            made = _fetch(source, work, show)
            with made.open("rb") as file:
                os.fsync(file.fileno())
            made.replace(target)
            shutil.rmtree(work)
    finally:
        lock.release()
    return target


def _fetch(source: str, work: Path, show: Show) -> Path:
    from deputize.models.embedded.convert import SOURCE_FILES, convert
    from deputize.models.sources import EMBEDDED

    repository, wanted = _REPOSITORY.findall(source)[0]
    if wanted.endswith(".gguf"):
        return _download(repository, wanted, work, show)
    if source != EMBEDDED and (name := _choose(repository, wanted)):
        return _download(repository, name, work, show)
    sources: dict[str, Path] = {}
    for name in SOURCE_FILES:
        sources[name] = _already_here(repository, name) or _download(repository, name, work, show)
        if name == "config.json":
            _check_convertible(repository, json.loads(sources[name].read_bytes()))
    _need_room(work, int(sources["model.safetensors"].stat().st_size * 0.54))
    text = f"Converting {repository}, once"
    made = work / "converted.gguf"
    convert(sources, made, lambda done, total: show(Loading(text=text, done=done, total=total)))
    return made


def _check_convertible(repository: str, config: dict[str, Any]) -> None:
    if (config.get("model_type"), config.get("vocab_size")) != ("llama", _SMOLLM2_VOCABULARY):
        raise ConfigError(
            f"{repository} has no GGUF file, and only SmolLM2 models are converted. "
            "Name a repository that has one."
        )


def _choose(repository: str, quantization: str) -> str | None:
    """The repository's GGUF file, or None if it has none."""
    from huggingface_hub import list_repo_files

    names = [
        name
        for name in sorted(_ask_hub(repository, lambda: list_repo_files(repository)))
        if name.endswith(".gguf") and not re.search(r"mmproj|-\d{5}-of-", name)
    ]
    for mark in [quantization.lower()] if quantization else [*_PREFERRED, ""]:
        if found := [name for name in names if mark in name.lower()]:
            return str(found[0])
    if quantization:
        known = ", ".join(names[:8]) or "none"
        raise ConfigError(f"{repository} has no {quantization} file. Its GGUF files: {known}.")
    return None


def _already_here(repository: str, name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, name)
    return Path(found) if isinstance(found, str) else None


def _ask_hub(repository: str, ask: Callable[[], Any]) -> Any:
    try:
        return ask()
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        status = getattr(getattr(error, "response", None), "status_code", None)
        why = f"the hub answered HTTP {status}" if status else "the hub cannot be reached"
        raise ModelError(
            f"Cannot download the model {repository}: {why}. "
            "Check its name and the connection, or choose another with --model."
        ) from error


def _download(repository: str, name: str, work: Path, show: Show) -> Path:
    """Download a file. The hub's own client starts afresh once its process has been killed."""
    import httpx
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    url = hf_hub_url(repository, name)
    about = _ask_hub(repository, lambda: get_hf_file_metadata(url))
    size, etag = about.size or 0, about.etag or ""
    # The name holds the version, so that two versions of a file are never joined.
    path = work / hashlib.sha256(f"{name} {etag}".encode()).hexdigest()[:24]
    path.touch()
    _need_room(work, size - path.stat().st_size)
    text = f"Downloading {repository}, once ({_in_words(size)})"

    def advance(done: int) -> None:
        if size > 10**7 or name.endswith((".gguf", ".safetensors")):
            show(Loading(text=text, done=done, total=size))

    for tries_left in reversed(range(_DOWNLOAD_TRIES)):
        try:
            if not size or path.stat().st_size < size:
                _append(url, path, advance)
            break
        except httpx.HTTPError as error:
            if not tries_left:
                raise ModelError(
                    f"The download of {repository} broke off. Run again to resume it."
                ) from error
    if not _intact(path, size, etag):
        path.unlink()
        raise ModelError(f"The download of {repository} was damaged. Run again to repeat it.")
    return path


def _append(url: str, path: Path, advance: Callable[[int], None]) -> None:
    import httpx
    from huggingface_hub import constants
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    done = path.stat().st_size
    advance(done)
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    if done:
        headers["Range"] = f"bytes={done}-"
    timeout = max(constants.HF_HUB_DOWNLOAD_TIMEOUT, 30)
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=timeout) as reply:
        reply.raise_for_status()
        with path.open("ab" if reply.status_code == httpx.codes.PARTIAL_CONTENT else "wb") as file:
            for chunk in reply.iter_bytes():
                file.write(chunk)
                advance(file.tell())


def _intact(path: Path, size: int, etag: str) -> bool:
    if size and path.stat().st_size != size:
        return False
    if not re.fullmatch(r"[0-9a-f]{64}", etag):  # Only large files are tagged with their SHA-256.
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == etag


def _need_room(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder).free < size:
        raise ModelError(
            f"The model needs {_in_words(size)} more in {folder.parent}. "
            "Free some space, or set DEPUTIZE_MODEL_CACHE."
        )


def _in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
