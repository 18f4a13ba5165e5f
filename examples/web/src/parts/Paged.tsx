import type { OperationVariables } from "@apollo/client";
import { Button } from "@mantine/core";
import { Fragment, type ReactNode, useState } from "react";

import { Loaded, type Question } from "./Loaded.tsx";
import { Nothing } from "./Problem.tsx";

interface Connection {
  edges: { node: { id: string } }[];
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
}

interface Props<Data, Variables, List extends Connection> extends Question<Data, Variables> {
  list: (data: Data) => List | null | undefined;
  children: (edge: List["edges"][number]) => ReactNode;
  /** What goes above a page, such as a note that it is degraded. */
  above?: (page: List, isFirst: boolean) => ReactNode;
  empty: string;
}

/** Any of Refract's lists. Each page is a query of its own, so one that fails is retried by itself. */
export function Paged<Data, Variables extends OperationVariables, List extends Connection>(
  props: Props<Data, Variables, List>,
) {
  const { list, children, above, empty, ...question } = props;
  const [wantsMore, setWantsMore] = useState(false);
  const show = (page: List) => {
    const { hasNextPage, endCursor } = page.pageInfo;
    // A page is empty, yet not the last, when all that it scanned was hidden from the viewer.
    const isEmpty = page.edges.length === 0;
    const next = { ...props, variables: { ...props.variables, after: endCursor }, empty: isEmpty ? empty : "" };
    return (
      <>
        {above?.(page, !props.variables.after)}
        {page.edges.map((edge) => (
          <Fragment key={edge.node.id}>{children(edge)}</Fragment>
        ))}
        {!hasNextPage && isEmpty && empty && <Nothing>{empty}</Nothing>}
        {hasNextPage &&
          (wantsMore || isEmpty ? (
            <Paged {...next} />
          ) : (
            <Button variant="light" onClick={() => setWantsMore(true)}>
              Show more
            </Button>
          ))}
      </>
    );
  };
  return (
    <Loaded {...question}>
      {(data) => {
        const page = list(data);
        return page && show(page);
      }}
    </Loaded>
  );
}
