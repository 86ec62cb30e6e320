import { foldName } from '../action';
import { textOf, type Json, type JsonObject } from '../json';
import { reachingNobody, withoutEmpty, type PlainForm } from './plainForm';

export function statusIn(written: Json | undefined): string {
	return foldName(textOf(written)).replace(/^all$/, '');
}

export function plainTaskQuery({ status, ...rest }: JsonObject): PlainForm {
	return reachingNobody({ ...rest, ...withoutEmpty({ status: statusIn(status) }) });
}
