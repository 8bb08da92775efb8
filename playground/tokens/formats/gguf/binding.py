"""llama.cpp's C interface, through llama-cpp-python. It is imported only in worker processes.

llama.cpp aborts its process on some files and texts, and brings an OpenMP of its own beside torch's.
"""

import ctypes
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, TypeVar

from playground.problems import Problem
from playground.resources.gguf.files import Files, refused
from playground.runtime.worker import Worker

T = TypeVar("T")
VERSION = "0.3.38"
"""Exactly this one, since llama.cpp's C interface changes between releases."""
_WHEELS = "https://abetlen.github.io/llama-cpp-python/whl/"
_ERROR_LEVEL, _STRING = 4, 8
"""Of `ggml_log_level` and `gguf_type`."""
_errors: list[str] = []


def check_installed(name: str) -> None:
    try:
        if version("llama-cpp-python") == VERSION:
            return
    except PackageNotFoundError:
        pass
    build = "metal" if sys.platform == "darwin" else "cu124" if shutil.which("nvidia-smi") else "cpu"
    words = [sys.executable, "-m", "pip", "install", f"llama-cpp-python=={VERSION}"]
    words += ["--extra-index-url", _WHEELS + build]
    command = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    message = f"{name} is a GGUF model, which needs llama.cpp. Install it with: {command}"
    raise Problem("no_llama_cpp", message, name=name, command=command)


def start_worker(name: str, make: Callable[[], T]) -> Worker[T]:
    try:
        return Worker(make)
    except ChildProcessError:
        raise stopped(name) from None
    except (ImportError, OSError, RuntimeError) as error:  # Such as a CUDA build without CUDA's libraries.
        raise refused(name, str(error)[:300]) from error


def stopped(name: str) -> Problem:
    message = f"llama.cpp stopped on {name}: memory ran out, or the file is damaged; see the terminal"
    return Problem("llama_cpp_stopped", message, name=name)


@cache
def library() -> Any:
    os.environ["GGML_NO_BACKTRACE"] = "1"  # Or it would start a debugger before it aborts.
    import llama_cpp

    def log(level: int, text: bytes, _: object) -> None:
        if level == _ERROR_LEVEL:
            _errors.append(text.decode(errors="replace").strip())

    api: Any = llama_cpp
    api.log_callback = api.llama_log_callback(log)  # C holds no reference to it.
    api.llama_log_set(api.log_callback, None)
    api.llama_backend_init()
    return api


def first_error() -> str:
    """llama.cpp logs the cause first, and then each caller's failure. A line starts with its function."""
    return _errors[0].partition(": ")[2][:300] if _errors else "it gives no reason"


def load(name: str, files: Files, **options: object) -> Any:
    """A `llama_model`. `options` are fields of `llama_model_params`."""
    api = library()
    parameters = api.llama_model_default_params()
    for option, value in options.items():
        setattr(parameters, option, value)
    paths = (ctypes.c_char_p * len(files.parts))(*map(os.fsencode, files.parts))
    if not (model := api.llama_model_load_from_splits(paths, len(paths), parameters)):
        raise refused(name, first_error())
    return model


def metadata(model: Any) -> dict[str, str]:
    """All of the file's keys but its arrays."""
    api = library()

    def text(read: Callable[..., int], index: int) -> str:
        buffer = ctypes.create_string_buffer(read(model, index, None, 0) + 1)
        read(model, index, buffer, len(buffer))
        return buffer.value.decode(errors="replace")

    return {
        text(api.llama_model_meta_key_by_index, n): text(api.llama_model_meta_val_str_by_index, n)
        for n in range(api.llama_model_meta_count(model))
    }


def array(path: Path, key: str) -> list[Any]:
    """Of strings or 32-bit integers. llama-cpp-python has no binding for the functions that read one."""
    from llama_cpp._ctypes_extensions import load_shared_library

    class Options(ctypes.Structure):
        _fields_ = (("no_alloc", ctypes.c_bool), ("context", ctypes.c_void_p))

    ggml = load_shared_library("ggml-base", library().llama_cpp._base_path)
    ggml.gguf_init_from_file.restype, ggml.gguf_get_arr_str.restype = ctypes.c_void_p, ctypes.c_char_p
    ggml.gguf_get_arr_data.restype = ctypes.POINTER(ctypes.c_int32)
    file = ctypes.c_void_p(ggml.gguf_init_from_file(os.fsencode(path), Options(no_alloc=True)))
    try:
        if (index := ctypes.c_int64(ggml.gguf_find_key(file, key.encode()))).value < 0:
            return []
        count = ggml.gguf_get_arr_n(file, index)
        if ggml.gguf_get_arr_type(file, index) != _STRING:
            return list(ggml.gguf_get_arr_data(file, index)[:count])
        return [ggml.gguf_get_arr_str(file, index, ctypes.c_size_t(n)).decode() for n in range(count)]
    finally:
        ggml.gguf_free(file)
