// Every address is relative to the page, so that a proxy may serve Refract under a prefix.
import { createGraphiQLFetcher, type Fetcher } from "@graphiql/toolkit";
import { getOperationAST, parse } from "graphql";
import { createClient } from "graphql-ws";

export interface Setup {
  examples: string[];
  accounts: { subject: string; description: string }[];
}

async function call<Answer>(method: string, path: string): Promise<Answer> {
  const response = await fetch(path, { method });
  if (!response.ok) {
    throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  }
  return (await response.json()) as Answer;
}

export const loadSetup = () => call<Setup>("GET", "playground/setup.json");

export const signIn = async (subject: string) =>
  (await call<{ token: string }>("POST", `playground/sign-in/${subject}`)).token;

const url = new URL("graphql", location.href).href;

const tokenExpired = 4403;

/** A subscription's headers go to its socket, as the init payload. It reconnects, unless that would only repeat an expired token. */
function senderWith(headers: Record<string, string>) {
  const wsClient = createClient({
    url: url.replace(/^http/, "ws"),
    connectionParams: headers,
    shouldRetry: (event) => !(event instanceof CloseEvent && event.code === tokenExpired),
  });
  return createGraphiQLFetcher({ url, headers, wsClient, enableIncrementalDelivery: false });
}

function parsed(query: string) {
  try {
    return parse(query);
  } catch {
    return undefined; // the server names the mistake
  }
}

/** Runs operations with the token, or as nobody if that is empty. A tab's own Authorization header wins. */
export function fetcherWith(getToken: () => string | Promise<string>): Fetcher {
  return async (operation, options) => {
    const headers = new Headers(options?.headers);
    const token = headers.has("Authorization") ? "" : await getToken();
    if (token) {
      headers.set("Authorization", `Bearer ${token}`);
    }
    // For a moment after a change of tab, GraphiQL still gives the last tab's document and operation name.
    const documentAST = parsed(operation.query);
    const chosen =
      documentAST && (getOperationAST(documentAST, operation.operationName) ?? getOperationAST(documentAST));
    return senderWith(Object.fromEntries(headers))(
      { ...operation, operationName: chosen?.name?.value },
      { documentAST },
    );
  };
}
