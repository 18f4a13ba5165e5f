import { CombinedGraphQLErrors, ServerError } from "@apollo/client";
import { notifications } from "@mantine/notifications";

interface Details {
  field?: string;
  retryable?: boolean;
  retryAfterMs?: number;
  traceId?: string;
}

/** What Refract says of an error. If the request never got there, another try may. */
export function detailsOf(error: unknown): Details {
  if (CombinedGraphQLErrors.is(error)) {
    return error.errors[0]?.extensions ?? {};
  }
  return { retryable: !ServerError.is(error) || error.statusCode >= 500 || error.statusCode === 429 };
}

/** Shows why something that the user did has failed. */
export function complain(error: unknown) {
  notifications.show({ color: "red", title: "That did not work", message: (error as Error).message });
}
