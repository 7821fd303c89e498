#   make test-faults     rebuilds under injected faults; FAULTS=1000 SEED=7 is the long mode
#   make test-matrix     the integration tests on other servers, which come from conda-forge

FAULTS ?=
SEED ?= 1
MATRIX_TESTS ?= tests/integration

# $(call test_on,REDIS PROGRAM,ITS VERSION,POSTGRESQL'S VERSION)
test_on = redis=$$(scripts/install-conda $(1)-$(2) $(1)=$(2))/$(1) \
	&& postgres=$$(scripts/install-conda postgresql-$(3) postgresql=$(3)) \
	&& "$$redis" --version && "$$postgres/postgres" --version \
	&& BLOOMSWAP_TEST_REDIS_SERVER=$$redis BLOOMSWAP_TEST_PG_BIN=$$postgres \
	$(PYTEST) $(MATRIX_TESTS) $(PYTEST_ARGS)

.PHONY: test-faults test-matrix

test-faults: test-build
	BLOOMSWAP_TEST_FAULTS=$(FAULTS) BLOOMSWAP_TEST_SEED=$(SEED) $(PYTEST) tests/faults $(PYTEST_ARGS)

test-matrix: test-build
	$(call test_on,redis-server,8,14)
	$(call test_on,valkey-server,9,18)
