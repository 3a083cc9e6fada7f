PYTHON ?= python3
DATA_DIR ?= datasets
# Further flags for the train-* targets, such as FLAGS=--epochs=3.
FLAGS ?=
EDGE_RUN ?= runs/lmnet-edge
LMNET_RUN ?= runs/lmnet

VENV := .venv
PY := $(VENV)/bin/python
TRAIN = $(PY) -m lmnet_tf.train --data_dir="$(DATA_DIR)"

.PHONY: demo install test test-arm lint train-msrab train-msrab-cpu train-lmnet train-edge \
	train-gma scores scores-lmnet-paper scores-gma ablations bench reproduce

demo: $(VENV)/.small
	$(PY) -m lmnet_tf.predict lmnet_tf/samples/coffee.jpg --out=out

install: $(VENV)/.train

test: $(VENV)/.dev
	$(PY) -m pytest

test-arm: $(VENV)/.dev
	tests/arm-root build/arm "$(PY)"
	$(PY) -m pytest -m arm

lint: $(VENV)/.dev
	$(PY) -m ruff check
	$(PY) -m ruff format --check
	$(PY) -m mypy

train-msrab: $(VENV)/.train
	$(TRAIN) --flagfile=experiments/lmnet_msrab.flags $(FLAGS)

train-msrab-cpu: $(VENV)/.train
	$(TRAIN) --flagfile=experiments/lmnet_msrab_cpu.flags $(FLAGS)

train-lmnet: $(VENV)/.train
	$(TRAIN) --flagfile=experiments/lmnet_msrab_cpu.flags $(FLAGS) --run=$(LMNET_RUN)-stage1
	$(TRAIN) --flagfile=experiments/lmnet_duts.flags $(FLAGS) \
		--init=$(LMNET_RUN)-stage1 --run=$(LMNET_RUN)-stage2
	$(TRAIN) --flagfile=experiments/lmnet_balanced.flags $(FLAGS) \
		--init=$(LMNET_RUN)-stage2/last.keras --run=$(LMNET_RUN)

train-edge: $(VENV)/.train
	$(TRAIN) --flagfile=experiments/edge_duts.flags $(FLAGS) --run=$(EDGE_RUN)-stage1
	$(TRAIN) --flagfile=experiments/edge_duts_empties.flags $(FLAGS) \
		--init=$(EDGE_RUN)-stage1 --run=$(EDGE_RUN)-stage2
	$(TRAIN) --flagfile=experiments/edge_duts_gate.flags $(FLAGS) \
		--init=$(EDGE_RUN)-stage2 --run=$(EDGE_RUN)

train-gma: $(VENV)/.train
	$(TRAIN) --flagfile=experiments/gma_duts.flags $(FLAGS)

scores: $(VENV)/.dev
	$(PY) -m experiments.scores --data_dir="$(DATA_DIR)" --peer="$(PEER)"

scores-lmnet-paper scores-gma: scores-%: $(VENV)/.train
	$(PY) -m experiments.unbundled --data_dir="$(DATA_DIR)" --model=$*

ablations: $(VENV)/.train
	$(PY) -m experiments.ablations --data_dir="$(DATA_DIR)"

bench: $(VENV)/.dev
	$(PY) -m experiments.speed --data_dir="$(DATA_DIR)" --peer="$(PEER)"

reproduce: $(VENV)/.train
	$(PY) -m experiments.reproduce

$(PY):
	$(PYTHON) -m venv $(VENV)

$(VENV)/.small: setup.py | $(PY)
	$(PY) -m pip install --quiet -e .
	touch $@

$(VENV)/.train: setup.py | $(PY)
	$(PY) -m pip install --quiet -e ".[train]"
	touch $@

# The two references that the tests compare with pin other builds of OpenCV and NumPy.
$(VENV)/.dev: setup.py | $(PY)
	$(PY) -m pip install --quiet -e ".[train,heic,dev]"
	$(PY) -m pip install --quiet --no-deps mediapipe==1.5.0 pysodmetrics==1.6.2
	touch $@
