#   make test-redis-py   the Python client on several versions of redis-py, from PyPI

# Client-side caching came with 5.1. `newest` is looked up at each run.
REDIS_PY_WITHOUT_CACHE = 4.3.0 4.5.4 5.0.8
REDIS_PY_WITH_CACHE = 5.2.1 6.4.0 7.4.1 newest
REDIS_PY = $(REDIS_PY_WITHOUT_CACHE) $(REDIS_PY_WITH_CACHE)

.PHONY: test-redis-py

# The tests mostly wait for servers, so four versions run at a time.
test-redis-py:
	@scripts/install-packages @servers @python @test
	@test -x build/redis-py/venv/bin/pip || $(PYTHON) -m venv build/redis-py/venv
	@printf 'test-redis-py-%s\n' $(REDIS_PY) | xargs -n 1 -P 4 $(MAKE) --silent

test-redis-py-%:
	test -d build/redis-py/$*/redis -a $* != newest || build/redis-py/venv/bin/pip install --quiet \
		--disable-pip-version-check --upgrade --target build/redis-py/$* \
		redis$(if $(filter newest,$*),,==$*)
	export PYTHONPATH=build/redis-py/$*; \
	report=$$($(PYTHON) -c 'import redis; print("redis-py", redis.__version__)' \
		&& $(PYTHON) -m pytest --quiet tests/integration/test_python_connections.py \
		$(if $(filter $*,$(REDIS_PY_WITHOUT_CACHE)),,tests/redis_py) $(PYTEST_ARGS) 2>&1); \
	status=$$?; echo "$$report"; exit $$status
