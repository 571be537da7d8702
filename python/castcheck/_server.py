"""Runs a Python subject for one worker of the command line; see harness/python/server.hpp.

Usage: _server.py SOCKET MEMORY FILE [IMPORT...], where the first two are open descriptors.
It runs in the user's Python, which may lack the castcheck package.
"""

from __future__ import annotations

import hashlib
import importlib
import json
import mmap
import platform
import socket
import sys
import sysconfig
import traceback
from collections.abc import Callable
from functools import lru_cache
from importlib import machinery
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from castcheck import _arrays
else:
    import _arrays

_LONGEST_REQUEST = 1 << 17
_LEFTOVERS = _arrays.Leftovers()
_LIBRARIES = ("numpy", "ml_dtypes", "torch", "jax", "jaxlib", "triton", "onnx", "onnxruntime")


class FreshLoader(machinery.SourceFileLoader):
    """Bytecode would hide an edit that keeps the file's size and falls in the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def is_users(path: str) -> bool:
    return "-packages/" not in f"{path}/" and not path.startswith(sysconfig.get_path("stdlib"))


def import_from(root: Path) -> None:
    """Searches it first, and reads the user's modules under it from their source."""

    def finder(folder: str) -> machinery.FileFinder:
        if not (Path(folder).is_relative_to(root) and Path(folder).is_dir() and is_users(folder)):
            raise ImportError
        return machinery.FileFinder(
            folder,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (FreshLoader, machinery.SOURCE_SUFFIXES),
            (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
        )

    sys.path.insert(0, str(root))
    sys.path_hooks.insert(0, finder)
    sys.path_importer_cache.clear()


def run_file(path: Path) -> ModuleType:
    """As an import from its folder, or its package's, would. `__name__` is not "__main__"."""
    root = path.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    import_from(root)
    package = path.parent.relative_to(root).parts
    module = ModuleType(".".join(package if path.stem == "__init__" else (*package, path.stem)))
    module.__file__ = str(path)
    module.__package__ = ".".join(package)
    if package:
        importlib.import_module(module.__package__)
    # A package may have imported it already, and running it again could register things twice.
    known = sys.modules.setdefault(module.__name__, module)
    if known is not module and getattr(known, "__file__", None) == module.__file__:
        return known
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def load(file: str, imports: list[str]) -> dict[str, Any]:
    names: dict[str, Any] = {"np": np}
    for name in imports:
        names[name.partition(".")[0]] = __import__(name)
    return names | vars(run_file(Path(file))) if file else names


def describe_environment(file: str) -> dict[str, str]:
    versions = [f"Python {platform.python_version()}"]
    for name in _LIBRARIES:
        if name in sys.modules:
            versions.append(f"{name} {getattr(sys.modules[name], '__version__', '')}")
    # Not getattr(), which would wake lazy modules.
    files = {getattr(one, "__dict__", {}).get("__file__") for one in list(sys.modules.values())}
    own = [Path(one) for one in files | {file} if isinstance(one, str) and is_users(one)]
    contents = sorted(path.read_bytes() for path in own if path.is_absolute() and path.is_file())
    return {
        "versions": ", ".join(versions),
        "sources": hashlib.sha256(b"\0".join(contents)).hexdigest()[:16],
    }


def describe(error: BaseException, file: str) -> str:
    """On one line, with the innermost place in the user's file."""
    text = " ".join(str(error).split())[:500]
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == file]
    place = f" ({Path(file).name}:{lines[-1]})" if lines else ""
    return f"{type(error).__name__}{': ' if text else ''}{text}{place}"


def message(content: object) -> bytes:
    return json.dumps(content, ensure_ascii=False).encode(errors="replace")


@lru_cache(maxsize=64)
def results_message(results: tuple[tuple[np.dtype[Any], tuple[int, ...]], ...]) -> bytes:
    return message({"results": [[dtype.kind, dtype.itemsize, shape] for dtype, shape in results]})


def prepare(request: Any, names: dict[str, Any], memory: mmap.mmap) -> Callable[[], bytes]:
    """A function that makes the requested call, and gives the reply."""

    def place(dtype: Any, shape: tuple[int, ...], offset: int) -> _arrays.Array:
        return np.ndarray(shape, dtype, memory, offset)

    parameters = ", ".join(one["name"] for one in request["arguments"])
    code = request["code"].strip().rstrip(";")
    try:
        compile(code, "the expression", "eval")
    except SyntaxError as error:
        raise _arrays.UnusableError(f"the expression is not Python: {error.msg}") from error
    function = eval(f"lambda {parameters}: ({code}\n)", names)
    make = _arrays.argument_maker(request["tensors"])
    arguments = [place(one["dtype"], one["shape"], one["offset"]) for one in request["arguments"]]
    targets = [(one["format"], one["offset"]) for one in request["results"]]

    def call() -> bytes:
        _LEFTOVERS.release()
        returned = function(*[make(argument.view()) for argument in arguments])
        if len(targets) == 1:
            returned = (returned,)
        elif not isinstance(returned, (tuple, list)) or len(returned) != len(targets):
            raise _arrays.UnusableError(
                "the result must be a tuple, (scales, elements); values that were scaled back"
                " do not show which scale was chosen"
            )
        results = []
        for index, (target, offset) in enumerate(targets):
            _LEFTOVERS.hold(returned[index])
            array = _arrays.read_result(returned[index], target)
            if array.nbytes > request["room"]:
                raise _arrays.UnusableError(f"the result, of the shape {array.shape}, is too large")
            place(array.dtype, array.shape, offset)[...] = array
            results.append((array.dtype, array.shape))
        return results_message(tuple(results))

    return call


def serve(channel: socket.socket, memory: mmap.mmap, file: str, imports: list[str]) -> None:
    try:
        names = load(file, imports)
    except BaseException as error:
        channel.send(message({"error": describe(error, file)}))
        return
    channel.send(message(describe_environment(file)))

    @lru_cache(maxsize=64)
    def prepared(request: bytes) -> Callable[[], bytes]:
        return prepare(json.loads(request), names, memory)

    while request := channel.recv(_LONGEST_REQUEST):
        try:
            reply = prepared(request)()
        except _arrays.UnusableError as error:
            reply = message({"error": str(error)[:800]})
        except Exception as error:
            reply = message({"raised": describe(error, file)})
        channel.send(reply)


def main() -> None:
    channel, memory, file, *imports = sys.argv[1:]
    # The subject sees neither this folder nor these arguments.
    sys.path[:] = [path for path in sys.path if Path(path) != Path(__file__).resolve().parent]
    sys.argv[:] = [file]
    del sys.modules["_arrays"]
    np.seterr(all="ignore")  # Overflow is what is being checked.
    serve(socket.socket(fileno=int(channel)), mmap.mmap(int(memory), 0), file, imports)


if __name__ == "__main__":
    main()
