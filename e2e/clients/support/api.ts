// Plain calls to the API, with which a test sets its scene.
import { randomBytes } from "node:crypto";

import type { TypedDocumentNode } from "@graphql-typed-document-node/core";
import { type FormattedExecutionResult, print } from "graphql";
import { SignJWT } from "jose";
import { inject } from "vitest";

export const settings = inject("settings");
export const origin = `http://${settings.REFRACT_LISTEN ?? ""}`;
export const endpoint = `${origin}/graphql`;

export const unique = (prefix: string) => `${prefix}_${randomBytes(6).toString("hex")}`;

export function tokenFor(subject: string, lifetime = "1h"): Promise<string> {
  return new SignJWT({ scope: subject === "admin" ? "admin" : "bills:write" })
    .setProtectedHeader({ alg: "HS256" })
    .setSubject(subject)
    .setExpirationTime(lifetime)
    .sign(Buffer.from(settings.REFRACT_TOKEN_SECRET ?? ""));
}

export async function post<Data = Record<string, unknown>>(subject: string, query: string, variables: unknown = {}) {
  const response = await fetch(endpoint, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${await tokenFor(subject)}` },
    body: JSON.stringify({ query, variables }),
  });
  return (await response.json()) as FormattedExecutionResult<Data>;
}

/** Sends an operation that must succeed. */
export async function run<Data, Variables>(
  subject: string,
  operation: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
): Promise<Data> {
  const { data, errors } = await post<Data>(subject, print(operation), variables);
  if (errors || !data) {
    throw new Error(JSON.stringify(errors));
  }
  return data;
}
