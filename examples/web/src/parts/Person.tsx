import { Avatar, type AvatarProps, Group, Text } from "@mantine/core";
import { Link } from "wouter";

import type { PersonFragment } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";

graphql(`
  fragment Person on User { id handle displayName avatarThumbnailUrl }
`);

export const Face = ({ person, ...props }: { person: PersonFragment } & AvatarProps) => (
  <Avatar src={person.avatarThumbnailUrl} name={person.handle} color="initials" {...props} />
);

export const Person = ({ person, note }: { person: PersonFragment; note?: string }) => (
  <Group
    gap="sm"
    wrap="nowrap"
    miw={0}
    renderRoot={(props) => <Link href={`/people/${person.handle}`} {...props} />}
    c="inherit"
    td="none"
  >
    <Face person={person} />
    <div style={{ minWidth: 0 }}>
      <Text fw={600} lh={1.2} truncate>
        {person.displayName}
      </Text>
      <Text size="sm" c="dimmed" truncate>
        @{person.handle}
        {note && ` · ${note}`}
      </Text>
    </div>
  </Group>
);
