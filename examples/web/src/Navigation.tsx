import { useQuery } from "@apollo/client/react";
import { Box, Indicator, NavLink } from "@mantine/core";
import { Bell, Bookmark, House, LogOut, type LucideIcon, Search, ShieldCheck, Store, User } from "lucide-react";
import { Link, useLocation } from "wouter";

import { graphql } from "./__generated__/index.ts";
import { signOut } from "./api/session.ts";
import { useUnreadCount } from "./api/useUnreadCount.ts";
import classes from "./App.module.css";
import { Logo } from "./parts/Logo.tsx";

const Places = graphql(`
  query Places {
    me { id handle }
    moderatedCommunities { edges { node { id name } } }
    myMerchants { edges { node { id name } } }
  }
`);

function Item(props: { href: string; label: string; icon: LucideIcon; count?: number; onClick?: () => void }) {
  const { href, label, count, onClick } = props;
  const [location] = useLocation();
  return (
    <NavLink
      component={Link}
      href={href}
      active={!onClick && location === href}
      onClick={onClick}
      noWrap
      label={label}
      aria-label={count ? `${label}, ${count} unread` : label}
      classNames={{ root: classes.link, body: classes.label }}
      leftSection={
        <Indicator label={count} disabled={!count} size={16} color="pink">
          <props.icon size={20} display="block" />
        </Indicator>
      }
    />
  );
}

export function Navigation() {
  // Polling brings these links back after an outage, and shows a new role.
  const { data } = useQuery(Places, { pollInterval: 30_000 });
  return (
    <nav className={classes.side}>
      <Box visibleFrom="sm" p="xs" mb="xs">
        <Logo />
      </Box>
      <Item href="/" label="Home" icon={House} />
      <Item href="/search" label="Search" icon={Search} />
      <Item href="/inbox" label="Inbox" icon={Bell} count={useUnreadCount()} />
      <Item href="/favorites" label="Favorites" icon={Bookmark} />
      {data?.me && <Item href={`/people/${data.me.handle}`} label="Profile" icon={User} />}
      {data?.moderatedCommunities?.edges.map(({ node }) => (
        <Item key={node.id} href={`/queues/${node.id}`} label={`Queue: ${node.name}`} icon={ShieldCheck} />
      ))}
      {data?.myMerchants?.edges.map(({ node }) => (
        <Item key={node.id} href={`/merchants/${node.id}`} label={node.name} icon={Store} />
      ))}
      <Item href="/" label="Sign out" icon={LogOut} onClick={signOut} />
    </nav>
  );
}
