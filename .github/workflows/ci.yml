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
    name: Every check, on Node 20
    runs-on: ubuntu-24.04
    timeout-minutes: 90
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
      - run: .ci/run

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
      - run: apt-get update && apt-get install -y --no-install-recommends chromium
      - run: npm test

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
