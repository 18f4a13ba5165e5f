import "graphiql/style.css";
import "./main.css";

import { GraphiQL } from "graphiql";
import { useMemo, useState } from "react";
import { createRoot } from "react-dom/client";

import { fetcherWith, loadSetup, type Setup, signIn } from "./api.ts";

function Playground({ examples, accounts }: Setup) {
  const [subject, setSubject] = useState(accounts[0]?.subject ?? "");
  // GraphiQL keeps headers for each tab, so a token for all of them needs a field of its own.
  const [token, setToken] = useState("");
  const fetcher = useMemo(() => fetcherWith(() => (subject ? signIn(subject) : token.trim())), [subject, token]);
  return (
    <>
      <header>
        <h1>Refract</h1>
        {accounts.length > 0 ? (
          <label>
            Signed in as
            <select value={subject} onChange={(event) => setSubject(event.target.value)}>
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
      <GraphiQL fetcher={fetcher} defaultTabs={examples.map((query) => ({ query }))} />
    </>
  );
}

const container = document.getElementById("playground");
if (container) {
  createRoot(container).render(<Playground {...await loadSetup()} />);
}
