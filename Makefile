# A thin front for CMake.
#
#   make                    the optimised program, build/bloomswap, and libbloomswap
#   make install            into PREFIX (default /usr/local), staged under DESTDIR if that is set
#   make deb                build/bloomswap_VERSION_ARCH.deb
#   make packages           the .deb, the wheel, the jar and the npm package, in build/packages
#   make demo               a million rows, rebuilt under concurrent writes
#   make clean              removes build/
#
#   make test               unit and integration tests; PYTEST_ARGS='-k guard' picks some
#   make test-slow          the tests that are too long for `make test`
#   make test-sanitize      `make test` under ASan and UBSan
#   make test-faults        rebuilds under injected faults; FAULTS=1000 SEED=7 is the long mode
#
#   make test-matrix        the integration tests on other servers, which come from conda-forge
#   make test-kvrocks       the tests of rebuilding, on Kvrocks
#   make test-redis-py      the Python client on several versions of redis-py, from PyPI
#   make test-clients       every client of the native format: conformance, packages and recipes
#   make test-interop       against the real Redisson, Guava, RedisTemplate, go-zero and Django
#   make test-interop-long  with 200 rebuilds and 100,000 writes through Redisson
#   make test-monitoring    the metrics, the alert rules and the dashboard, under promtool
#
#   make test-ship          the packages, an install from a clone, the completions and config/
#   make test-kubernetes    the manifests, against a real API server
#   make test-image         builds the Dockerfile without Docker and runs the image; needs root
#
#   make lint               every linter; `make format` mends what it can
#   make lint-clients       those of Java, Go and Node; `.ci/lint-clients --fix` reformats
#   make fuzz               the parsers; SECONDS=60 FUZZERS='config url', see tests/fuzz/README.md
#   make bench              the benchmark; BENCH_ARGS='scan pause' picks parts, '--help' tells more
#
# All but `make`, `make install` and `make clean` install the Debian or Ubuntu packages they lack.

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# The distribution's Python, which is the one that sees the distribution's packages.
PYTHON ?= /usr/bin/python3
# The tests mostly wait for servers, so they gain from more workers than cores.
PYTEST = $(PYTHON) -m pytest -c tests/pytest.ini --numprocesses 6
SANITIZERS = address,undefined

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:

# $(call compile,DIRECTORY,CMAKE OPTIONS)
compile = cmake -S . -B $(1) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF \
	-DCMAKE_TARGET_MESSAGES=OFF $(2) && cmake --build $(1) --parallel $(JOBS)

# ---- Building

.PHONY: all install deb packages demo clean

all:
	$(call compile,build)

install:
	$(call compile,build,'-DCMAKE_INSTALL_PREFIX=$(PREFIX)')
	umask 022 && DESTDIR='$(DESTDIR)' cmake --install build

deb:
	@packaging/install-packages @build dpkg-dev file
	$(call compile,build,-DCMAKE_INSTALL_PREFIX=/usr)
	rm -f build/bloomswap_*.deb
	cd build && umask 022 && cpack

packages: deb java-tools
	@packaging/install-packages @python @test
	rm -rf build/packages
	PYTHON=$(PYTHON) packaging/build-clients
	cp build/bloomswap_*.deb build/packages

demo:
	@packaging/install-packages @build @servers @python
	@$(call compile,build)
	@$(PYTHON) tests/demo.py

clean:
	rm -rf build

# ---- Tests

.PHONY: test-build test test-slow test-sanitize test-faults

FAULTS ?=
SEED ?= 1

# $(call run_tests,DIRECTORY,PYTEST OPTIONS)
run_tests = (cd $(1) && ctest --output-on-failure --no-tests=error --parallel $(JOBS)) \
	&& BLOOMSWAP_TEST_BUILD=$(1) $(PYTEST) $(2) $(PYTEST_ARGS)

test-build:
	@packaging/install-packages @build @servers @python @test
	$(call compile,build,-DBLOOMSWAP_TESTS=ON)

# A test runs here with the default format, and in test-slow with the others.
test: test-build
	$(call run_tests,build,--sampled -m 'not slow')

test-slow: test-build
	$(PYTEST) --sampled -m slow $(PYTEST_ARGS)

