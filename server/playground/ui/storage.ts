/**
 * Keeps each window's tabs and identity apart, and through a reload.
 * A new window begins with a copy of what the last one to change anything held.
 */
const lastWindow = "refract:last-window";

if (sessionStorage.length === 0) {
  const held = JSON.parse(localStorage.getItem(lastWindow) ?? "{}") as Record<string, string>;
  Object.entries(held).forEach(([key, value]) => sessionStorage.setItem(key, value));
}

const remember = () => localStorage.setItem(lastWindow, JSON.stringify(sessionStorage));

// GraphiQL's history holds each run's headers, and so any token among them.
const histories = ["graphiql:queries", "graphiql:favorites"];
const withoutHeaders = (history: string) =>
  JSON.stringify(JSON.parse(history, (name, value: unknown) => (name === "headers" ? undefined : value)));

export const windowStorage = {
  get length() {
    return sessionStorage.length;
  },
  getItem: (key: string) => sessionStorage.getItem(key),
  setItem(key: string, value: string) {
    sessionStorage.setItem(key, histories.includes(key) ? withoutHeaders(value) : value);
    remember();
  },
  removeItem(key: string) {
    sessionStorage.removeItem(key);
    remember();
  },
  clear() {
    sessionStorage.clear();
    remember();
  },
};
