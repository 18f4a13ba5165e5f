import { type Browser, type BrowserContext, chromium, type Page } from "playwright-core";
import { beforeAll, onTestFinished } from "vitest";
import which from "which";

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
export function useBrowser<View extends BrowserWindow>(View: new (page: Page) => View) {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
    return () => browser.close();
  });
  return async (url: string, sharedProfile?: BrowserContext) => {
    const profile = sharedProfile ?? (await browser.newContext({ viewport: { width: 1200, height: 640 } }));
    onTestFinished(() => profile.close());
    const view = new View(await profile.newPage());
    await view.page.goto(url);
    return view;
  };
}

export class BrowserWindow {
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
}
