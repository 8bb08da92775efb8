"""Finding GGUF files. None of this needs llama.cpp."""

import json

import pytest

import playground as pg
from playground.resources.gguf.files import fetch, is_gguf, on_this_computer
from playground.tokens.formats.gguf import binding
from playground.ui.host.host import Host, _on_this_computer
from playground.ui.host.settings import Settings
from tests.gguf_files import add_to_ollama
from tests.project import ROOT


@pytest.fixture
def home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.delenv("OLLAMA_MODELS", raising=False)
    monkeypatch.setattr("playground.resources.gguf.ollama._LINUX_SERVICE", tmp_path / "service")
    store, studio = tmp_path / ".ollama/models", tmp_path / ".lmstudio/models/acme/Cat-GGUF"
    add_to_ollama(store, "registry.ollama.ai/library/cat/4b", model=b"GGUF4b", params=b'{"top_k": 9}')
    add_to_ollama(store, "registry.ollama.ai/library/cat/latest", model=b"GGUF", system="猫".encode())
    add_to_ollama(store, "registry.ollama.ai/me/tuned/latest", model=b"GGUF", adapter=b"GGUFlora")
    add_to_ollama(store, "hf.co/acme/Cat-GGUF/Q8_0", model=b"GGUF Q8")
    add_to_ollama(store, "registry.ollama.ai/library/cat/cloud")
    studio.mkdir(parents=True)
    for file in ("a-00001-of-00002", "a-00002-of-00002", "mmproj-F16", "b-00001-of-00002"):
        (studio / f"{file}.gguf").write_bytes(b"GGUF!")
    _on_this_computer.cache_clear()
    yield tmp_path
    _on_this_computer.cache_clear()


def refusal(name):
    with pytest.raises(pg.Problem) as caught:
        fetch(str(name))
    return caught.value


def test_names_say_whether_they_are_gguf():
    gguf = [
        "m.gguf",
        "~/M.GGUF",
        "a/b:Q4_K_M",
        "hf.co/a/b:q8_0",
        "a/b-GGUF",
        "ollama:x",
        "lmstudio:a/b/c.gguf",
    ]
    assert all(map(is_gguf, [*gguf, "https://huggingface.co/a/b/resolve/main/c.gguf?download=true"]))
    assert not any(
        map(is_gguf, ["a/b", "gpt2", "", "C:\\models", "a\0", "x" * 5000, "~nobody-at-all/x", "."])
    )


def test_what_ollama_and_lm_studio_have_is_listed_with_sizes(home):
    assert on_this_computer() == {
        "ollama:cat:4b": 6,
        "ollama:cat:latest": 4,
        "ollama:me/tuned:latest": 4,
        "ollama:hf.co/acme/Cat-GGUF:Q8_0": 7,
        "lmstudio:acme/Cat-GGUF/a-00001-of-00002.gguf": 10,
    }
    assert len(fetch("lmstudio:acme/Cat-GGUF/a-00001-of-00002.gguf").parts) == 2


def test_an_ollama_name_is_read_as_ollama_reads_it(home):
    assert fetch("ollama:Cat:4B").parts[0].read_bytes() == b"GGUF4b"
    assert fetch("ollama:library/cat:4b").settings == {"top_k": 9}
    assert fetch("ollama:cat").system == "猫"
    assert "ollama pull cat:cloud" in str(refusal("ollama:cat:cloud"))
    assert refusal("ollama:me/tuned").code == "gguf_adapter"


def test_both_programs_may_keep_their_models_elsewhere(home, monkeypatch):
    add_to_ollama(home / "disk", "registry.ollama.ai/library/dog/1b", model=b"GGUF")
    monkeypatch.setenv("OLLAMA_MODELS", f'"{home / "disk"}"')
    (home / ".lmstudio/settings.json").write_text(json.dumps({"downloadsFolder": str(home / "disk")}))
    assert on_this_computer() == {"ollama:dog:1b": 4}


def test_only_the_host_learns_of_the_models_on_their_computer(home):
    host = Host(Settings())
    assert "ollama:cat:4b" in host.models(trusted=True)
    offered = host.models(trusted=False) + host.tokenizers(trusted=False)
    assert not [name for name in offered if is_gguf(name)]
    for ask in (host.model, host.tokenizer):
        with pytest.raises(pg.Problem, match="does not offer"):
            ask("ollama:cat:4b", trusted=False)


def test_a_path_may_be_any_part_or_the_folder_and_a_missing_part_is_named(home):
    folder = home / ".lmstudio/models/acme/Cat-GGUF"
    parts = sorted(folder.glob("a-*"))
    assert fetch(str(parts[1])).parts == parts
    assert refusal(folder / "b-00001-of-00002.gguf").values["file"] == "b-00002-of-00002.gguf"
    (folder / "b-00001-of-00002.gguf").unlink()
    assert is_gguf(str(folder)) and fetch(str(folder)).parts == parts
    parts[1].write_text("<html>")
    assert "not in the GGUF format" in str(refusal(folder))


def test_only_the_named_quantisation_is_downloaded_and_then_needs_no_network(hub):
    kinds = ["Q4_K_M", "Q4_K", "BF16", "F16", "Q8_0-00001-of-00002", "Q8_0-00002-of-00002"]
    hub.commit({f"cat-{kind}.gguf": b"GGUF" for kind in kinds} | {"mmproj-F16.gguf": b"GGUF"})

    def found(name):
        return [part.stem.removeprefix("cat-") for part in fetch(name).parts]

    assert found("acme/cat:q4_k") == ["Q4_K"]
    assert len(list(fetch("acme/cat:Q4_K").parts[0].parent.glob("*.gguf"))) == 1
    assert found("acme/cat:F16") == ["F16"]
    assert found("acme/cat:Q8_0") == kinds[-2:]
    assert found("acme/cat-GGUF") == ["Q4_K_M"]
    assert found("https://huggingface.co/acme/cat/blob/main/cat-BF16.gguf") == ["BF16"]
    assert "cat-Q4_K_M.gguf" in str(refusal("acme/cat:Q2_K"))
    hub.unplug()
    assert found("acme/cat:Q8_0") == kinds[-2:]


@pytest.mark.parametrize(
    ("system", "nvidia", "wheels"),
    [("linux", None, "cpu"), ("darwin", None, "metal"), ("linux", "x", "cu124")],
)
@pytest.mark.parametrize("load", [pg.load_model, pg.load_tokenizer])
def test_without_llama_cpp_a_gguf_name_gets_the_command_for_this_machine(
    monkeypatch, load, system, nvidia, wheels
):
    monkeypatch.setattr(binding, "version", lambda _: "0.1.0")
    monkeypatch.setattr(binding.sys, "platform", system)
    monkeypatch.setattr(binding.shutil, "which", lambda _: nvidia)
    with pytest.raises(
        pg.Problem, match=f"pip install llama-cpp-python==.* --extra-index-url .*/whl/{wheels}$"
    ):
        load("model.gguf")


@pytest.mark.parametrize("file", ["pyproject.toml", "benchmarks/requirements.txt"])
def test_one_version_of_llama_cpp_is_named_everywhere(file):
    assert f"llama-cpp-python=={binding.VERSION}" in (ROOT / file).read_text("utf-8")
