import time

import pytest

from playground.problems import Problem
from playground.runtime.cache import MB
from playground.runtime.store import Store


def store_of(budget=25 * MB, quota=15 * MB, most_items=4, seconds=600):
    return Store(budget=budget, quota=quota, most_items=most_items, seconds=seconds)


def test_stored_items_are_private_bounded_and_expire():
    store = store_of()
    names = [store.keep("a", "file", "f", b"", 1).name for _ in range(4)]
    with pytest.raises(Problem, match="no room"):
        store.keep("a", "file", "f", b"", 1)
    assert [item.name for item in store.of("a")] == names
    with pytest.raises(Problem, match="someone else's"):
        store.get("b", names[-1], "file")
    store = store_of(seconds=0.01)
    store.keep("a", "file", "f", b"", 1)
    time.sleep(0.02)
    assert store.of("a") == []


def test_equal_uploads_are_held_once_and_each_owner_is_charged_in_full():
    store = store_of()
    items = [store.keep(f"s{n}", "file", f"copy {n}", bytearray(b"x"), 10 * MB, "novel") for n in range(40)]
    assert len({id(item.value) for item in items}) == 1
    assert [item.title for item in store.of("s7")] == ["copy 7"]
    with pytest.raises(Problem, match="beside what this visitor has"):
        store.keep("s7", "file", "other", b"", 10 * MB)
    store.keep("teacher", "file", "other", b"", 10 * MB)
    store.release("s0", [items[0].name])  # The others still hold it, so this makes no room.
    with pytest.raises(Problem, match="server has no room"):
        store.keep("late", "file", "third", b"", 10 * MB)
    assert all(store.of(f"s{n}") for n in range(40))


def test_a_full_store_gives_up_only_what_is_released():
    store = store_of()
    kept, released = (store.keep(visitor, "file", "f", b"", 10 * MB) for visitor in "ab")
    store.release("b", [released.name])
    new = store.keep("c", "file", "f", b"", 10 * MB)
    assert [store.of(visitor) for visitor in "abc"] == [[kept], [], [new]]


def test_a_model_is_not_shared_under_another_visitors_title():
    store = store_of()
    store.keep("a", "model", "diary.txt", "knows diary.txt", 1, "same")
    assert store.keep("b", "model", "notes.txt", "knows notes.txt", 1, "same").value == "knows notes.txt"
