import { Alert, Button, Text } from "@mantine/core";
import { useInterval } from "@mantine/hooks";
import { CloudOff, Info } from "lucide-react";
import type { ReactNode } from "react";

import { detailsOf } from "../api/errors.ts";
import { useAction } from "../api/useAction.ts";

/** Stands in for what could not be loaded, so that an outage never looks like an empty list. It keeps trying. */
export function Problem({ error, retry }: { error: Error; retry: () => Promise<unknown> }) {
  const { retryable, traceId } = detailsOf(error);
  const [run, isRunning] = useAction();
  // Another failure comes back as `error`.
  const tryAgain = () => run(() => retry().catch(() => undefined));
  useInterval(tryAgain, 5000, { autoInvoke: retryable });
  return (
    <Alert color="red" icon={<CloudOff />} title={retryable ? "Unavailable for the moment" : "This cannot be shown"}>
      <Text size="sm">{error.message}</Text>
      {traceId && (
        <Text size="xs" c="dimmed">
          Trace {traceId}
        </Text>
      )}
      {retryable && (
        <Button mt="sm" size="xs" color="red" loading={isRunning} onClick={tryAgain}>
          Try again
        </Button>
      )}
    </Alert>
  );
}

/** Marks an answer that Refract gave, but says is incomplete. */
export const Degraded = ({ children }: { children: ReactNode }) => (
  <Alert color="yellow" icon={<Info />}>
    {children}
  </Alert>
);

export const Nothing = ({ children }: { children: ReactNode }) => (
  <Text c="dimmed" ta="center" py="lg">
    {children}
  </Text>
);
