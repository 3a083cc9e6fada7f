# TensorFlow and LiteRT have no build for Python 3.15. On a board, set PYTHON=python3.
PYTHON ?= python$(shell cat .python-version)
DATA_DIR ?= datasets
# Further flags for the train-* targets, such as FLAGS=--epochs=3.
FLAGS ?=
EDGE_RUN ?= runs/lmnet-edge
NANO_RUN ?= runs/lmnet-nano
LARGE_RUN ?= runs/lmnet-large
LMNET_RUN ?= runs/lmnet
PICK_RUN ?= runs/lmnet-pick
SCENES ?= datasets/scenes
FRAMES ?= 30000
# A folder of photos without masks, which lmnet-large labels for lmnet-nano.
PHOTOS ?=

VENV ?= .venv
ARM_ROOT ?= build/arm
ROS_ENV ?= build/ros
ANDROID_OUT ?= build/android
# The extra that training installs: with CUDA's libraries where there is an NVIDIA GPU.
EXTRA ?= $(if $(shell nvidia-smi --list-gpus 2>/dev/null | grep ^GPU),cuda,train)
# Every install here takes the tested versions.
export PIP_CONSTRAINT := constraints.txt

PY := $(VENV)/bin/python
TRAIN = $(PY) -m lmnet_tf.train --data_dir="$(DATA_DIR)"
TAUGHT = $(if $(PHOTOS),--images="$(PHOTOS)" --teacher=lmnet-large)

.PHONY: demo install test test-arm test-ros android test-android lint train-msrab train-msrab-cpu train-lmnet train-edge \
	train-nano train-large train-pick train-gma scores scores-pick scores-taught \
	scores-lmnet-paper scores-gma ablations bench bench-train reproduce constraints

demo: $(VENV)/.small
	$(PY) -m lmnet_tf.predict lmnet_tf/samples/coffee.jpg --out=out
	$(PY) -m lmnet_tf.predict lmnet_tf/samples/bin/bin.jpg --out=out --model=lmnet-pick \
		--depth=lmnet_tf/samples/bin/depth.png --camera=560,560,319.5,239.5 --write=overlay,objects

install: $(VENV)/.$(EXTRA)

test: $(VENV)/.dev
	$(PY) -m pytest --numprocesses=2 --dist=worksteal

test-arm: $(VENV)/.dev
	tests/platforms/arm-root "$(ARM_ROOT)" "$(PY)"
	ARM_ROOT="$(ARM_ROOT)" $(PY) -m pytest -m arm

test-ros: $(VENV)/.dev
	tests/platforms/ros-env "$(ROS_ENV)" "$(PY)"
	ROS_ENV="$(ROS_ENV)" $(PY) -m pytest -m ros

android:
	platforms/android/build-apk "$(ANDROID_OUT)"

test-android: android $(VENV)/.dev
	ANDROID_OUT="$(ANDROID_OUT)" $(PY) -m pytest -m android

lint: $(VENV)/.dev
	$(PY) -m ruff check
	$(PY) -m ruff format --check
	$(PY) -m mypy

train-msrab: $(VENV)/.$(EXTRA)
	$(TRAIN) --flagfile=experiments/lmnet_msrab.flags $(FLAGS)

train-msrab-cpu: $(VENV)/.$(EXTRA)
	$(TRAIN) --flagfile=experiments/lmnet_msrab_cpu.flags $(FLAGS)

train-lmnet: $(VENV)/.$(EXTRA)
	$(TRAIN) --flagfile=experiments/lmnet_msrab_cpu.flags $(FLAGS) --run=$(LMNET_RUN)-stage1
	$(TRAIN) --flagfile=experiments/lmnet_duts.flags $(FLAGS) \
		--init=$(LMNET_RUN)-stage1 --run=$(LMNET_RUN)-stage2
	$(TRAIN) --flagfile=experiments/lmnet_balanced.flags $(FLAGS) \
		--init=$(LMNET_RUN)-stage2/last.keras --run=$(LMNET_RUN)

train-large: $(VENV)/.$(EXTRA)
	$(TRAIN) --flagfile=experiments/large.flags $(FLAGS) --run=$(LARGE_RUN)

