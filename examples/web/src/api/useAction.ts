import { useTransition } from "react";

import { complain } from "./errors.ts";

/** Runs what a button does, says while it runs, and shows why it has failed. */
export function useAction() {
  const [isRunning, start] = useTransition();
  const run = (action: () => Promise<unknown>) =>
    start(async () => {
      await action().catch(complain);
    });
  return [run, isRunning] as const;
}
