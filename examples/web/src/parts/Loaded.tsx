import type { OperationVariables, TypedDocumentNode } from "@apollo/client";
import { useQuery } from "@apollo/client/react";
import { Skeleton } from "@mantine/core";
import type { ReactNode } from "react";

import { Problem } from "./Problem.tsx";

export interface Question<Data, Variables> {
  query: TypedDocumentNode<Data, Variables>;
  variables: NoInfer<Variables>;
  pollInterval?: number;
}

/** Shows a query's skeleton, its error or its answer. */
export function Loaded<Data, Variables extends OperationVariables>({
  query,
  children,
  ...options
}: Question<Data, Variables> & { children: (data: Data) => ReactNode }) {
  const result = useQuery(query, options as useQuery.Options<Data, Variables>);
  if (result.error) {
    return <Problem error={result.error} retry={() => result.refetch()} />;
  }
  return result.dataState === "complete" ? children(result.data) : <Skeleton h={120} radius="lg" aria-busy />;
}
