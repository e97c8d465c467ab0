PYTHON ?= python3
BIN := .venv/bin
INSTALL_PACKAGES ?= $(BIN)/pip install -q --no-compile
NATIVE := setup.py pyproject.toml $(wildcard csrc/*.h csrc/*/* fastvec/_native/*.pyx fastvec/_native/*.pxd)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
UNSANITIZED ?= neon or reference_gradients
MINIMUM_TESTS ?= $(addprefix tests/,test_dependencies.py io/test_modelfile.py vectors/test_files.py corpus embeddings/test_count.py)
# csrc/common.h keeps x86-64 to glibc 2.17. Elsewhere auditwheel finds the oldest version that the build allows.
WHEEL_TAG ?= $(if $(filter x86_64,$(shell uname -m)),manylinux_2_17_x86_64,auto)
WARNINGS := -std=c11 -Wall -Wextra -Werror -fsyntax-only -Icsrc

.PHONY: demo test docs site minimums lint sanitize package installs cross clean

demo: .venv/built
	$(BIN)/fastvec demo

test: .venv/built .venv/extra-test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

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
	$(INSTALL_PACKAGES) --only-binary :all: --target $(@D) -r $@.txt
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

build/sanitize/built: $(NATIVE) .venv/build-tools
	CFLAGS="$(SANITIZE) -fno-wrapv" LDFLAGS="$(SANITIZE)" $(BIN)/python setup.py -q build --build-base build/sanitize --build-lib build/sanitize/lib
	@touch $@

# Builds an sdist and from it a manylinux wheel, which then has to work on its own. Needs Linux.
# The plain link command leaves out the search path that this Python may have for its own libraries.
package: .venv/build-tools .venv/extra-package
	rm -rf dist build/package
	LDSHARED="$(CC) -shared" $(BIN)/python -m build -q --no-isolation --outdir build/package
	PATH="$(CURDIR)/$(BIN):$$PATH" auditwheel repair --plat $(WHEEL_TAG) --wheel-dir dist build/package/*.whl
	cp build/package/*.tar.gz dist
	$(BIN)/abi3audit --strict dist/*.whl
	tools/try_install.sh dist/*.whl

# The other two ways to install, each of which compiles. The URL gives the last commit, and not the files as they are.
installs: package
	tools/try_install.sh dist/*.tar.gz
	tools/try_install.sh "git+file://$(CURDIR)"

# Compiles and links all the C for the systems that cannot run here.
cross: .venv/built .venv/extra-cross
	$(BIN)/python tools/cross_compile.py

clean:
	rm -rf .venv build dist *.egg-info fastvec/_native/*.so

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/build-tools: pyproject.toml | $(BIN)/pip
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["build-system"]["requires"], sep="\n")' > $@.txt
	$(INSTALL_PACKAGES) -r $@.txt
	@touch $@

# In an isolated build Cython would be new each time, and would translate every module again.
.venv/built: $(NATIVE) .venv/build-tools
	$(INSTALL_PACKAGES) --no-build-isolation -e .
	@touch $@

# Installs one group of optional dependencies without compiling the package again.
.venv/extra-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["project"]["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(INSTALL_PACKAGES) -r $@.txt
	@touch $@
