// Clients send null for a variable that is not set. The schema is walked, so that no new argument goes untested.
import {
  buildSchema,
  getNamedType,
  type GraphQLArgument,
  type GraphQLField,
  type GraphQLInputField,
  type GraphQLInputType,
  type GraphQLOutputType,
  isInputObjectType,
  isLeafType,
  isNonNullType,
  isObjectType,
} from "graphql";
import { createClient } from "graphql-sse";
import { beforeAll, expect, test } from "vitest";

import { graphql } from "./examples/__generated__/index.ts";
import { endpoint, post, run, tokenFor, unique } from "./support/api.ts";
import { read } from "./support/paths.ts";
import { Person } from "./support/person.ts";

type Field = GraphQLField<unknown, unknown>;
type Inputs = readonly (GraphQLArgument | GraphQLInputField)[];
type Values = Record<string, unknown>;

const schema = buildSchema(read("schema.graphqls"));

const fieldsOf = (type: GraphQLInputType) => {
  const named = getNamedType(type);
  return isInputObjectType(named) ? Object.values(named.getFields()) : [];
};

const hasOptional = (inputs: Inputs): boolean =>
  inputs.some(({ type }) => !isNonNullType(type) || hasOptional(fieldsOf(type)));

const fieldsWithOptionalInputs = Object.values(schema.getTypeMap())
  .filter(isObjectType)
  .filter(({ name }) => !name.startsWith("__"))
  .flatMap((type) => Object.values(type.getFields()).map((field) => ({ parent: type.name, name: field.name, field })))
  .filter(({ field }) => hasOptional(field.args));

/** Adds a null for each input that is not given. If `deep`, an optional input object is sent with nulls inside. */
function withNulls(inputs: Inputs, given: Values, deep: boolean): Values {
  const fill = (type: GraphQLInputType, value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item) => fill(type, item));
    const fields = fieldsOf(type);
    const opened = value ?? (deep && fields.every((field) => !isNonNullType(field.type)) ? {} : null);
    return fields.length > 0 && opened ? withNulls(fields, opened as Values, deep) : (value ?? null);
  };
  return Object.fromEntries(inputs.map(({ name, type }) => [name, fill(type, given[name])]));
}

/** Selects enough of a result to tell one list or order from another. */
function selection(type: GraphQLOutputType): string {
  const named = getNamedType(type);
  if (isLeafType(named)) return "";
  if (!isObjectType(named)) return "{ ... on Node { id } }";
  const telling = Object.values(named.getFields()).filter(({ name }) =>
    /^(edges|node|rows|date|id|userId|results|outcome)$/.test(name),
  );
  return `{ __typename ${telling.map((field) => `${field.name} ${selection(field.type)}`).join(" ")} }`;
}

function operation(kind: string, field: Field, values: Values, within = "%") {
  const args = field.args.filter(({ name }) => name in values);
  const list = (each: (arg: GraphQLArgument) => string) => (args.length > 0 ? `(${args.map(each).join()})` : "");
  const call = `${field.name}${list(({ name }) => `${name}: $${name}`)} ${selection(field.type)}`;
  return `${kind} ${list(({ name, type }) => `$${name}: ${String(type)}`)} { ${within.replace("%", call)} }`;
}

const Reply = graphql(`
  mutation Reply($postId: ID!) { createReply(input: { parentId: $postId, text: "goes" }) { post { id } } }
`);

const Prepare = graphql(`
  mutation Prepare($slug: String!, $postId: ID!) {
    createCommunity(input: { slug: $slug, name: "Nulls" }) { community { id } }
    createMerchant(input: { name: "Nulls" }) { merchant { id } }
    createReply(input: { parentId: $postId, text: "keeps a placeholder in the thread" }) {
      post { id }
    }
    deletePost(id: $postId) { deletedId }
  }
`);

const Upload = graphql(`
  mutation Upload { createUpload(contentType: "text/csv", bytes: 1) { uploadId url } }
`);

const Close = graphql(`
  mutation Close($merchantId: ID!) { closePeriod(merchantId: $merchantId, from: "2020-01-01", to: "2020-01-31") { closedAt } }
`);

const Report = graphql(`
  mutation Report($subjectId: ID!) { createReport(subjectId: $subjectId, reason: SPAM) { reportId } }
`);

const forAdmins = new Set([
  "reports",
  "moderationLog",
  "actionsInForce",
  "earlierVersions",
  "resolveReport",
  "setPostTakenDown",
  "setCommunityTakenDown",
  "setUserSuspended",
  "setScreenedTerm",
]);

/** For each type, who can reach one, and by what query. */
let parents: Record<string, [subject: string, within: string]>;
/** The required arguments of each field that has any. */
let required: Record<string, Values>;
let owner: Person;

