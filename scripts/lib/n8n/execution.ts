import { parse } from 'flatted';
import type {
	ExecutionError,
	ExecutionStatus,
	IDataObject,
	IRunData,
	IRunExecutionData,
} from 'n8n-workflow';

export interface StoredExecution {
	id: string;
	status: ExecutionStatus;
	/** The run data, in the format of the `flatted` package. */
	data: string;
}

export class Execution {
	readonly id: string;
	readonly status: ExecutionStatus;
	readonly error: ExecutionError | undefined;
	readonly runData: IRunData;

	constructor(readonly stored: StoredExecution) {
		const { resultData } = (parse(stored.data) ?? {}) as Partial<IRunExecutionData>;
		this.id = stored.id;
		this.status = stored.status;
		this.error = resultData?.error;
		this.runData = resultData?.runData ?? {};
	}

	/** The JSON of the items that left a node by one branch, over all of the node's runs. */
	output(node: string, branch = 0): IDataObject[] {
		const items = (this.runData[node] ?? []).flatMap((run) => run.data?.main?.[branch] ?? []);
		return items.map(({ json }) => json);
	}
}
