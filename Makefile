# `make demo` runs the main job and `make test` every check. Both set up .venv first.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# A sourced ROS is used as it is: the ROS wheels would clash with it.
ifdef ROS_DISTRO
VENV_OPTIONS := --system-site-packages
ROS_EXTRA :=
else
VENV_OPTIONS :=
ROS_EXTRA := ros
endif
COMMA := ,

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(BIN)/modevo launch evolve_khepera $(ARGS)

test: lint
	$(BIN)/python -m pytest -n 2 $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)

$(VENV)/.installed: setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(ROS_EXTRA),[$(ROS_EXTRA)])"
	touch $@

$(VENV)/.installed-dev: setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev$(if $(ROS_EXTRA),$(COMMA)$(ROS_EXTRA))]"
	touch $@ $(VENV)/.installed
