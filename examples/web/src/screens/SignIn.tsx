import { Button, Container, Stack, Text } from "@mantine/core";

import { signInAs } from "../api/session.ts";
import { Logo } from "../parts/Logo.tsx";

const DEMO_PEOPLE = { ana: "who follows everyone", mei: "who runs a tea house", wei: "who moderates a community" };

export const SignIn = () => (
  <Container size={400} mt="20vh">
    <Stack>
      <Logo />
      <Text c="dimmed">Sign in as a demo person. A second window can be someone else.</Text>
      {Object.entries(DEMO_PEOPLE).map(([subject, who]) => (
        <Button key={subject} size="md" variant="light" justify="start" onClick={() => signInAs(subject)}>
          {subject}, {who}
        </Button>
      ))}
    </Stack>
  </Container>
);
