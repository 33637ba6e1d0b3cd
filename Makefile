# Everything uses the release profile, so that the slow MLIR bindings are not also built for debugging.

TARGET := $(or $(CARGO_TARGET_DIR),target)
RISEC := $(TARGET)/release/risec
LINT_VENV := $(TARGET)/venv/lint
XDSL_VENV := $(TARGET)/venv/xdsl
RACE_VENV := $(TARGET)/venv/race
WHEEL_VENV := $(TARGET)/venv/wheel
BARE_WHEELS := $(TARGET)/wheels/without-notices
# One selection for every step of the tests, so that nothing is compiled twice.
EVERYTHING := --release --locked --workspace --features risec-python/extension
EXTENSION := python/risec/_native.abi3.so
POLYBENCH := benches/polybench/polybench.py
MATMUL := examples/matmul.rise

.PHONY: build demo wheel test test-python check-wheel check-python check-polybench bench bench-python extension setup tools
.PHONY: fuzz mutate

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

wheel: setup
	@scripts/setup.sh venv $(WHEEL_VENV) scripts/wheel-requirements.txt
	rm -f $(TARGET)/wheels/risec-*.whl $(BARE_WHEELS)/risec-*.whl
	. $(WHEEL_VENV)/bin/activate && maturin build --release --auditwheel repair --out $(BARE_WHEELS)
	$(WHEEL_VENV)/bin/python scripts/add_notices.py $(BARE_WHEELS)/risec-*.whl $(TARGET)/wheels

test: setup tools check-python test-python check-polybench
	@scripts/setup.sh venv $(XDSL_VENV) scripts/xdsl-requirements.txt
	cargo fmt --all --check
	cargo clippy $(EVERYTHING) --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc $(EVERYTHING) --no-deps
	cargo test $(EVERYTHING)

# Gives damaged programs, strategies, literals, data files and tuning logs to the code that reads them.
MUTATIONS := 1000000
mutate: setup
	RISEC_MUTATIONS=$(MUTATIONS) cargo test $(EVERYTHING) --test e2e -- mutation:: --show-output

# The long differential campaign. Try SEEDS=30000..90000 LIMIT=600; it says where to go on.
SEEDS := 0..30000
fuzz: setup tools
	RISEC_SEEDS=$(SEEDS) RISEC_SECONDS=$(LIMIT) cargo test $(EVERYTHING) --test e2e -- --nocapture the_campaign_finds

# Builds the command and the tests, and makes the package importable from python/.
extension: setup
	cargo build $(EVERYTHING) --lib --tests
	ln -sfr $(TARGET)/release/lib_native.so $(EXTENSION)
	@scripts/setup.sh venv $(LINT_VENV) scripts/lint-requirements.txt

test-python: extension check-python
	PYTHONPATH=$(CURDIR)/python $(LINT_VENV)/bin/pytest -q

check-wheel: wheel
	scripts/check-wheel.sh $(TARGET)/wheels/risec-*.whl

bench-python: extension
	PYTHONPATH=$(CURDIR)/python $(LINT_VENV)/bin/python benches/from_python.py
	PYTHONPATH=$(CURDIR)/python $(LINT_VENV)/bin/python benches/from_triton.py

check-python:
	@scripts/setup.sh venv $(LINT_VENV) scripts/lint-requirements.txt
	$(LINT_VENV)/bin/ruff check
	$(LINT_VENV)/bin/ruff format --check
	$(LINT_VENV)/bin/mypy

# Compares the PolyBench kernels, at small sizes, with what MLIR's own tools make of them.
check-polybench: extension
	$(LINT_VENV)/bin/python $(POLYBENCH) --check --peers stock --risec $(RISEC)

# Times the compiler's stages, then its kernels against the peers'. Try RACE="blur conv --peers halide".
RACE := --strategy fast auto
bench: build
	@scripts/setup.sh venv $(RACE_VENV) benches/race/requirements.txt
	cargo bench --locked --bench stages
	$(RACE_VENV)/bin/python benches/pipeline.py --risec $(RISEC)
	$(RACE_VENV)/bin/python benches/mlir_strategies.py --risec $(RISEC)
	$(RACE_VENV)/bin/python benches/refusals.py --risec $(RISEC)
	$(RACE_VENV)/bin/python benches/imported.py --risec $(RISEC)
	$(RACE_VENV)/bin/python benches/dots.py --risec $(RISEC)
	$(RACE_VENV)/bin/python benches/race/race.py --risec $(RISEC) $(RACE)
	$(RACE_VENV)/bin/python $(POLYBENCH) --risec $(RISEC)

setup:
	@scripts/setup.sh

tools:
	@scripts/setup.sh tools $(TARGET)/tools
