#   make install          into PREFIX (default /usr/local), staged under DESTDIR if that is set
#   make deb              build/bloomswap_VERSION_ARCH.deb
#   make test-ship        the .deb, an install from a clone, the completions and config/
#   make test-kubernetes  the manifests, against a real API server
#   make test-image       builds the Dockerfile without Docker and runs the image; needs root

PREFIX ?= /usr/local
SHIP_TESTS = $(PYTHON) -m pytest $(PYTEST_ARGS)

.PHONY: install deb test-ship test-kubernetes test-image

install:
	$(call compile,build,'-DCMAKE_INSTALL_PREFIX=$(PREFIX)')
	umask 022 && DESTDIR='$(DESTDIR)' cmake --install build

deb:
	@scripts/install-packages @build dpkg-dev file
	$(call compile,build,-DCMAKE_INSTALL_PREFIX=/usr)
	rm -f build/bloomswap_*.deb
	cd build && umask 022 && cpack

test-ship: deb
	@scripts/install-packages @servers @python @test git man-db procps python3-yaml strace \
		systemd zsh
	$(SHIP_TESTS) --numprocesses 2 --dist loadfile tests/ship --ignore tests/ship/on_request

test-kubernetes:
	@scripts/install-packages @servers @python @test openssl python3-yaml
	$(SHIP_TESTS) tests/ship/on_request/test_kubernetes.py

build/trixie.tar:
	@scripts/install-packages debian-archive-keyring debootstrap util-linux
	tests/ship/on_request/bootstrap-base $@

test-image: build/trixie.tar
	@scripts/install-packages @servers @python @test buildah openssl python3-yaml
	$(SHIP_TESTS) tests/ship/on_request/test_image.py
