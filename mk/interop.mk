#   make test-interop        against the real Redisson and Guava, from Maven Central
#   make test-interop-long   with 200 rebuilds and 100,000 writes through Redisson

.PHONY: java-build test-interop test-interop-long

java-build:
	@scripts/install-packages @python
	@command -v javac >/dev/null || scripts/install-packages default-jdk-headless
	@command -v mvn >/dev/null || scripts/install-packages maven
	PYTHONPATH=tests $(PYTHON) -m support.java

# One process: each further one would start its own Java machines.
test-interop: test-build java-build
	$(PYTHON) -m pytest tests/interop -m 'not slow' $(PYTEST_ARGS)

test-interop-long: test-build java-build
	$(PYTHON) -m pytest tests/interop -m slow $(PYTEST_ARGS)