# Python cannot load a sanitized library, so this takes libbloomswap from the plain build.
# Sanitized programs need more processor time, so fewer tests run at once.
test-sanitize: test-build
	$(call compile,build/sanitize,-DBLOOMSWAP_TESTS=ON -DBLOOMSWAP_SANITIZE=$(SANITIZERS))
	$(call run_tests,build/sanitize,--numprocesses 4 -m 'not slow and not unsanitized')

test-faults: test-build
	BLOOMSWAP_TEST_FAULTS=$(FAULTS) BLOOMSWAP_TEST_SEED=$(SEED) $(PYTEST) tests/faults $(PYTEST_ARGS)

# ---- Tests against other software

.PHONY: test-matrix test-kvrocks test-redis-py java-build go-build test-interop test-interop-long \
	test-monitoring

MATRIX_TESTS ?= tests/integration

# The tests' clusters, Sentinels and ACLs need Redis 7.
OLDEST_REDIS_TESTS = tests/integration -k 'monitor and not (cluster or slot or sentinel or acl)'

# $(call test_on,REDIS PROGRAM,ITS VERSION,POSTGRESQL'S VERSION,TESTS)
test_on = redis=$$(packaging/install-conda $(1)-$(2) $(1)=$(2))/$(1) \
	&& postgres=$$(packaging/install-conda postgresql-$(3) postgresql=$(3)) \
	&& "$$redis" --version && "$$postgres/postgres" --version \
	&& BLOOMSWAP_TEST_REDIS_SERVER=$$redis BLOOMSWAP_TEST_PG_BIN=$$postgres \
	$(PYTEST) $(4) $(PYTEST_ARGS)

test-matrix: test-build
	$(call test_on,redis-server,6.2,14,$(OLDEST_REDIS_TESTS))
	$(call test_on,redis-server,8,14,$(MATRIX_TESTS))
	$(call test_on,valkey-server,9,18,$(MATRIX_TESTS))

KVROCKS_TESTS = $(addprefix tests/integration/,rebuild capture filter follow \
	format/test_formats.py format/test_bare_strings.py store/test_lost_keys.py)

test-kvrocks: test-build
	$(PYTEST) --kvrocks -m 'not slow and not needs_redis' $(KVROCKS_TESTS) $(PYTEST_ARGS)

# Client-side caching came with 5.1. `newest` is looked up at each run.
REDIS_PY_WITHOUT_CACHE = 4.3.0 4.5.4 5.0.8
REDIS_PY_WITH_CACHE = 5.2.1 6.4.0 7.4.1 newest
REDIS_PY = $(REDIS_PY_WITHOUT_CACHE) $(REDIS_PY_WITH_CACHE)
REDIS_PY_TESTS = $(patsubst %,tests/integration/client/test_python_%.py,connections interruptions)

# The tests mostly wait for servers, so four versions run at a time.
test-redis-py:
	@packaging/install-packages @servers @python @test
	@test -x build/redis-py/venv/bin/pip || $(PYTHON) -m venv build/redis-py/venv
	@printf 'test-redis-py-%s\n' $(REDIS_PY) | xargs -n 1 -P 4 $(MAKE) --silent

test-redis-py-%:
	test -d build/redis-py/$*/redis -a $* != newest || build/redis-py/venv/bin/pip install --quiet \
		--disable-pip-version-check --upgrade --target build/redis-py/$* \
		redis$(if $(filter newest,$*),,==$*)
	export PYTHONPATH=build/redis-py/$*; \
	report=$$($(PYTHON) -c 'import redis; print("redis-py", redis.__version__)' \
		&& $(PYTHON) -m pytest --quiet $(REDIS_PY_TESTS) \
		$(if $(filter $*,$(REDIS_PY_WITHOUT_CACHE)),,tests/redis_py) $(PYTEST_ARGS) 2>&1); \
	status=$$?; echo "$$report"; exit $$status

java-tools:
	@command -v javac >/dev/null || packaging/install-packages default-jdk-headless
	@command -v mvn >/dev/null || packaging/install-packages maven

java-build: java-tools
	@packaging/install-packages @python
	PYTHONPATH=tests $(PYTHON) -m support.java

