name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

# No job runs `npm ci`: each npm script installs what it needs.
jobs:
  checks:
    name: ${{ matrix.check }}, on Node 20
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # The names that .ci/run takes. Publishing waits for all of them.
        check: [test, docs, static, postgres, crash, n8n-2, n8n-1, release]
        include:
          - { check: n8n-2, n8n: 2 }
          - { check: n8n-1, n8n: 1 }
          - { check: release, n8n: 1 }
    env:
      HERMES_CACHE_DIR: /var/cache/hermes
    # .ci/run expects to be root on Debian.
    container:
      image: node:20-bookworm
      options: --init --shm-size 1g
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - if: matrix.n8n
        uses: actions/cache@v5
        with:
          path: ${{ env.HERMES_CACHE_DIR }}/n8n-*
          key: n8n-${{ matrix.n8n }}-${{ hashFiles('scripts/lib/n8n/releases.ts', 'scripts/lib/n8n/install.ts') }}
      - run: .ci/run ${{ matrix.check }}

  node-24:
    name: Tests, on Node 24
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container:
      image: node:24-bookworm
      options: --init --shm-size 1g
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: .ci/run test

  compose:
    name: Build and start the containers
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Make secrets
        run: sed -n 's/=$//p' .env.example | while read -r name; do echo "$name=$(openssl rand -hex 32)"; done > .env
      - run: docker compose up --build --wait
      - name: The gateway reaches n8n
        run: docker compose exec -T gateway node -e "fetch('http://n8n.localhost:5678/healthz').then((reply) => assert(reply.ok))"
      - if: failure()
        run: docker compose logs
