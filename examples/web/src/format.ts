import type { Money } from "./__generated__/graphql.ts";

/** Turns an enum's TAKE_DOWN into "Take down". */
export const words = (value: string) => value.charAt(0) + value.slice(1).toLowerCase().replaceAll("_", " ");

/** Intl formats a decimal string exactly, so no float holds the amount. */
export function money({ amount, currency }: Pick<Money, "amount" | "currency">) {
  const minimumFractionDigits = amount.split(".")[1]?.length ?? 0;
  return new Intl.NumberFormat(undefined, { style: "currency", currency, minimumFractionDigits }).format(amount);
}

/** The time for today, and the date for any other day. */
export function when(instant: string) {
  const date = new Date(instant);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}
