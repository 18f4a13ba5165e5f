import { type Browser, type BrowserContext, chromium, type Page } from "playwright-core";
import { beforeAll, expect, onTestFinished } from "vitest";
import which from "which";

interface Editor {
  CodeMirror: { getValue(): string };
}

/** A name that is not this machine's own, yet leads to it, as after DNS rebinding. */
export const reboundHost = "rebound.test";

function launchChromium() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? which.sync("chromium"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      // Every other name fails at once, so that neither a page nor Chromium itself leaves this machine.
      `--host-resolver-rules=MAP ${reboundHost} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
      "--no-proxy-server",
    ],
  });
}

/** Starts a browser for a file's tests. A visit has a profile of its own, unless it is given another's. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
    return () => browser.close();
  });
  return async (url: string, sharedProfile?: BrowserContext) => {
    const profile = sharedProfile ?? (await browser.newContext({ viewport: { width: 1200, height: 640 } }));
    onTestFinished(() => profile.close());
    const playground = new Playground(await profile.newPage());
    await playground.page.goto(url);
    return playground;
  };
}

/** The playground in one window, as a user works it. */
export class Playground {
  /** Everything that the page asked for. */
  readonly requests: string[] = [];
  /** Uncaught errors, failed loads, and whatever the Content-Security-Policy refused. */
  readonly complaints: string[] = [];

  constructor(readonly page: Page) {
    page.on("request", (request) => this.requests.push(request.url()));
    page.on("websocket", (socket) => this.requests.push(socket.url()));
    page.on("pageerror", (error) => this.complaints.push(error.message));
    page.on("console", (message) => message.type() === "error" && this.complaints.push(message.text()));
  }

  get picker() {
    return this.page.getByLabel("Signed in as");
  }

  get runButton() {
    return this.page.locator(".graphiql-execute-button");
  }

  get tabs() {
    return this.page.locator(".graphiql-tab-button");
  }

  async openTab(name: string) {
    await this.tabs.getByText(name, { exact: true }).click();
    await expect.poll(() => this.text("query-editor")).toMatch(new RegExp(`^\\w+ ${name}\\b`, "m"));
  }

  async pasteHeaders(headers: Record<string, string>) {
    await this.page.getByRole("button", { name: "Headers" }).click();
    await this.page.locator(".graphiql-editor-tool .CodeMirror:visible").click();
    await this.page.keyboard.insertText(JSON.stringify(headers));
  }

  /** Runs the open tab, and returns its first answer. */
  async run(): Promise<unknown> {
    await this.runButton.click();
    return this.awaitAnswer();
  }

  async awaitAnswer(): Promise<unknown> {
    await expect.poll(() => this.text("response")).not.toBe("");
    return this.answer();
  }

  async answer(): Promise<unknown> {
    return JSON.parse(await this.text("response"));
  }

  signInStatus() {
    return this.page.evaluate(async () => (await fetch("playground/sign-in/ana", { method: "POST" })).status);
  }

  // An editor draws only the lines in view, so it is asked for its text.
  text(pane: "query-editor" | "response") {
    return this.page
      .locator(`.graphiql-${pane} .CodeMirror`)
      .evaluate((element) => (element as unknown as Editor).CodeMirror.getValue());
  }
}
