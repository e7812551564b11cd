# `make demo` runs the main job and `make test` every check. Both set up a virtual environment first.
PYTHON ?= python3

# A sourced ROS is used as it is, from an environment of its own: the ROS wheels would clash with it, and
# Jazzy's and Kilted's messages are built against numpy 1.26.
ifdef ROS_DISTRO
VENV ?= .venv-$(ROS_DISTRO)
VENV_OPTIONS := --system-site-packages
NUMPY := $(if $(filter jazzy kilted,$(ROS_DISTRO)),"numpy<2")
FOR_USE := $(NUMPY) --editable ".[view]"
FOR_DEVELOPMENT := $(NUMPY) --editable ".[dev]"
else
VENV ?= .venv
VENV_OPTIONS :=
FOR_USE := --editable ".[view,ros]"
FOR_DEVELOPMENT := --editable ".[dev,ros]"
endif
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(BIN)/modevo launch evolve_khepera browser:=true $(ARGS)

test: lint
	$(BIN)/python -m pytest -n 2 $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)
	echo '*' > $(VENV)/.gitignore

$(VENV)/.installed: setup.py Makefile | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(FOR_USE)
	touch $@

$(VENV)/.installed-dev: setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(FOR_DEVELOPMENT)
	touch $@ $(VENV)/.installed
