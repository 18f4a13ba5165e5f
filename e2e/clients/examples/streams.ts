import * as sse from "graphql-sse";
import * as ws from "graphql-ws";

export const socketClient = (url: string, getToken: () => Promise<string>) =>
  ws.createClient({
    url: url.replace(/^http/, "ws"),
    connectionParams: async () => ({ Authorization: `Bearer ${await getToken()}` }),
    retryAttempts: Infinity,
    shouldRetry: () => true,
  });

export const eventClient = (url: string, getToken: () => Promise<string>) =>
  sse.createClient({
    url,
    headers: async () => ({ Authorization: `Bearer ${await getToken()}` }),
    retryAttempts: Infinity,
  });
