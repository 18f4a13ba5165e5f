import { expect } from "vitest";

import { BrowserWindow } from "./browser.ts";

interface Editor {
  CodeMirror: { getValue(): string };
}

/** The playground in one window, as a user works it. */
export class Playground extends BrowserWindow {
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
