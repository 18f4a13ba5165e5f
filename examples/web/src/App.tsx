import { Box, Stack } from "@mantine/core";
import { lazy, Suspense, useEffect } from "react";
import { Route, Switch, useLocation } from "wouter";

import classes from "./App.module.css";
import { Navigation } from "./Navigation.tsx";
import { Nothing } from "./parts/Problem.tsx";
import { Trends } from "./parts/Trends.tsx";
import { Favorites } from "./screens/Favorites.tsx";
import { Feed } from "./screens/Feed.tsx";
import { Inbox } from "./screens/Inbox.tsx";
import { Profile } from "./screens/Profile.tsx";
import { Queue } from "./screens/Queue.tsx";
import { Search } from "./screens/Search.tsx";
import { Thread } from "./screens/Thread.tsx";

// Only merchants download the chart library.
const Merchant = lazy(async () => ({ default: (await import("./merchant/Merchant.tsx")).Merchant }));

export function App() {
  const [location] = useLocation();
  useEffect(() => {
    scrollTo(0, 0);
  }, [location]);
  return (
    <div className={classes.page}>
      <Navigation />
      <Stack component="main" gap="sm" key={location}>
        <Suspense>
          <Switch>
            <Route path="/" component={Feed} />
            <Route path="/search" component={Search} />
            <Route path="/inbox" component={Inbox} />
            <Route path="/favorites" component={Favorites} />
            <Route path="/posts/:id">{({ id }) => <Thread id={id} />}</Route>
            <Route path="/people/:handle">{({ handle }) => <Profile handle={handle} />}</Route>
            <Route path="/queues/:id">{({ id }) => <Queue communityId={id} />}</Route>
            <Route path="/merchants/:id">{({ id }) => <Merchant id={id} />}</Route>
            <Route>
              <Nothing>There is no such page.</Nothing>
            </Route>
          </Switch>
        </Suspense>
      </Stack>
      <Box component="aside" visibleFrom="lg" className={classes.side}>
        {location !== "/search" && <Trends />}
      </Box>
    </div>
  );
}
