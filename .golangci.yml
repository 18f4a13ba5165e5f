version: "2"

run:
  build-tags: [cluster, elasticsearch]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars

  exclusions:
    presets:
      - std-error-handling

  settings:
    errcheck:
      exclude-functions:
        - (github.com/jackc/pgx/v5.Tx).Rollback

    revive:
      enable-default-rules: true
      rules:
        - name: exported
          disabled: true

    # The direction of imports is the table in docs/architecture.md, which a test holds the code to. These are the rules beside it.
    depguard:
      rules:
        readers:
          list-mode: lax
          files: ["${base-path}/readers/**"]
          deny:
            - {pkg: github.com/refract/refract/writers, desc: readers never write}
            - {pkg: github.com/refract/refract/jobs, desc: readers never write}

        gate:
          list-mode: lax
          files: ["${base-path}/readers/**", "${base-path}/resolvers/**", "!${base-path}/readers/gate/**"]
          deny:
            - {pkg: github.com/refract/refract/projections/cards, desc: the gate is the only way to a post or a person}

        writers:
          list-mode: lax
          files: ["${base-path}/writers/**", "${base-path}/jobs/**"]
          deny:
            - {pkg: github.com/refract/refract/projections, desc: projections follow from the outbox}
            - {pkg: github.com/refract/refract/internal/store/docstore, desc: projections follow from the outbox}
            - {pkg: github.com/refract/refract/relay, desc: events go into the outbox}

        graphql:
          list-mode: lax
          files:
            - $all
            - "!${base-path}/graph/**"
            - "!${base-path}/resolvers/**"
            - "!${base-path}/server/**"
            - "!${base-path}/e2e/**"
            - "!${base-path}/bench/**"
          deny:
            - pkg: github.com/99designs/gqlgen
              desc: only graph, resolvers and server know GraphQL
            - pkg: github.com/vektah/gqlparser
              desc: only graph, resolvers and server know GraphQL

        judge:
          list-mode: strict
          files: ["${base-path}/e2e/chaos/history/**"]
          allow: [$gostd]

        search-client:
          list-mode: lax
          files: [$all]
          allow:
            - github.com/elastic/go-elasticsearch/v8/esapi
          deny:
            - pkg: github.com/elastic/go-elasticsearch
              desc: use esapi over elastictransport, since the root client refuses OpenSearch and takes minutes to compile

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/refract/refract

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
