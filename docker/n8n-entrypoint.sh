#!/bin/sh
# n8n keeps a package's name in its node types only if it finds the package in this folder, which
# is in the data volume. A link made at each start always leads to the image's own copy.
set -eu

packages="${N8N_USER_FOLDER:-$HOME}/.n8n/nodes/node_modules"
mkdir -p "$packages"
rm -rf "$packages/n8n-nodes-hermes"
ln -s /opt/n8n-nodes-hermes "$packages/n8n-nodes-hermes"

exec /docker-entrypoint.sh "$@"
