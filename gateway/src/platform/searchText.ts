import { routeOf, type HermesAction } from '../../../core/action';

/** Capitals, accents and characters that cannot be seen make no difference to a search. */
export function foldForSearch(text: string): string {
	return text
		.normalize('NFKD')
		.replace(/[\p{Mn}\p{Default_Ignorable_Code_Point}]/gu, '')
		.replace(/[\p{Cc}\s]+/gu, ' ')
		.toLowerCase();
}

export function valuesIn(value: unknown): string[] {
	if (value === null || value === undefined) return [];
	return typeof value === 'object' ? Object.values(value).flatMap(valuesIn) : [String(value)];
}

export function searchTextOf(action: HermesAction, title: string | null): string {
	return foldForSearch(
		valuesIn([routeOf(action), title, action.data, action.context, action.correlation_id]).join(
			' ',
		),
	);
}
