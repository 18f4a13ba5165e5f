// GraphiQL puts an answer into whichever tab is open when it comes. This keeps each with the tab and the identity that asked.
import { useEditorContext, useExecutionContext } from "@graphiql/react";
import { type Fetcher, formatError, formatResult, isAsyncIterable } from "@graphiql/toolkit";
import { useEffect, useEffectEvent } from "react";

const never = new Promise<never>(() => undefined);

export class Answers {
  private openTab = "";
  private show: (text: string) => void = () => undefined;
  /** What each other tab will show when it is opened. */
  private readonly waiting = new Map<string, string>();
  /** The request that each tab is waiting for. */
  private readonly running = new Map<string, { request: string; answer: Promise<unknown> }>();

  open(tab: string, show: (text: string) => void) {
    [this.openTab, this.show] = [tab, show];
    const text = this.waiting.get(tab);
    if (text !== undefined) {
      this.waiting.delete(tab);
      show(text);
    }
  }

  forget(tabs: string[]) {
    this.running.clear();
    tabs.forEach((tab) => this.deliver(tab, ""));
  }

  private deliver(tab: string, text: string) {
    if (tab === this.openTab) {
      this.show(text);
    } else {
      this.waiting.set(tab, text);
    }
  }

  /** To run a tab again while it waits sends nothing. */
  route(fetcher: Fetcher): Fetcher {
    return async (operation, options) => {
      if (!options?.documentAST && operation.operationName === "IntrospectionQuery") {
        return fetcher(operation, options); // GraphiQL's own
      }
      const [tab, request] = [this.openTab, JSON.stringify([operation, options?.headers])];
      const earlier = this.running.get(tab);
      const run = {
        request,
        answer: earlier?.request === request ? earlier.answer : Promise.resolve(fetcher(operation, options)),
      };
      this.running.set(tab, run);
      const [outcome] = await Promise.allSettled([run.answer]);
      if (this.running.get(tab) !== run) {
        return never;
      }
      this.running.delete(tab);
      if (outcome.status === "rejected") {
        this.deliver(tab, formatError(outcome.reason));
      } else if (!isAsyncIterable(outcome.value)) {
        this.deliver(tab, formatResult(outcome.value));
      }
      return tab === this.openTab ? (run.answer as ReturnType<Fetcher>) : never;
    };
  }
}

/** Connects the answers to GraphiQL, inside which it must be rendered. It draws nothing. */
export function AnswersInTabs({ answers, identity }: { answers: Answers; identity: string }) {
  const editors = useEditorContext({ nonNull: true });
  const execution = useExecutionContext({ nonNull: true });
  const { tabs, activeTabIndex, responseEditor } = editors;
  const openTab = tabs[activeTabIndex]?.id ?? "";

  const show = useEffectEvent((response: string) => {
    responseEditor?.setValue(response);
    editors.updateActiveTabValues({ response });
  });
  useEffect(() => answers.open(openTab, (response) => show(response)), [answers, openTab, responseEditor]);

  const forget = useEffectEvent(() => {
    execution.stop();
    answers.forget(tabs.map(({ id }) => id));
  });
  useEffect(() => () => forget(), [identity]);

  // GraphiQL hears the keys only in its editors, which mark them as handled.
  const runOnKeys = useEffectEvent((event: KeyboardEvent) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.defaultPrevented) {
      event.preventDefault();
      execution.run();
    }
  });
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    document.addEventListener("keydown", (event) => runOnKeys(event), { signal });
    document.addEventListener("click", dropSecondClick, { signal, capture: true });
    return () => listening.abort();
  }, []);
  return null;
}

// A quick answer is there before the second click of a double one.
function dropSecondClick(event: MouseEvent) {
  if (event.detail > 1 && event.target instanceof Element && event.target.closest(".graphiql-execute-button")) {
    event.stopPropagation();
  }
}
