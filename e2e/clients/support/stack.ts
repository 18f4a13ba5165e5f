// Runs one `refract dev` for the whole suite.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseEnv } from "node:util";

import type { TestProject } from "vitest/node";

import { binary } from "./paths.ts";

declare module "vitest" {
  interface ProvidedContext {
    /** The stack's REFRACT_* variables. */
    settings: Partial<Record<string, string>>;
    stackDir: string;
  }
}

export default async function setup(project: TestProject) {
  const provideSettings = async (dir: string) => {
    project.provide("stackDir", dir);
    project.provide("settings", { ...parseEnv(await readFile(join(dir, "env"), "utf8")) });
  };

  if (process.env.STACK_DIR) {
    return provideSettings(process.env.STACK_DIR);
  }
  const dir = await mkdtemp(join(tmpdir(), "refract-clients-"));
  await chmod(dir, 0o755); // under root, the stores run as nobody
  const dev = spawn(binary, ["dev", "--dir", dir, "--listen", "127.0.0.1:0"], {
    stdio: ["ignore", "pipe", "inherit"],
    // On a busy machine, a search engine that has just started misses the usual deadline.
    env: { ...process.env, REFRACT_STORE_TIMEOUT: "10s", REFRACT_REQUEST_TIMEOUT: "50s" },
  });
  const exited = once(dev, "exit");
  // In case the run ends without its teardown.
  process.once("exit", () => dev.kill());

  for await (const line of createInterface(dev.stdout)) {
    if (line.startsWith("Playground:")) {
      dev.stdout.resume();
      await provideSettings(dir);
      return async () => {
        dev.kill();
        await exited;
        await rm(dir, { recursive: true });
      };
    }
  }
  throw new Error(`refract dev did not start: see the logs in ${dir}`);
}
