import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { beforeAll } from "vitest";

import { origin } from "./api.ts";
import { BrowserWindow, useBrowser } from "./browser.ts";
import { root } from "./paths.ts";

/** Starts the example app as `make example` does, on the suite's stack, and returns a way to sign in to it. */
export function useExample() {
  const visit = useBrowser(Example);
  let address = "";
  beforeAll(async () => {
    const app = spawn(join(root, "examples/web/run"), {
      detached: true,
      stdio: ["ignore", "pipe", "inherit"],
      env: { ...process.env, VITE_API_URL: origin, NODE_ENV: "development", NO_COLOR: "1" },
    });
    const exited = once(app, "exit");
    for await (const line of createInterface(app.stdout)) {
      address = /Local: +(\S+)\//.exec(line)?.[1] ?? "";
      if (address && app.pid) {
        const group = -app.pid;
        app.stdout.resume();
        return async () => {
          process.kill(group);
          await exited;
        };
      }
    }
    throw new Error("the example app did not start");
  });
  return async (subject: string, path = "/") => {
    const example = await visit(address + path);
    example.page.setDefaultTimeout(60_000);
    await example.button(new RegExp(`^${subject},`)).click();
    await example.page.getByRole("navigation").waitFor();
    return example;
  };
}

/** The example app in one window, as a user works it. */
export class Example extends BrowserWindow {
  get main() {
    return this.page.getByRole("main");
  }

  get cards() {
    return this.main.getByRole("article");
  }

  card(text: string) {
    return this.cards.filter({ hasText: text });
  }

  button(name: string | RegExp) {
    return this.page.getByRole("button", { name, exact: true });
  }

  link(name: string | RegExp) {
    return this.page.getByRole("navigation").getByRole("link", { name });
  }

  /** Waits until the screen says something. */
  says(text: string) {
    return this.main.getByText(text).first().waitFor();
  }

  /** Those of the matching texts that reach beyond something that clips them. */
  cutOff(text: string | RegExp) {
    return this.main.getByText(text).evaluateAll((elements) =>
      elements.flatMap((element) => {
        const range = document.createRange();
        range.selectNodeContents(element);
        const { left, right } = range.getBoundingClientRect();
        for (let box: Element | null = element; box; box = box.parentElement) {
          const edges = box.getBoundingClientRect();
          if (getComputedStyle(box).overflowX === "hidden" && (left < edges.left - 1 || right > edges.right + 1)) {
            return element.textContent;
          }
        }
        return [];
      }),
    );
  }

  async search(query: string) {
    await this.link("Search").click();
    await this.page.getByRole("searchbox").fill(query);
    await this.page.keyboard.press("Enter");
  }

  async choose(button: string, name: string, mimeType: string, buffer: Buffer) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.button(button).click()]);
    await chooser.setFiles({ name, mimeType, buffer });
  }
}