train-edge: $(VENV)/.$(EXTRA)
	$(TRAIN) --flagfile=experiments/edge_duts.flags $(FLAGS) --run=$(EDGE_RUN)-stage1
	$(TRAIN) --flagfile=experiments/edge_duts_empties.flags $(FLAGS) \
		--init=$(EDGE_RUN)-stage1 --run=$(EDGE_RUN)-stage2
	$(TRAIN) --flagfile=experiments/edge_duts_gate.flags $(FLAGS) \
		--init=$(EDGE_RUN)-stage2 --run=$(EDGE_RUN)

train-nano: $(VENV)/.$(EXTRA)
	$(TRAIN) --flagfile=experiments/nano.flags $(TAUGHT) $(FLAGS) --run=$(NANO_RUN)

train-pick: $(VENV)/.$(EXTRA)
	$(PY) -m lmnet_tf.simulate --data_dir="$(DATA_DIR)" --textures=duts:train \
		--frames=$(FRAMES) --out="$(SCENES)"
	$(TRAIN) --flagfile=experiments/pick.flags $(FLAGS) --run=$(PICK_RUN) \
		--images="$(SCENES)/rgb" --labels="$(SCENES)/labels" --depth="$(SCENES)/depth"

train-gma: $(VENV)/.$(EXTRA)
	$(TRAIN) --flagfile=experiments/gma_duts.flags $(FLAGS)

scores: $(VENV)/.dev
	$(PY) -m experiments.measuring.scores --data_dir="$(DATA_DIR)" --peer="$(PEER)"

scores-pick: $(VENV)/.$(EXTRA)
	$(PY) -m experiments.measuring.picking --data_dir="$(DATA_DIR)"
	$(PY) -m experiments.measuring.own_parts --data_dir="$(DATA_DIR)"

scores-taught: $(VENV)/.$(EXTRA)
	$(PY) -m experiments.measuring.own_camera --data_dir="$(DATA_DIR)"

scores-lmnet-paper scores-gma: scores-%: $(VENV)/.$(EXTRA)
	$(PY) -m experiments.measuring.unbundled --data_dir="$(DATA_DIR)" --model=$* --run="$(RUN)"

ablations: $(VENV)/.$(EXTRA)
	$(PY) -m experiments.measuring.ablations --data_dir="$(DATA_DIR)"

bench: $(VENV)/.dev
	$(PY) -m experiments.measuring.speed --data_dir="$(DATA_DIR)" --peer="$(PEER)"

bench-train: $(VENV)/.$(EXTRA)
	$(PY) -m experiments.measuring.training_speed

reproduce: $(VENV)/.$(EXTRA)
	$(PY) -m experiments.reporting.reproduce

# Takes the newest versions that setup.py allows. Needs uv; run .ci/run before you commit them.
# The small install is resolved from Python 3.10 on, for boards and ROS 2; the rest for 3.14.
# uv overlooks that backports.strenum 1.3, which LiteRT asks for, is for Python 3.10 alone, and
# that TensorFlow's wheel for 3.14 asks for a newer h5py than its others.
constraints:
	mkdir -p build && echo 'h5py~=3.15.1' >build/overrides.txt
	printf '%s\n' setuptools '.[bags]' '.[cuda,heic,dev]; python_version >= "3.14"' \
		'backports.strenum<1.3; python_version >= "3.11"' | uv pip compile - \
		--quiet --upgrade --universal --python-version=3.10 --no-annotate --no-emit-package=lmnet-tf \
		--overrides=build/overrides.txt --custom-compile-command="make constraints" \
		--output-file=constraints.txt

$(PY):
	$(PYTHON) -m venv $(VENV)

$(VENV)/.small: setup.py constraints.txt | $(PY)
	$(PY) -m pip install --quiet -e .
	touch $@

$(VENV)/.$(EXTRA): setup.py constraints.txt | $(PY)
	$(PY) -m pip install --quiet -e ".[$(EXTRA)]"
	touch $@

# The two references that the tests compare with pin other builds of OpenCV and NumPy.
$(VENV)/.dev: setup.py constraints.txt | $(PY)
	$(PY) -m pip install --quiet -e ".[train,bags,heic,dev]"
	$(PY) -m pip install --quiet --no-deps mediapipe==1.5.0 pysodmetrics==1.6.2
	touch $@
