import "@mantine/core/styles.css";
import "@mantine/charts/styles.css";
import "@mantine/notifications/styles.css";

import { ApolloProvider } from "@apollo/client/react";
import { createTheme, MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";

import { client } from "./api/client.ts";
import { subject } from "./api/session.ts";
import { App } from "./App.tsx";
import { SignIn } from "./screens/SignIn.tsx";

const theme = createTheme({
  primaryColor: "violet",
  defaultRadius: "md",
  fontFamily: "Inter, system-ui, sans-serif",
  components: { Card: { defaultProps: { withBorder: true, radius: "lg" } } },
});

createRoot(document.getElementById("root") ?? document.body).render(
  <StrictMode>
    <MantineProvider theme={theme} defaultColorScheme="auto">
      <Notifications position="top-right" />
      <ApolloProvider client={client}>{subject ? <App /> : <SignIn />}</ApolloProvider>
    </MantineProvider>
  </StrictMode>,
);
