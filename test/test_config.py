import contextlib
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from modevo_ros import ModevoError
from modevo_ros.files.reading import parse_yaml
from modevo_ros.files.writing import yaml_text
from modevo_ros.resources import shipped
from modevo_ros.runs.config import load_config, parse_config
from modevo_ros.runs.folder import write_config

CLEAN = "base: khepera_nolfi\nseed: 10\nplant: false\nsearch:\n  mutation: 0.001\n"


def load(tmp_path, content, *overrides):
    path = tmp_path / "mon café.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(path, overrides)


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_config_equals_its_resolved_form(name):
    resolved = load_config(name).to_plain()
    assert parse_config(parse_yaml(yaml_text(resolved), "resolved"), "resolved").to_plain() == resolved


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        "# réglages\n---\n" + CLEAN.strip(),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("0.001", "'0.001'"),
        CLEAN.replace("10", "010").replace("false", "No"),
        CLEAN.replace("search:\n  ", "search."),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(content, tmp_path):
    assert load(tmp_path, content) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("populaton: 5", "line 2: populaton is not a known key. Did you mean 'population'?"),
        ("arena:\n  cylindres: 5", "line 3: arena.cylindres is not a known key. Did you mean 'cylinders'?"),
        ("population: many", "line 2: population is 'many'; expected a whole number"),
        ("population: 2.5", "expected a whole number"),
        ("population: 1000000", "it must be at most 100,000"),
        ("population: 100000\nepisodes: 10000", "over the limit"),
        (
            "search:\n  mutation: 0,02",
            "line 3: search.mutation is '0,02'; expected a number. Write numbers with a decimal",
        ),
        ("search: {mutation: 0,02}", "decimal point"),
        ("search: {mutation: .nan}", "expected a number"),
        ("seed: 1\nseed: 2", "line 3: duplicate key 'seed'"),
        (
            "network:\n  architecture: emergent",
            "line 3: network.architecture is 'emergent', which is not known. Did you",
        ),
        ("network: {modules: 100, memory: 100}", "needs over 20,000 weights"),
        ("network: hidden", "expected a section"),
        ("arena:\n\tcylinders: 3", "line 3: not valid YAML"),
        ("seed:\N{NO-BREAK SPACE}3\nsteps: 5", "no-break space"),
        ('ancestor: "\\U99999999"', "escape in double quotes"),
        ('ancestor: "a\\0b"', "expected a path"),
        ("ancestor: ~nobody-here/x", "expected a path"),
        ("arena: {cylinders: 50}", "line 2: arena.cylinders is 50, but this arena has room for 11"),
        ("score: {relased: 2}", "Did you mean 'released'?"),
        ("sensors: {wall_table: none.sample}", "none.sample: cannot be read"),
        ("stages:\n- from: 5\n  seed: 2", "line 4: seed cannot change during a run"),
        ("stages:\n- from: 5\n  stps: 2", "line 4: stps is not a known key"),
        ("stages:\n- steps: 5", "line 3: a stage needs `from`"),
        ("seed: " + "[" * 5000, "nested over 32 deep"),
        ("seed: &a [*a]", "expands past"),
        ("a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(29)), "expands past"),
        ("#" * (1 << 20), "over the limit of 1 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_file_place_and_fix(lines, message, tmp_path):
    with pytest.raises(ModevoError, match=f"mon café.yaml.*{re.escape(message)}"):
        load(tmp_path, "base: khepera_nolfi\n" + lines)


def test_a_base_that_leads_in_a_circle_is_refused(tmp_path):
    (tmp_path / "other.yaml").write_text("base: mon café.yaml")
    with pytest.raises(ModevoError, match="back to this one"):
        load(tmp_path, "base: other.yaml")


def test_a_path_starts_at_its_own_file_and_an_argument_at_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    assert load(tmp_path, "base: khepera\nancestor: a.json").ancestor.name == str(tmp_path / "a.json")
    assert load(tmp_path, "base: khepera", "ancestor=a.json").ancestor.name == str(tmp_path.parent / "a.json")


def test_another_architecture_drops_the_keys_and_the_search_that_were_not_its_own():
    assert load_config("khepera", ["network.architecture=feedforward"]).search.choice == "strategy"
    assert load_config("khepera", ["network.architecture=modnet"]).search.choice == "modnet"
    assert load_config("khepera", ["network.architecture=emergent_modular"]).network.memory == 2


def test_another_architecture_keeps_the_users_keys_that_were_written_for_any(tmp_path):
    for lines, limit in (("network.weight_limit: 3", 3), ("network: {architecture: mlp, weight_limit: 3}", 10)):
        assert load(tmp_path, f"base: khepera\n{lines}", "network.architecture=hidden").network.weight_limit == limit


def test_a_key_with_no_effect_is_refused_unless_a_run_stored_it(tmp_path):
    with pytest.raises(ModevoError, match=r"search\.diagonal cannot change"):
        load_config("double_pole", ["stages=[{from: 2, search.diagonal: true}]"])
    write_config(tmp_path, load_config("double_pole", ["test_episodes=50"], begun=True).to_plain())
    assert load_config(tmp_path).test_episodes == 50


_names = st.text(st.characters(codec="utf-8"), min_size=1).filter(lambda name: name != "<<")
_scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | _names
_values = st.recursive(_scalars, lambda inner: st.lists(inner) | st.dictionaries(_names, inner), max_leaves=8)


@given(st.dictionaries(_names, _values))
def test_what_we_write_reads_back_here_and_in_pyyaml(data):
    assert parse_yaml(yaml_text(data), "text") == yaml.safe_load(yaml_text(data)) == data


@given(st.sampled_from(sorted(shipped())), st.data())
def test_any_value_for_any_key_is_taken_or_refused_clearly(name, data):
    resolved = load_config(name).to_plain()
    keys = [
        *resolved,
        *(f"{key}.{inner}" for key in resolved if isinstance(resolved[key], dict) for inner in resolved[key]),
    ]
    overrides = data.draw(st.dictionaries(st.sampled_from(keys), _values, min_size=1, max_size=2))
    with contextlib.suppress(ModevoError):
        assert load_config(name, overrides).task.packed.size
