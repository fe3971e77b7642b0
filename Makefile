PREFIX ?= /usr/local
# TOOLS holds what .ci/tools installs: the linter, chezmoi, Node and the agents.
TOOLS ?= $(CURDIR)/.tools
# DEMO_PATH is where the demo looks for agents to probe.
DEMO_PATH ?= $(TOOLS)/clients/node_modules/.bin:$(TOOLS)/bin:/usr/bin:/bin
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# Without cgo the binary is static, and starts sooner.
export CGO_ENABLED = 0
export PATH := $(TOOLS)/bin:$(PATH)
BUILD = go build -trimpath -ldflags '-s -w'

.PHONY: build test test-clients test-casefold stress lint vet install dist demo picture bench tools clean

build:
	$(BUILD) -o cinch ./cmd/cinch

# cinch refuses a source that others can write, and the tests write sources.
test:
	umask 022 && go test -count=1 ./...

# The fault tests at every operation, and a thousand rounds of each race.
stress:
	go test ./switch/activate -timeout 1h -v -thorough
	go test ./internal/tests/stress -timeout 1h -v -rounds 1000

test-clients: tools
	.ci/clients '$(TOOLS)'
	CINCH_TOOLS='$(TOOLS)' go test -count=1 -tags clients -timeout 30m ./internal/tests/clients

# The scripts, the random histories and the engine's tests on a model of the file system of macOS. It needs Linux with FUSE.
test-casefold:
	umask 022 && go run ./internal/tests/casefold -darwin go test -count=1 -timeout 2h \
		./internal/tests/cli ./internal/tests/model -run 'Scripts|Histories'
	umask 022 && go run ./internal/tests/casefold -darwin go test -count=1 -timeout 2h ./switch/... ./generations/...

bench:
	go test -run '^$$' -bench . -benchtime 3x -timeout 2h ./internal/tests/bench

tools:
	.ci/tools '$(TOOLS)'

# The linter's cache names files by their full paths, so it gives wrong findings when two checkouts share it.
lint: tools
	GOLANGCI_LINT_CACHE='$(CURDIR)/.tools/lint-cache' golangci-lint run --allow-parallel-runners ./...

# The last command keeps the stand-in for macOS, which only test-casefold runs, in step with package disk.
vet:
	set -e; for platform in $(PLATFORMS); do GOOS=$${platform%/*} GOARCH=$${platform#*/} go vet ./...; done
	echo '{"Replace": {"internal/disk/fs_linux.go": "internal/tests/casefold/testdata/like_darwin.go"}}' | \
		GOOS=linux go build -overlay /dev/stdin ./switch/...

install: build
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 cinch '$(DESTDIR)$(PREFIX)/bin/cinch'

dist:
	rm -rf dist
	set -e; version=$$(sed -n 's/^const version = "\(.*\)"/\1/p' cmd/cinch/version.go); \
	for platform in $(PLATFORMS); do \
		name=cinch-$$version-$${platform%/*}-$${platform#*/}; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD) -o dist/$$name/cinch ./cmd/cinch; \
		cp -R README.md CHANGELOG.md LICENSE docs dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS

demo: build
	@sh testdata/demo.sh '$(CURDIR)/cinch' '$(DEMO_PATH)'

# The README's picture: the demo on a terminal, with the real agents. freeze draws it. Away from
# the caller's terminal, freeze gives the demo 80 columns. It cannot draw a progress line, so stderr is dropped.
picture: build tools
	.ci/clients '$(TOOLS)'
	TERM=xterm go run github.com/charmbracelet/freeze@v0.2.2 --output docs/demo.svg \
		--execute "sh -c 'sh testdata/demo.sh $(CURDIR)/cinch $(DEMO_PATH) 2>/dev/null'" --execute.timeout 5m \
		--font.family monospace --font.size 13 --line-height 1.25 --width 670 --padding 16 --border.radius 8 \
		</dev/null >/dev/null

clean:
	rm -rf cinch dist
