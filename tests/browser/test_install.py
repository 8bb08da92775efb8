import shutil
import subprocess
import sys

from tests.browser.driving import ROOT, serving, settle
from tests.browser.generate import GENERATED, ids


def test_the_wheel_holds_every_file_and_its_command_serves_the_page_outside_the_checkout(open_page, tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(ROOT / "playground", source / "playground", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", target]
    subprocess.run([*pip, source], check=True)

    def contents(folder):
        return {path.relative_to(folder) for path in (folder / "playground").rglob("*")}

    assert contents(target) == contents(source)
    shutil.rmtree(source)
    command = [target / "bin" / "token-playground"]
    with serving(
        "--model", "built-in/japanese-ngram", command=command, cwd=tmp_path, env={"PYTHONPATH": str(target)}
    ) as server:
        page = open_page(server.url, locale="ja")
        page.click("#step")
        assert len(ids(settle(page), GENERATED)) == 1
