#   make bench   the benchmark; BENCH_ARGS='scan pause' picks parts, and '--help' tells more

.PHONY: bench

bench: java-build
	@scripts/install-packages @build @servers @python @test libpostgresql-jdbc-java time
	@$(call compile,build,-DBLOOMSWAP_TESTS=ON) --target bloomswap bench-load
	@PYTHONPATH=tests $(PYTHON) -m bench $(BENCH_ARGS)
