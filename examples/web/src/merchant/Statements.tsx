import { useApolloClient } from "@apollo/client/react";
import { Badge, Button, Card, FileButton, Group, NativeSelect, Progress, Stack, Text, Title } from "@mantine/core";
import { Upload } from "lucide-react";
import { useRef, useState } from "react";

import type { ImportSide, StatementFragment } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";
import { upload } from "../api/upload.ts";
import { useAction } from "../api/useAction.ts";
import { words } from "../format.ts";
import { Paged } from "../parts/Paged.tsx";

const Imports = graphql(`
  query Imports($id: ID!, $after: String) {
    merchant(id: $id) {
      id
      statementImports(first: 3, after: $after) { edges { node { ...Statement } } pageInfo { endCursor hasNextPage } }
    }
  }
  fragment Statement on StatementImport { id fileNames status progress { share } rowsRead rowsWritten problems notes undoneAt }
`);
const Import = graphql(`
  mutation Import($input: StatementImportInput!, $key: String!) { createStatementImport(input: $input, idempotencyKey: $key) { id } }
`);

const SIDES: { value: ImportSide; label: string }[] = [
  { value: "TRADES", label: "Compare with my bills" },
  { value: "BILLS", label: "Record as my bills" },
];

const Statement = ({ file }: { file: StatementFragment }) => (
  <div>
    <Group justify="space-between" wrap="nowrap">
      <Text size="sm">
        <b>{file.fileNames.join(", ")}</b> · {file.rowsWritten} of {file.rowsRead} rows written
      </Text>
      <Badge variant="light" flex="none" color={{ RUNNING: "violet", DONE: "teal", FAILED: "red" }[file.status]}>
        {file.undoneAt ? "Undone" : words(file.status)}
      </Badge>
    </Group>
    {file.progress && <Progress animated value={100 * (file.progress.share ?? 1)} />}
    {file.problems.slice(0, 20).map((problem) => (
      <Text key={problem} size="sm" c="red">
        {problem}
      </Text>
    ))}
    {file.notes.map((note) => (
      <Text key={note} size="sm" c="dimmed">
        {note}
      </Text>
    ))}
  </div>
);

export function Statements({ id, pollInterval }: { id: string; pollInterval: number }) {
  const client = useApolloClient();
  const [run, isRunning] = useAction();
  const [side, setSide] = useState<ImportSide>("TRADES");
  const resetPicker = useRef<() => void>(null);
  const send = async (file: File) => {
    resetPicker.current?.();
    const uploadId = await upload(file);
    await client.mutate({
      mutation: Import,
      variables: { input: { merchantId: id, uploadIds: [uploadId], side }, key: uploadId },
      refetchQueries: [Imports],
    });
  };
  return (
    <Card>
      <Stack gap="xs">
        <Group gap="xs">
          <Title order={3} size="h4" mr="auto">
            Statements
          </Title>
          <NativeSelect
            size="xs"
            aria-label="What to do with it"
            data={SIDES}
            value={side}
            onChange={(event) => setSide(event.target.value as ImportSide)}
          />
          <FileButton resetRef={resetPicker} onChange={(file) => file && run(() => send(file))}>
            {(props) => (
              <Button {...props} size="xs" loading={isRunning} leftSection={<Upload size={15} />}>
                Upload
              </Button>
            )}
          </FileButton>
        </Group>
        <Paged
          query={Imports}
          variables={{ id }}
          pollInterval={pollInterval}
          list={(data) => data.merchant?.statementImports}
          empty="Upload a provider's statement, as it was downloaded."
        >
          {({ node }) => <Statement file={node} />}
        </Paged>
      </Stack>
    </Card>
  );
}
