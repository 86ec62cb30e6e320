# Two images, `gateway` and `n8n`. See docs/docker.md.

FROM node:24-bookworm AS build
WORKDIR /src
COPY . .
# The node's `prepack` installs and builds, which the gateway's `prepare` needs to be done.
RUN mkdir -p /out/node /out/app/gateway \
	&& npm pack --pack-destination /out \
	&& npm pack --pack-destination /out --workspace gateway \
	&& tar -xzf /out/n8n-nodes-hermes-*.tgz --strip-components=1 -C /out/node \
	&& tar -xzf /out/hermes-gateway-*.tgz --strip-components=1 -C /out/app/gateway
# Installing the tarball instead would ignore the lock file.
RUN cp package.json package-lock.json /out/app \
	&& cd /out/app \
	&& npm ci --omit=dev --ignore-scripts --workspace gateway

FROM n8nio/n8n:2.41.1 AS n8n
COPY --from=build /out/node /opt/n8n-nodes-hermes
COPY docker/n8n-entrypoint.sh /opt/n8n-entrypoint.sh
HEALTHCHECK --interval=10s --timeout=10s --start-period=3m \
	CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.N8N_PORT || 5678}/healthz/readiness`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "sh", "/opt/n8n-entrypoint.sh"]

FROM node:24-bookworm-slim AS gateway
COPY --from=build /out/app /app
# A new volume takes its owner from this folder.
RUN ln -s /app/node_modules/.bin/hermes-gateway /usr/local/bin/hermes-gateway \
	&& install -d -o node -g node -m 700 /data
ENV HERMES_HOST=0.0.0.0
ENV HERMES_PORT=7700
ENV HERMES_AUDIT_KEY_FILE=/data/hermes.audit.pem
USER node
WORKDIR /data
VOLUME /data
EXPOSE 7700
HEALTHCHECK --interval=10s --timeout=10s --start-period=1m \
	CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.HERMES_PORT}/ready`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["hermes-gateway"]
CMD ["serve"]
