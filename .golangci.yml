version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # The layout of docs/architecture.md. Each rule lists the packages of this module
    # that its files may import.
    depguard:
      rules:
        fault:
          files: ["${config-path}/fault/*.go", "!$test"]
          allow: [$gostd]
        root:
          files: ["${config-path}/*.go", "!$test"]
          list-mode: lax
          deny: &module [{pkg: github.com/outguard-dev/outguard, desc: see the layout in docs/architecture.md}]
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard/internal/runtime
            - github.com/outguard-dev/outguard/internal/profile
            - github.com/outguard-dev/outguard/internal/yamlfile
        wire:
          files: ["${config-path}/wire/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard$
            - github.com/outguard-dev/outguard/wire/internal
            - github.com/outguard-dev/outguard/internal/runtime/engine
        problem-status:
          files: ["${config-path}/problem/**", "${config-path}/status/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard$
            - github.com/outguard-dev/outguard/internal/runtime
        redislimit:
          files: ["${config-path}/redislimit/**", "!$test"]
          list-mode: lax
          deny: *module
        webhook:
          files: ["${config-path}/webhook/**", "${config-path}/internal/signature/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/profile
            - github.com/outguard-dev/outguard/internal/signature
        guardtest:
          files: ["${config-path}/guardtest/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard$
            - github.com/outguard-dev/outguard/wire
            - github.com/outguard-dev/outguard/webhook
            - github.com/outguard-dev/outguard/internal/testkit
            - github.com/outguard-dev/outguard/internal/openapi
        analysis:
          files: ["${config-path}/analysis/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard/analysis
            - github.com/outguard-dev/outguard/internal/vet
            - github.com/outguard-dev/outguard/internal/codegen/project
        durable:
          files: ["${config-path}/durable/**", "!${config-path}/durable/internal/crashtest/**", "!${config-path}/durable/durabletest/**", "!${config-path}/durable/internal/ordersoak/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard$
            - github.com/outguard-dev/outguard/durable
            - github.com/outguard-dev/outguard/status
            - github.com/outguard-dev/outguard/webhook
            - github.com/outguard-dev/outguard/internal/runtime
        durabletest:
          files: ["${config-path}/durable/durabletest/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard$
            - github.com/outguard-dev/outguard/wire
            - github.com/outguard-dev/outguard/durable
            - github.com/outguard-dev/outguard/guardtest
            - github.com/outguard-dev/outguard/internal/testkit
        command:
          files: ["${config-path}/cmd/outguard/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard/internal/openapi
            - github.com/outguard-dev/outguard/internal/codegen
            - github.com/outguard-dev/outguard/internal/testkit/fake
            - github.com/outguard-dev/outguard/internal/vet
            - github.com/outguard-dev/outguard/internal/profile
        leaves:
          files: ["${config-path}/internal/diag/**", "${config-path}/internal/yamlfile/**", "${config-path}/internal/profile/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard/internal/yamlfile/mergekey
        engine:
          files: ["${config-path}/internal/runtime/engine/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard/internal/runtime
            - github.com/outguard-dev/outguard/internal/profile
        runtime:
          files: ["${config-path}/internal/runtime/**", "!${config-path}/internal/runtime/engine/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard/internal/runtime/policy
        openapi:
          files: ["${config-path}/internal/openapi/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard/internal/openapi
            - github.com/outguard-dev/outguard/internal/profile
            - github.com/outguard-dev/outguard/internal/yamlfile/mergekey
        codegen:
          files: ["${config-path}/internal/codegen/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard/internal/codegen
            - github.com/outguard-dev/outguard/internal/openapi
            - github.com/outguard-dev/outguard/internal/profile
            - github.com/outguard-dev/outguard/internal/yamlfile
        testkit:
          files: ["${config-path}/internal/testkit/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard$
            - github.com/outguard-dev/outguard/internal/testkit
            - github.com/outguard-dev/outguard/internal/openapi
            - github.com/outguard-dev/outguard/internal/codegen/project
            - github.com/outguard-dev/outguard/internal/profile
            - github.com/outguard-dev/outguard/internal/signature
        vet:
          files: ["${config-path}/internal/vet/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/outguard-dev/outguard/fault
            - github.com/outguard-dev/outguard/internal/diag
            - github.com/outguard-dev/outguard/analysis
            - github.com/outguard-dev/outguard/internal/vet
            - github.com/outguard-dev/outguard/internal/codegen/project
            - github.com/outguard-dev/outguard/internal/codegen/fileset
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/outguard-dev/outguard]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
