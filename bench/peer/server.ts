// PostGraphile over the functions of feed.sql. It checks no token, and keeps no limits, logs or metrics.
import { createServer } from "node:http";

import { postgraphile } from "postgraphile";
import { makePgService } from "postgraphile/adaptors/pg";
import { grafserv } from "postgraphile/grafserv/node";
import { PostGraphileAmberPreset } from "postgraphile/presets/amber";

const database = makePgService({ connectionString: process.env.REFRACT_DATABASE_URL, schemas: "peer", pubsub: false });
const api = postgraphile({
  extends: [PostGraphileAmberPreset],
  disablePlugins: ["NodePlugin"],
  pgServices: [database],
  grafserv: { graphiql: false, websockets: false },
});

const server = createServer({ keepAliveTimeout: 600_000 });
await api.createServ(grafserv).addTo(server);
const { hostname, port } = new URL(`http://${process.env.REFRACT_LISTEN ?? ""}`);
server.listen(Number(port), hostname);
