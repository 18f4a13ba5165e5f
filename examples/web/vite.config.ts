import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const api = (process.env.VITE_API_URL ??= "http://127.0.0.1:8080");

export default defineConfig({
  plugins: [react()],
  // The demo sign-in answers only its own origin and this machine, so keep the proxy on loopback.
  server: { host: "127.0.0.1", proxy: { "/playground/sign-in": { target: api } } },
});
