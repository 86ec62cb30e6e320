import { GatewayProcess } from '../../../scripts/lib/gateway';

GatewayProcess.command = process.env.HERMES_TEST_CLI;
