import { graphql } from "../__generated__/index.ts";
import { client } from "./client.ts";

const CreateUpload = graphql(`
  mutation CreateUpload($contentType: String!, $bytes: Int!, $name: String) {
    createUpload(contentType: $contentType, bytes: $bytes, name: $name) { uploadId url }
  }
`);

/** Sends a file, and returns the id by which a post or an import names it. */
export async function upload(file: File): Promise<string> {
  const variables = { contentType: file.type || "application/octet-stream", bytes: file.size, name: file.name };
  const { data } = await client.mutate({ mutation: CreateUpload, variables });
  const response = data && (await fetch(data.createUpload.url, { method: "PUT", body: file }));
  if (!response?.ok) {
    throw new Error(`${file.name} was not uploaded. ${(await response?.text()) ?? ""}`);
  }
  return data?.createUpload.uploadId ?? "";
}
