#   make test-monitoring  the metrics and the alert rules, under promtool

.PHONY: test-monitoring

test-monitoring: test-build
	@scripts/install-packages prometheus
	$(PYTHON) -m pytest $(PYTEST_ARGS) tests/monitoring
