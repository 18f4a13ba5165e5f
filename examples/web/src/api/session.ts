// Signs in as a demo person of `refract dev`. In your own app, your OpenID provider's library takes this file's place.

/** Each window has its own, so that two people can be tried side by side. */
export const subject = sessionStorage.getItem("subject");

export function signInAs(next: string) {
  sessionStorage.setItem("subject", next);
  location.reload();
}

/** Loading the page anew leaves nothing of this person in the cache or on the socket. */
export function signOut() {
  sessionStorage.clear();
  location.assign("/");
}

const RENEW_AFTER_MS = 30 * 60_000;
let held = { token: "", at: 0 };

export async function authorization() {
  if (Date.now() - held.at > RENEW_AFTER_MS) {
    const response = await fetch(`/playground/sign-in/${subject ?? ""}`, { method: "POST" });
    if (!response.ok) {
      throw new Error("Signing in failed. Is `refract dev` running, with its demo data?");
    }
    held = { ...((await response.json()) as { token: string }), at: Date.now() };
  }
  return { Authorization: `Bearer ${held.token}` };
}
