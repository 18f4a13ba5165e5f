import { useApolloClient } from "@apollo/client/react";
import {
  ActionIcon,
  Avatar,
  Button,
  Card,
  CloseButton,
  Fieldset,
  FileButton,
  Group,
  NativeSelect,
  TextInput,
} from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";
import { ImageIcon, ImagePlus } from "lucide-react";
import { useRef } from "react";

import type { Visibility } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";
import { complain, detailsOf } from "../api/errors.ts";
import { upload } from "../api/upload.ts";
import { useAction } from "../api/useAction.ts";
import { words } from "../format.ts";
import { CompletingTextarea } from "./CompletingTextarea.tsx";

const CreatePost = graphql(`
  mutation CreatePost($input: CreatePostInput!, $key: String!) {
    createPost(input: $input, idempotencyKey: $key) { post { id } }
  }
`);
const CreateReply = graphql(`
  mutation CreateReply($input: CreateReplyInput!, $key: String!) {
    createReply(input: $input, idempotencyKey: $key) { post { id parent { ...Reactions } } }
  }
`);

const AUDIENCES = (["PUBLIC", "FOLLOWERS", "PRIVATE"] satisfies Visibility[]).map((value) => ({
  value,
  label: words(value),
}));

interface Draft {
  text: string;
  visibility: Visibility;
  pictures: { uploadId: string; altText: string; preview: string }[];
  /** It stays until the draft is known to be posted, so no second try can post it twice. */
  key: string;
}

const BLANK: Draft = { text: "", visibility: "PUBLIC", pictures: [], key: "" };

export function Composer({ parentId, onPosted }: { parentId?: string; onPosted: () => void }) {
  const client = useApolloClient();
  const [run, isBusy] = useAction();
  const resetPicker = useRef<() => void>(null);
  const [draft, setDraft] = useSessionStorage({
    key: `draft ${parentId ?? ""}`,
    defaultValue: BLANK,
    getInitialValueInEffect: false,
  });
  const { text, visibility, pictures, key } = draft;
  const edit = (changes: Partial<Draft>) => setDraft({ ...draft, key: key || crypto.randomUUID(), ...changes });

  const attach = async (files: File[]) => {
    resetPicker.current?.();
    const added = files.map(async (file) => {
      const uploadId = await upload(file).catch(complain);
      return uploadId ? [{ uploadId, altText: "", preview: URL.createObjectURL(file) }] : [];
    });
    edit({ pictures: pictures.concat(...(await Promise.all(added))) });
  };
  const send = async () => {
    const media = pictures.map(({ uploadId, altText }) => ({ kind: "IMAGE" as const, uploadId, altText }));
    try {
      await (parentId
        ? client.mutate({ mutation: CreateReply, variables: { input: { text, media, parentId }, key } })
        : client.mutate({ mutation: CreatePost, variables: { input: { text, media, visibility }, key } }));
      pictures.forEach(({ preview }) => URL.revokeObjectURL(preview));
      setDraft({ ...BLANK, visibility });
    } catch (error) {
      if (detailsOf(error).field !== "idempotencyKey") {
        throw error;
      }
      complain(new Error("This draft was posted before you changed it. Send it again to post the change too."));
      edit({ key: crypto.randomUUID(), pictures: [] }); // an upload belongs to one post
    }
    onPosted();
  };
  return (
    <Card py="xs">
      <Fieldset variant="unstyled" disabled={isBusy} miw={0}>
        <CompletingTextarea
          label={parentId ? "Write a reply" : "What is new?"}
          text={text}
          onChange={(text) => edit({ text })}
        />
        {pictures.map((picture, i) => (
          <Group key={picture.uploadId} mb="xs" wrap="nowrap">
            {/* A reload keeps the upload but not its preview, so the icon stands in. */}
            <Avatar src={picture.preview} alt="" size={56} radius="md">
              <ImageIcon />
            </Avatar>
            <TextInput
              flex={1}
              aria-label="Describe the picture"
              placeholder="Describe the picture"
              value={picture.altText}
              onChange={(event) => edit({ pictures: pictures.with(i, { ...picture, altText: event.target.value }) })}
            />
            <CloseButton aria-label="Remove the picture" onClick={() => edit({ pictures: pictures.toSpliced(i, 1) })} />
          </Group>
        ))}
        <Group gap="xs">
          <FileButton
            multiple
            resetRef={resetPicker}
            accept="image/jpeg,image/png,image/webp,image/gif"
            onChange={(files) => run(() => attach(files))}
          >
            {(props) => (
              <ActionIcon {...props} variant="subtle" size="lg" aria-label="Add pictures">
                <ImagePlus size={20} />
              </ActionIcon>
            )}
          </FileButton>
          {!parentId && (
            <NativeSelect
              size="xs"
              aria-label="Audience"
              data={AUDIENCES}
              value={visibility}
              onChange={(event) => edit({ visibility: event.target.value as Visibility })}
            />
          )}
          <Button
            ml="auto"
            size="xs"
            radius="xl"
            px="lg"
            loading={isBusy}
            disabled={!text.trim() && pictures.length === 0}
            onClick={() => run(send)}
          >
            {parentId ? "Reply" : "Post"}
          </Button>
        </Group>
      </Fieldset>
    </Card>
  );
}