beforeAll(async () => {
  owner = await Person.signUp();
  const postId = await owner.publish("stays");
  const deletedId = (await run(owner.handle, Reply, { postId })).createReply.post.id;
  const made = await run(owner.handle, Prepare, { slug: unique("nulls"), postId: deletedId });
  const merchantId = made.createMerchant.merchant?.id;
  const communityId = made.createCommunity.community.id;
  const { reportId } = (await run("ana", Report, { subjectId: postId })).createReport;
  const upload = (await run(owner.handle, Upload, {})).createUpload;
  await fetch(upload.url, { method: "PUT", body: "x" });
  await run(owner.handle, Close, { merchantId: merchantId ?? "" });
  const media = [{ kind: "IMAGE", url: "https://example.com/a.png" }];
  const bill = { merchantId, tradeId: "T1", revision: 1, kind: "PAYMENT", status: "SUCCEEDED", gross: "1.00" };
  parents = {
    Query: ["ana", "%"],
    User: ["ana", "me { % }"],
    Post: ["ana", `post(id: "post_3") { % }`],
    UnavailablePost: ["ana", `post(id: "${made.createReply.post.id}") { parent { ... on UnavailablePost { % } } }`],
    Community: ["wei", `community(slug: "databases") { % }`],
    Merchant: ["mei", `merchant(id: "merchant_1") { % }`],
    Reconciliation: ["mei", `merchant(id: "merchant_1") { reconciliations(first: 1) { edges { node { % } } } }`],
    Payout: ["mei", `merchant(id: "merchant_1") { payouts { edges { node { % } } } }`],
    Period: [
      owner.handle,
      `merchant(id: "${String(merchantId)}") { period(from: "2020-01-01", to: "2020-01-31") { % } }`,
    ],
  };
  required = {
    searchPosts: { query: "database" },
    searchUsers: { query: "om" },
    billSummary: { from: "2026-04-01", to: "2026-04-03" },
    createProfile: { input: { handle: unique("nulls"), displayName: "Nulls" } },
    updateProfile: { input: {} },
    createCommunity: { input: { slug: unique("nulls"), name: "Nulls" } },
    updateCommunity: { input: { id: communityId } },
    createPost: { input: { text: "nulls" } },
    createReply: { input: { parentId: postId, text: "nulls", media } },
    updatePost: { input: { id: postId } },
    addFavorite: { postId },
    createMerchant: { input: { name: "Nulls" } },
    recordBills: { bills: [{ ...bill, currency: "eur", tradeTime: "2026-04-02T06:45:00+05:45" }] },
    createBillExport: { merchantId },
    createDiscrepancyExport: { merchantId },
    resolveDiscrepancies: { merchantId, note: "nulls" },
    createUpload: { contentType: "text/csv", bytes: 1 },
    createStatementImport: { input: { merchantId, uploadIds: [upload.uploadId], side: "BILLS" } },
    actionsInForce: { kind: "BAN" },
    setWordMuted: { phrase: "nulls", muted: true },
    setThreadMuted: { postId, muted: true },
    setCommunityBanned: { communityId, userId: "user_5", banned: true },
    createReport: { subjectId: "post_5", reason: "SPAM" },
    resolveReport: { id: reportId, outcome: "DISMISS" },
    setPostTakenDown: { id: postId, takenDown: false },
    setCommunityTakenDown: { id: communityId, takenDown: false },
    setUserSuspended: { id: "user_5", suspended: false },
    setScreenedTerm: { phrase: "nulls" },
    setNotificationPreference: { kind: "LIKE", inbox: true, push: true },
  };
});

const under = (root: string) => fieldsWithOptionalInputs.filter(({ parent }) => parent === root);
const readable = fieldsWithOptionalInputs.filter(({ parent }) => parent !== "Mutation" && parent !== "Subscription");

test.for(readable)("null means the default in $parent $name", async ({ parent, name, field }) => {
  const [reader, within] = parents[parent] ?? expect.unreachable(`say in parents how to reach a ${parent}`);
  const subject = forAdmins.has(name) ? "admin" : reader;
  const ask = (values: Values) => post(subject, operation("query", field, values, within), values);
  const given = required[name] ?? {};

  const expected = await ask(given);
  expect(expected.errors).toBeUndefined();
  expect(JSON.stringify(expected.data)).toMatch(new RegExp(`"${name}":[{[]`));
  expect(await ask(withNulls(field.args, given, false))).toEqual(expected);
  expect(await ask(withNulls(field.args, given, true))).toEqual(expected);
});

test.for(under("Mutation"))("the mutation $name takes nulls", async ({ name, field }) => {
  const values = withNulls(field.args, required[name] ?? {}, true);
  const subject = name === "createProfile" ? unique("newcomer") : forAdmins.has(name) ? "admin" : owner.handle;
  const { data, errors } = await post(subject, operation("mutation", field, values), values);
  expect(errors).toBeUndefined();
  expect(data?.[name]).toMatchObject(
    name === "recordBills" ? { results: [{ outcome: "APPLIED" }] } : { __typename: getNamedType(field.type).name },
  );
});

test.for(under("Subscription"))("the subscription $name takes nulls", async ({ name, field }) => {
  const variables = withNulls(field.args, {}, true);
  const client = createClient({ url: endpoint, headers: { Authorization: `Bearer ${await tokenFor("ana")}` } });
  const results = client.iterate({ query: operation("subscription", field, variables), variables });
  expect((await results.next()).value).toEqual({ data: { [name]: { __typename: getNamedType(field.type).name } } });
  await results.return?.();
});
