"""The seeded fault test: `make test-faults`."""
