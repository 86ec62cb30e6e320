# The gateway's config under compose.yaml. docs/gateway.md lists the keys.
# After a change: docker compose up --detach --force-recreate gateway

callbacks:
  # The host of N8N_WEBHOOK_URL, which starts each address that n8n asks the gateway to call.
  allowed_hosts: ['n8n.localhost:5678']
