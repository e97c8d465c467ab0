PYTHON ?= python3
BIN := .venv/bin
NATIVE := setup.py pyproject.toml $(wildcard csrc/*.h csrc/*/* fastvec/_native/*.pyx fastvec/_native/*.pxd)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
UNSANITIZED ?= neon or reference_gradients
MINIMUM_TESTS ?= $(addprefix tests/,test_dependencies.py io/test_modelfile.py vectors/test_files.py corpus embeddings/test_count.py)
WARNINGS := -std=c11 -Wall -Wextra -Werror -fsyntax-only -Icsrc

.PHONY: demo test docs site minimums lint sanitize package clean

demo: .venv/built
	$(BIN)/fastvec demo

test: .venv/built .venv/extra-test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup

docs: .venv/built
	$(BIN)/python tools/options_page.py > docs/options.md

# The manual as a web site, in build/site. Any warning, such as a broken link, fails the build.
site: .venv/built .venv/extra-docs
	$(BIN)/mkdocs build --strict --site-dir build/site

# Some tests on the oldest versions that pyproject.toml allows, which have wheels for the oldest Python only.
minimums: build/minimums/installed .venv/built .venv/extra-test
	PYTHONPATH="$(CURDIR)/build/minimums" $(BIN)/pytest $(MINIMUM_TESTS)

build/minimums/installed: pyproject.toml | $(BIN)/pip
	rm -rf $(@D) && mkdir -p $(@D)
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["project"]["dependencies"], sep="\n")' | sed 's/>=/==/' > $@.txt
	$(BIN)/pip install -q --no-compile --only-binary :all: --target $(@D) -r $@.txt
	@touch $@

lint: .venv/built .venv/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(CC) $(WARNINGS) csrc/*/*.c
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml --allowlist tests/native/unstubbed.txt fastvec._native

# The kernel tests on a second build of the package, under ASan and UBSan. Needs GCC on Linux.
sanitize: build/sanitize/built .venv/built .venv/extra-test
	PYTHONPATH=build/sanitize/lib LD_PRELOAD="$$($(CC) -print-file-name=libasan.so)" ASAN_OPTIONS=detect_leaks=0 \
		$(BIN)/pytest -n 2 --capture=sys -k "not ($(UNSANITIZED))" tests/native

build/sanitize/built: $(NATIVE) | .venv/extra-lint
	CFLAGS="$(SANITIZE) -fno-wrapv" LDFLAGS="$(SANITIZE)" $(BIN)/python setup.py -q build --build-base build/sanitize --build-lib build/sanitize/lib
	@touch $@

# Builds an sdist and from it a wheel, which then has to work in a new environment outside the checkout.
package: .venv/extra-package .venv/extra-lint
	rm -rf dist
	$(BIN)/python -m build --no-isolation
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && $(BIN)/python -m venv --without-pip "$$folder" \
		&& $(BIN)/pip --python "$$folder" install -q --no-compile dist/*.whl && "$$folder/bin/python" -I tests/installed.py

clean:
	rm -rf .venv build dist *.egg-info fastvec/_native/*.so

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/built: $(NATIVE) | $(BIN)/pip
	$(BIN)/pip install -q --no-compile -e .
	@touch $@

# Installs one group of optional dependencies without compiling the package again.
.venv/extra-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["project"]["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(BIN)/pip install -q --no-compile -r $@.txt
	@touch $@
