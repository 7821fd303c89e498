# make fuzz [SECONDS=60] [FUZZERS='config url']: see tests/fuzz/README.md.

SECONDS = 60
FUZZERS = $(notdir $(wildcard tests/fuzz/corpus/*))
FUZZ_CMAKE = -DCMAKE_C_COMPILER=clang -DBLOOMSWAP_TESTS=ON \
	-DBLOOMSWAP_SANITIZE=fuzzer-no-link,$(SANITIZERS)

.PHONY: fuzz

# libFuzzer writes what it discovers to the first directory, so the seeds stay as they are.
fuzz:
	@scripts/install-packages @build @test clang libclang-rt-dev
	$(call compile,build/fuzz,$(FUZZ_CMAKE)) --target fuzzers
	@set -e; for name in $(FUZZERS); do \
		echo "==> fuzzing $$name for $(SECONDS) seconds"; \
		mkdir -p build/fuzz/corpus/$$name build/fuzz/findings; \
		TMPDIR=$(CURDIR)/build/fuzz build/fuzz/tests/fuzz/fuzz_$$name \
			-max_total_time=$(SECONDS) -timeout=20 -max_len=4096 -verbosity=0 -print_final_stats=1 \
			-artifact_prefix=build/fuzz/findings/$$name- \
			build/fuzz/corpus/$$name tests/fuzz/corpus/$$name; \
	done
