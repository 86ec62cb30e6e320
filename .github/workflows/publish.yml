# See docs/publishing.md. A trusted publisher on npm names this file, so do not rename it.
name: Publish

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+']

permissions:
  contents: read

jobs:
  pack:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - name: Check the tag and the publisher's values
        run: node .github/check-release.mjs "$GITHUB_REF_NAME" "$GITHUB_REPOSITORY"
      # In this order, because packing the node installs what the gateway's build needs.
      - run: npm pack && npm pack --workspace gateway
      - uses: actions/upload-artifact@v7
        with:
          name: packages
          path: '*.tgz'
          if-no-files-found: error

  ci:
    needs: pack
    uses: ./.github/workflows/ci.yml

  # The only job that can publish. It runs no code from the repository or its dependencies.
  publish:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      id-token: write
    strategy:
      # A job each, so that a failed one can be run again alone.
      fail-fast: false
      matrix:
        package: [n8n-nodes-hermes, hermes-gateway]
    steps:
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
          package-manager-cache: false
      - uses: actions/download-artifact@v8
        with:
          name: packages
      # npm trusts this workflow by its identity, so there is no token.
      - run: npm publish "./$PACKAGE-${GITHUB_REF_NAME#v}.tgz" --provenance --access public
        env:
          PACKAGE: ${{ matrix.package }}
