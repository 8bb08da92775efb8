"""Join the page's modules into one. On a slow link, fetching them one by one takes a third longer.

A real bundler would need Node. This reads only `import { a, b } from "./relative.js";` and an `export`
before one function, class or constant. In every module, `import.meta.url` is the joined file's address.
"""

import posixpath
import re
from collections.abc import Callable

_IMPORT = re.compile(r'^import (\{[\w\s,]+\}) from "(.+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async function|function|class|const)\*? (\w+))", re.MULTILINE)


def bundle(entry: str, read: Callable[[str], str]) -> str:
    """One module with the exports of `entry`. Each keeps its own scope, and runs once, after its imports."""
    modules: dict[str, str] = {}

    def add(name: str) -> str:
        """Returns the list of its exports."""

        def imported(match: re.Match[str]) -> str:
            other = posixpath.normpath(posixpath.join(posixpath.dirname(name), match[2]))
            if other not in modules:
                add(other)
            return f'const {match[1]} = $modules["{other}"];'

        source = _IMPORT.sub(imported, read(name))
        exports = "{ " + ", ".join(export for _, export in _EXPORT.findall(source)) + " }"
        body = _EXPORT.sub(r"\1", source)
        modules[name] = f'$modules["{name}"] = (() => {{\n{body}\nreturn {exports};\n}})();'
        return exports

    exports = add(entry)
    return "\n".join(
        ["const $modules = {};", *modules.values(), f'export const {exports} = $modules["{entry}"];']
    )
