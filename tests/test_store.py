from dataclasses import replace

import numpy as np
import pytest

from circuitbook import store
from circuitbook.catalogue import EXPERIMENTS
from tests.toy_experiment import Toy


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CIRCUITBOOK_RESULTS", str(tmp_path))
    return tmp_path


def test_a_record_comes_back_as_it_was_saved(folder):
    for seed in (10_000, 2):
        store.save(folder, "toy", Toy(seed=seed), {"x": [1.5, np.nan], "kind": "a"}, device="cpu")
    first, second = store.load("toy", Toy())
    assert (first.seed, second.seed, first["kind"], list(first)) == (2, 10_000, "a", ["x", "kind"])
    np.testing.assert_array_equal(first["x"], [1.5, np.nan])
    assert first.about["recipe"] == {"scale": 1.0, "seconds": 0.0}


@pytest.mark.parametrize("changed", [Toy(scale=2.0), Toy(option="new")])
def test_a_changed_recipe_never_finds_an_old_record(folder, changed):
    store.save(folder, "toy", Toy(), {"x": 1})
    with pytest.raises(store.StoreError, match="circuitbook reproduce toy"):
        store.load("toy", changed)


def test_a_readers_records_replace_the_shipped_ones_of_that_recipe_alone(folder):
    mine, other = EXPERIMENTS["bowtie-synthetic"].recipes
    store.save(folder, "bowtie-synthetic", replace(mine, seed=77), {"x": 1})
    assert [record.seed for record in store.load("bowtie-synthetic", mine)] == [77]
    assert store.load("bowtie-synthetic", other)[0].path.is_relative_to(store.SHIPPED)


def test_a_failed_write_leaves_the_old_record_and_no_litter(folder, monkeypatch):
    path = store.save(folder, "toy", Toy(), {"x": 1})
    monkeypatch.setattr("os.fsync", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        store.save(folder, "toy", Toy(), {"x": 2})
    assert list(path.parent.iterdir()) == [path]
    assert store.Record(path)["x"] == 1


def test_loading_again_sees_a_new_file_and_not_a_callers_changes(folder):
    store.save(folder, "toy", Toy(), {"x": [1]})
    store.load("toy", Toy())[0]["x"][0] = 5
    assert store.load("toy", Toy())[0]["x"].tolist() == [1]
    store.save(folder, "toy", Toy(), {"x": [2]})
    assert store.load("toy", Toy())[0]["x"].tolist() == [2]


def test_objects_are_never_pickled(folder):
    with pytest.raises(store.StoreError, match="plain arrays"):
        store.save(folder, "toy", Toy(), {"x": {"a": 1}})


def test_damaged_and_newer_records_are_refused_by_name(folder):
    path = store.save(folder, "toy", Toy(), {"x": 1}, format=store.FORMAT_VERSION + 1)
    with pytest.raises(store.StoreError, match="upgrade"):
        store.load("toy", Toy())
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(store.StoreError, match=r"seed-0000\.npz is not a readable"):
        store.load("toy", Toy())


def test_a_mistyped_results_folder_is_not_ignored(folder, monkeypatch):
    monkeypatch.setenv("CIRCUITBOOK_RESULTS", str(folder / "typo"))
    with pytest.raises(store.StoreError, match="not a folder"):
        store.load("toy", Toy())


def test_the_shipped_records_are_complete_traceable_and_small():
    expected = {
        store.record_path(store.SHIPPED, e.name, replace(recipe, seed=recipe.seed + n))
        for e in EXPERIMENTS.values()
        if e.default or (store.SHIPPED / e.name).exists()
        for recipe in e.recipes
        for n in range(e.seeds)
    }
    assert set(store.SHIPPED.glob("*/*/seed-*.npz")) == expected
    for path in expected:
        assert {"recipe", "device", "precision", "versions", "seconds"} <= {
            *store.Record(path).about
        }
    assert sum(path.stat().st_size for path in store.SHIPPED.rglob("*")) < 30e6
