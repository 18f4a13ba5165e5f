export function remedy({ extensions }: { extensions?: Record<string, unknown> }) {
  switch (extensions?.code) {
    case "UNAUTHENTICATED":
      return "get a new token";
    case "PROFILE_REQUIRED":
      return "call createProfile";
    case "BAD_CURSOR":
      return "load the first page again";
    case "BAD_USER_INPUT":
    case "CONFLICT":
      return `mark the field ${String(extensions.field)}`;
    default:
      return extensions?.retryable ? "retry" : "show the message and the traceId";
  }
}
