import dataclasses
import re
from pathlib import Path

import pytest

from modevo_ros.files.schema import fields_of
from modevo_ros.networks.network import Architecture
from modevo_ros.runs.config import Config
from modevo_ros.search.algorithm import Algorithm
from modevo_ros.search.breeding import Operator
from modevo_ros.tasks.catalog import TASKS, task_class

ROOT = Path(__file__).parents[1]
PAGES = {page: page.read_text() for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


def keys(cls):
    for name, (field, hint) in fields_of(cls).items():
        if "doc" in field.metadata:
            yield name
        elif dataclasses.is_dataclass(hint):
            yield from keys(hint)


def test_every_setting_is_in_the_docs():
    classes = [Config, *(task_class({"task": name}, "") for name in TASKS)]
    classes += [
        choice.options[name] for choice in (Architecture, Algorithm, Operator) for name in choice.options.shipped
    ]
    quoted = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", "\n".join(PAGES.values())))))
    assert {key for cls in classes for key in keys(cls)} - quoted == set()


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_heading(page):
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
