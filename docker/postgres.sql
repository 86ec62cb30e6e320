-- Runs once, on an empty volume. Each server has its own user and database, so that n8n's
-- password cannot write an approval.
\getenv hermes_password GATEWAY_DB_PASSWORD
\getenv n8n_password N8N_DB_PASSWORD

CREATE USER hermes PASSWORD :'hermes_password';
CREATE DATABASE hermes OWNER hermes;

CREATE USER n8n PASSWORD :'n8n_password';
CREATE DATABASE n8n OWNER n8n;

REVOKE ALL ON DATABASE hermes, n8n FROM PUBLIC;
