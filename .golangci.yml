version: "2"
run:
  build-tags: [interop, install]
  timeout: 15m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, gocyclo, intrange, misspell, nolintlint, revive, unconvert, usestdlibvars, wastedassign]
  settings:
    gocyclo:
      min-complexity: 25
    nolintlint:
      require-explanation: true
    revive:
      rules:
        - name: exported
          arguments: [disable-checks-on-methods]
        - name: package-comments
        - name: var-naming
        - name: receiver-naming
        - name: error-strings
        - name: unreachable-code
  exclusions:
    presets: [std-error-handling]
