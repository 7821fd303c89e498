# A thin front for CMake. More targets can go in mk/*.mk.
#
#   make                 the optimised program, build/bloomswap, and libbloomswap
#   make demo            a million rows, rebuilt under concurrent writes
#   make test            unit and integration tests; PYTEST_ARGS='-k guard' picks some
#   make test-slow       the tests that are too long for `make test`
#   make test-sanitize   `make test` under ASan and UBSan
#   make lint            every linter; `make format` mends what it can
#
# All but plain `make` install the Debian or Ubuntu packages that they lack.

JOBS ?= $(shell nproc)
# The distribution's Python, which is the one that sees the distribution's packages.
PYTHON ?= /usr/bin/python3
# The tests mostly wait for servers, so they gain from more workers than cores.
PYTEST = $(PYTHON) -m pytest --numprocesses 4
SANITIZERS = address,undefined

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:

# $(call compile,DIRECTORY,CMAKE OPTIONS)
compile = cmake -S . -B $(1) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF \
	-DCMAKE_TARGET_MESSAGES=OFF $(2) && cmake --build $(1) --parallel $(JOBS)
# $(call run_tests,DIRECTORY,PYTEST MARKERS)
run_tests = (cd $(1) && ctest --output-on-failure --no-tests=error --parallel $(JOBS)) \
	&& BLOOMSWAP_TEST_BUILD=$(1) $(PYTEST) -m '$(2)' $(PYTEST_ARGS)

.PHONY: all demo test-build test test-slow test-sanitize lint format clean

all:
	$(call compile,build)

demo:
	@scripts/install-packages @build @servers @python
	@$(call compile,build)
	@PYTHONPATH=tests $(PYTHON) scripts/demo.py

test-build:
	@scripts/install-packages @build @servers @python @test
	$(call compile,build,-DBLOOMSWAP_TESTS=ON)

test: test-build
	$(call run_tests,build,not slow)

test-slow: test-build
	$(PYTEST) -m slow $(PYTEST_ARGS)

# Python cannot load a sanitized library, so this takes libbloomswap from the plain build.
test-sanitize: test-build
	$(call compile,build/sanitize,-DBLOOMSWAP_TESTS=ON -DBLOOMSWAP_SANITIZE=$(SANITIZERS))
	$(call run_tests,build/sanitize,not slow and not unsanitized)

lint:
	@scripts/install-packages @build @test @lint
	$(call compile,build/lint,-DBLOOMSWAP_TESTS=ON -DBLOOMSWAP_WERROR=ON)
	scripts/lint

format:
	@scripts/install-packages @lint
	scripts/lint --fix

clean:
	rm -rf build

-include mk/*.mk
