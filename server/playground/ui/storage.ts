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

export const windowStorage = {
  get length() {
    return sessionStorage.length;
  },
  getItem: (key: string) => sessionStorage.getItem(key),
  setItem(key: string, value: string) {
    sessionStorage.setItem(key, value);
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
