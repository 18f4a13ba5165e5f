import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { onTestFinished } from "vitest";

import { settings } from "./api.ts";
import { binary } from "./paths.ts";

/** Starts `refract serve` on the stack's stores, until the test ends. */
export async function serve(listen = "127.0.0.1:0", overrides: typeof settings = {}) {
  const env = { ...settings, ...overrides };
  const server = spawn(binary, ["serve", "--listen", listen], { env, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(server, "exit");
  const stop = async () => {
    server.kill();
    await exited;
  };
  onTestFinished(stop);
  for await (const line of createInterface(server.stderr)) {
    const address = /serving.*?(127\.0\.0\.1:\d+)/.exec(line)?.[1];
    if (address) {
      server.stderr.resume();
      return { address, origin: `http://${address}`, stop };
    }
  }
  throw new Error("refract serve did not start");
}
