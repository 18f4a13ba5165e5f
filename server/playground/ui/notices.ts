import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

interface Manifest {
  name: string;
  version: string;
  license: string;
  author?: string | { name: string };
}

/** The licences of the packages that the files come from. Packages with the same text share it. */
export async function notices(files: string[]): Promise<string> {
  const folders = new Set(files.flatMap((file) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const packagesByText = new Map<string, string[]>();
  for (const folder of [...folders].sort()) {
    const manifest = JSON.parse(await readFile(join(folder, "package.json"), "utf8")) as Manifest;
    const text = await licence(folder, manifest);
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), `${manifest.name} ${manifest.version}`]);
  }
  const sections = [...packagesByText].map(([text, packages]) => `${packages.join("\n")}\n\n${text}\n`);
  return ["The playground bundles these packages.\n", ...sections].join(`\n${"-".repeat(80)}\n\n`);
}

async function licence(folder: string, { license, author }: Manifest): Promise<string> {
  const file = (await readdir(folder)).find((name) => /^licen[cs]e/i.test(name));
  if (file) {
    return (await readFile(join(folder, file), "utf8")).replaceAll("\r", "").trim();
  }
  const holder = typeof author === "object" ? author.name : author;
  return `${license} licence${holder ? `, by ${holder}` : ""}. The package holds no licence file.`;
}
