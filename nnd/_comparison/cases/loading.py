"""Find the files of recorded cases, and load them."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from .case import Case
from .schema import TEXTBOOK_SCHEMA, detect_schema, parse_case_fields


def load_cases(path: str | PathLike[str]) -> list[Case]:
    """Return the cases recorded from R in the file or directory `path`.

    Parameters
    ----------
    path : str or path object
        A file of cases, or a directory that is searched recursively for .jsonl files.

    Returns
    -------
    list of Case
        Never empty. Pass it to `pytest.mark.parametrize` for a test per case.

    Raises
    ------
    ValueError
        For a file or directory without cases, a broken symlink, or a line that is not a valid case.
    OSError
        If a file cannot be read.
    """
    path = Path(path)
    files = [path]
    if path.is_dir():
        files = [file for file in list_files(path) if file.suffix.lower() == ".jsonl"]
    if not files:
        raise ValueError(f"path must contain .jsonl files of recorded cases; got none in {path}.")
    return [case for file in files for case in _read_cases(file)]


def list_files(directory: Path) -> list[Path]:
    """Return the paths of all files under `directory`, recursively.

    Symlinks are followed, and each directory is visited once. Raise ValueError for a broken link.
    """
    files: list[Path] = []
    pending_directories, visited_directories = [directory], set()
    while pending_directories:
        directory = pending_directories.pop(0)
        if directory.resolve() not in visited_directories:
            visited_directories.add(directory.resolve())
            for entry in sorted(directory.iterdir()):
                if not entry.exists():
                    raise ValueError(
                        f"path must contain only files and directories; got the broken link "
                        f"{entry}. Repair it or remove it."
                    )
                (pending_directories if entry.is_dir() else files).append(entry)
    return files


def _read_cases(file: Path) -> Iterator[Case]:
    """Yield a case for each non-blank line of `file`. Raise ValueError for invalid content."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{file} must be UTF-8 text; got the invalid byte {error.object[error.start]:#04x}. "
            "Save it as UTF-8."
        ) from None
    if not text.strip():
        raise ValueError(
            f"Each file in path must contain a recorded case; got the empty file {file}."
        )
    traces = {trace.stem: trace for trace in (file.parent / "traces").glob("*.txt")}
    for line_number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                fields = parse_case_fields(line)
            except ValueError as error:
                raise ValueError(f"{file}:{line_number}: {error}") from None
            has_verbose_text = detect_schema(fields) is TEXTBOOK_SCHEMA
            trace = traces.get(str(fields["name"])) if has_verbose_text else None
            yield Case(fields, file, line_number, trace)
