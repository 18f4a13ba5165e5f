import WebSocket from "ws";

// The examples are written for browsers, and Node 20 has no WebSocket.
Object.assign(globalThis, { WebSocket });
