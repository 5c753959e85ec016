PYTHON ?= python3
BIN := .venv/bin
VSCODE := extensions/vscode
NEOVIM := extensions/neovim
NPM_INSTALL = npm install --prefix $@ --no-package-lock --no-audit --no-fund
# Fetched programs come last, so that an installed one wins.
export PATH := $(PATH):$(CURDIR)/.tools/neovim/bin:$(CURDIR)/.tools/lua/bin:$(CURDIR)/.tools/code-server/bin

# `$(call with,PROGRAM,COMMAND)` says so if it has to skip the command. In CI nothing is skipped.
with = if command -v $(1) >/dev/null; then $(2); else echo "SKIPPED, no $(1): $(2)"; test -z "$$CI"; fi

.PHONY: demo test test-needs test-agents test-long bench lint lint-python lint-vscode lint-neovim tools vsix generate screenshots

demo: .venv/installed
	$(BIN)/prl demo

test-needs: .venv/dev-installed $(VSCODE)/node_modules .tools/opencode

test: lint vsix test-needs
	$(BIN)/pytest --numprocesses 3 --dist loadgroup

test-long: .venv/dev-installed
	PARALLEL_TEST_RUNS=10000 PARALLEL_TEST_KILLS=200 $(BIN)/pytest --numprocesses 2 --timeout 0 \
		-k 'reload_and_agent_writes or fuzzed or sigkill_at_random' tests/tree tests/shell tests/team tests/fuzz tests/models

test-agents: .venv/dev-installed .tools/opencode .tools/agents
	$(BIN)/pytest -m '' tests/bridges/test_real_agents.py tests/bridges/test_real_presets.py

.tools/opencode: | tools
	@$(call with,npm,$(NPM_INSTALL) opencode-ai@1.19.5)

# They need Node 22, which comes with code-server.
.tools/agents: | tools
	PATH="$(CURDIR)/.tools/code-server/bin:$$PATH" $(NPM_INSTALL) @qwen-code/qwen-code@0.24.4 \
		@agentclientprotocol/claude-agent-acp@0.101.0 @agentclientprotocol/codex-acp@2.13.0 \
		@google/gemini-cli@0.72.0 @github/copilot@1.0.102

bench: .venv/dev-installed .tools/peers
	$(BIN)/python -m tests.bench $(PARTS)

.tools/peers:
	$(NPM_INSTALL) @mariozechner/pi-coding-agent opencode-ai

screenshots: .venv/dev-installed vsix
	$(BIN)/python -m tests.screenshots.neovim
	$(BIN)/python -m tests.screenshots.vscode
	$(BIN)/python -m tests.screenshots.terminal

lint: lint-python lint-vscode lint-neovim

lint-python: .venv/dev-installed
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

lint-vscode: $(VSCODE)/node_modules
	@$(call with,npm,npm --prefix $(VSCODE) run lint)
	@$(call with,npm,npm --prefix $(VSCODE) run lint-phone)

lint-neovim: tools
	@$(call with,stylua,cd $(NEOVIM) && stylua --check .)
	@$(call with,selene,cd $(NEOVIM) && selene .)
	@$(call with,lua-language-server,.ci/check-lua-types)

vsix: tools $(VSCODE)/node_modules
	@$(call with,npm,npm --prefix $(VSCODE) run package)

generate: .venv/dev-installed $(VSCODE)/node_modules
	$(BIN)/python -m tests.generated
	npm --prefix $(VSCODE) run generate

tools:
	@.ci/fetch-tools

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

$(VSCODE)/node_modules: $(VSCODE)/package.json | tools
	@$(call with,npm,npm --prefix $(VSCODE) install --no-package-lock --no-audit --no-fund && touch $@)

.PHONY: stress
stress: MINUTES ?= 20
stress: SEED ?= 1
stress: .venv/dev-installed
	$(BIN)/python -m tests.bench.stress --minutes $(MINUTES) --seed $(SEED)
