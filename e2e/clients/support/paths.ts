import { readFileSync } from "node:fs";
import { join } from "node:path";

export const root = join(import.meta.dirname, "../../..");
export const binary = join(root, "bin/refract");

/** Reads a file of the repository. */
export const read = (path: string) => readFileSync(join(root, path), "utf8");