# go-zero brings gRPC and OpenTelemetry along, and optimising those takes longer than the tests.
go-build:
	go=$$(packaging/install-go tests/interop/go/go.mod) \
		&& CGO_ENABLED=0 "$$go" build -C tests/interop/go -buildvcs=false \
		-gcflags='all=-N -l -dwarf=false' -ldflags=-w -o '$(CURDIR)/build/go/driver'

# Only two processes, since each starts its own Java machines.
test-interop: test-build java-build go-build
	@packaging/install-packages python3-django python3-alembic
	$(PYTHON) -m pytest --numprocesses 2 --dist loadfile tests/interop -m 'not slow' $(PYTEST_ARGS)

test-interop-long: test-build java-build
	@packaging/install-packages python3-django python3-alembic
	$(PYTHON) -m pytest tests/interop -m slow $(PYTEST_ARGS)

test-monitoring: test-build
	@packaging/install-packages prometheus
	$(PYTHON) -m pytest $(PYTEST_ARGS) tests/monitoring

# ---- The clients of the native format

.PHONY: java-tools clients-build test-clients lint-clients

clients-build: java-tools
	tests/clients/build

# Only two processes, since each starts its own drivers and clusters.
test-clients: test-build clients-build
	$(PYTHON) -m pytest --numprocesses 2 tests/clients $(PYTEST_ARGS)

lint-clients: clients-build
	.ci/lint-clients

# ---- Tests of the packaging

.PHONY: test-ship test-kubernetes test-image

SHIP_TESTS = $(PYTHON) -m pytest $(PYTEST_ARGS)

test-ship: packages
	@packaging/install-packages @servers @python @test git man-db openssl procps python3-yaml \
		strace systemd util-linux zsh
	$(SHIP_TESTS) --numprocesses 2 --dist loadfile tests/ship --ignore tests/ship/on_request

test-kubernetes:
	@packaging/install-packages @servers @python @test openssl python3-yaml
	$(SHIP_TESTS) tests/ship/on_request/test_kubernetes.py

build/trixie.tar:
	@packaging/install-packages debian-archive-keyring debootstrap util-linux
	tests/ship/on_request/bootstrap-base $@

test-image: test-build build/trixie.tar
	@packaging/install-packages @servers @python @test buildah openssl python3-yaml
	$(SHIP_TESTS) tests/ship/on_request/test_image.py

# ---- Linters, fuzzers and the benchmark

.PHONY: lint format fuzz bench

lint:
	@packaging/install-packages @build @test @lint
	$(call compile,build/lint,-DBLOOMSWAP_TESTS=ON -DBLOOMSWAP_WERROR=ON)
	.ci/lint

format:
	@packaging/install-packages @lint
	.ci/lint --fix

SECONDS = 60
FUZZERS = $(notdir $(wildcard tests/fuzz/corpus/*))
FUZZ_CMAKE = -DCMAKE_C_COMPILER=clang -DBLOOMSWAP_TESTS=ON \
	-DBLOOMSWAP_SANITIZE=fuzzer-no-link,$(SANITIZERS)

# libFuzzer writes what it discovers to the first directory, so the seeds stay as they are.
fuzz:
	@packaging/install-packages @build @test clang libclang-rt-dev
	$(call compile,build/fuzz,$(FUZZ_CMAKE)) --target fuzzers
	@set -e; for name in $(FUZZERS); do \
		echo "==> fuzzing $$name for $(SECONDS) seconds"; \
		mkdir -p build/fuzz/corpus/$$name build/fuzz/findings; \
		TMPDIR=$(CURDIR)/build/fuzz build/fuzz/tests/fuzz/fuzz_$$name \
			-max_total_time=$(SECONDS) -timeout=20 -max_len=4096 -verbosity=0 -print_final_stats=1 \
			-artifact_prefix=build/fuzz/findings/$$name- \
			build/fuzz/corpus/$$name tests/fuzz/corpus/$$name; \
	done

bench: java-build clients-build
	@packaging/install-packages @build @servers @python @test libpostgresql-jdbc-java time
	@$(call compile,build,-DBLOOMSWAP_TESTS=ON) --target bloomswap bloomswap-hooked bench-load
	@PYTHONPATH=tests:lib/python $(PYTHON) -m bench $(BENCH_ARGS)
