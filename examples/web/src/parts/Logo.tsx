import { Group, ThemeIcon, Title } from "@mantine/core";
import { Pyramid } from "lucide-react";

export const Logo = () => (
  <Group gap="xs">
    <ThemeIcon size="lg" variant="gradient" gradient={{ from: "violet", to: "orange.4", deg: 135 }}>
      <Pyramid size={20} />
    </ThemeIcon>
    <Title size="h3">Refract</Title>
  </Group>
);
