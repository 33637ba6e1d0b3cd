# Everything uses the release profile, so that the slow MLIR bindings are not also built for debugging.

RISEC := $(or $(CARGO_TARGET_DIR),target)/release/risec
MATMUL := examples/matmul.rise

.PHONY: build demo test setup

build: setup
	cargo build --release --locked

# Checks the matrix product against the interpreter and times it, under two strategies.
demo: build
	@set -e; for strategy in naive fast; do \
	    printf '\n== %s: 67 x 45 x 131, checked against the interpreter\n' $$strategy; \
	    $(RISEC) run $(MATMUL) --strategy $$strategy --size m=67 --size k=45 --size n=131 --verify --random; \
	    printf '\n== %s: 1024 x 1024 x 1024, timed\n' $$strategy; \
	    $(RISEC) bench $(MATMUL) --strategy $$strategy --size m=1024 --size k=1024 --size n=1024; \
	done

test: setup
	cargo fmt --all --check
	cargo clippy --release --locked --workspace --all-targets -- -D warnings
	cargo test --release --locked --workspace

setup:
	@scripts/setup.sh
