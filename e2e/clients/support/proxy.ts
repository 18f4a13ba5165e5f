import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";

import { onTestFinished } from "vitest";

import { endpoint } from "./api.ts";

/** A way to the API, for one test, that can go down like a network. */
export async function unreliableNetwork() {
  const api = new URL(endpoint);
  const open = new Set<Socket>();
  let down = false;
  const server = createServer((client) => {
    if (down) {
      client.resetAndDestroy();
      return;
    }
    open.add(client);
    pipeline(client, connect(Number(api.port), api.hostname), client, () => open.delete(client));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const drop = () => {
    down = true;
    open.forEach((client) => client.resetAndDestroy());
  };
  onTestFinished(() => {
    drop();
    server.close();
  });
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}/graphql`,
    drop,
    restore: () => (down = false),
  };
}
