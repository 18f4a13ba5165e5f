// Writes ../dist. The same lock file gives the same bytes, which lets CI check that they are current.
import { readFile, writeFile } from "node:fs/promises";
import { basename } from "node:path";

import { build, type Plugin } from "esbuild";
import { gzipSync } from "fflate";

import { notices } from "./notices.ts";

// GraphiQL's fonts are inlined in its styles, and would double the bundle.
const withoutFonts: Plugin = {
  name: "without-fonts",
  setup(bundler) {
    bundler.onLoad({ filter: /\.css$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replaceAll(/@font-face\s*\{[^}]*\}/g, ""),
      loader: "css",
    }));
  },
};

const { outputFiles, metafile } = await build({
  entryPoints: ["main.tsx"],
  outdir: "../dist",
  format: "esm",
  target: "es2022",
  bundle: true,
  minify: true,
  legalComments: "none",
  banner: { js: "/* Licences: licenses.txt, beside this file. */" },
  plugins: [withoutFonts],
  metafile: true,
  write: false,
});

for (const { path, contents } of outputFiles) {
  await writeFile(`../dist/${basename(path)}.gz`, gzipSync(contents, { level: 9, mtime: 0 }));
}
const bundled = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
await writeFile("../dist/licenses.txt", await notices(bundled));
