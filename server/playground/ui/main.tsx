import "graphiql/style.css";
import "./main.css";

import { GraphiQL } from "graphiql";
import { useMemo, useState } from "react";
import { createRoot, type Root } from "react-dom/client";

import { Answers, AnswersInTabs } from "./answers.tsx";
import { fetcherWith, loadSetup, type Setup, signIn } from "./api.ts";
import { windowStorage } from "./storage.ts";

const answers = new Answers();
const pickedKey = "refract:subject";

/** The restored tabs were written for whoever was picked. If that account is gone, they run as nobody. */
function firstSubject(accounts: Setup["accounts"]) {
  const picked = windowStorage.getItem(pickedKey);
  return accounts.find(({ subject }) => picked === null || subject === picked)?.subject ?? "";
}

function Playground({ examples, accounts }: Setup) {
  const [subject, setSubject] = useState(() => firstSubject(accounts));
  const pick = (chosen: string) => {
    windowStorage.setItem(pickedKey, chosen);
    setSubject(chosen);
  };
  // GraphiQL keeps headers for each tab, so a token for all of them needs a field of its own.
  const [token, setToken] = useState("");
  const fetcher = useMemo(
    () => answers.route(fetcherWith(() => (subject ? signIn(subject) : token.trim()))),
    [subject, token],
  );
  return (
    <>
      <header>
        <h1>Refract</h1>
        {accounts.length > 0 ? (
          <label>
            Signed in as
            <select value={subject} onChange={(event) => pick(event.target.value)}>
              {accounts.map((account) => (
                <option key={account.subject} value={account.subject}>
                  {account.subject}, {account.description}
                </option>
              ))}
              <option value="">nobody</option>
            </select>
          </label>
        ) : (
          <label>
            Token
            <input
              type="password"
              autoComplete="off"
              value={token}
              onChange={(event) => setToken(event.target.value)}
            />
          </label>
        )}
      </header>
      <GraphiQL fetcher={fetcher} storage={windowStorage} defaultTabs={examples.map((query) => ({ query }))}>
        <GraphiQL.Logo>
          <AnswersInTabs answers={answers} identity={subject || token.trim()} />
        </GraphiQL.Logo>
      </GraphiQL>
    </>
  );
}

async function start(root: Root) {
  try {
    root.render(<Playground {...await loadSetup()} />);
  } catch (error) {
    root.render(
      <p role="alert">
        The playground could not start: {error instanceof Error ? error.message : String(error)}{" "}
        <button onClick={() => void start(root)}>Try again</button>
      </p>,
    );
  }
}

const container = document.getElementById("playground");
if (container) {
  await start(createRoot(container));
}
