import { skipToken, useQuery } from "@apollo/client/react";
import { Combobox, Textarea, useCombobox } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";

import { graphql } from "../__generated__/index.ts";

const Completions = graphql(`
  query Completions($start: String!, $isMention: Boolean!) {
    searchUsers(query: $start, first: 5) @include(if: $isMention) { edges { node { id handle } } }
    trendingHashtags(prefix: $start, first: 5) @skip(if: $isMention) { name }
  }
`);

/** Completes the @mention or #hashtag that ends at the caret. */
export function CompletingTextarea(props: { label: string; text: string; onChange: (text: string) => void }) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const word = /(?<![\p{L}\p{N}])[@#][\p{L}\p{M}\p{N}_]+$/u.exec(props.text.slice(0, caret))?.[0] ?? "";
  const [asked] = useDebouncedValue(word, 150);
  const { data } = useQuery(
    Completions,
    asked ? { variables: { start: asked.slice(1), isMention: asked.startsWith("@") } } : skipToken,
  );
  const found =
    data?.searchUsers?.edges.map(({ node }) => `@${node.handle}`) ??
    data?.trendingHashtags?.map(({ name }) => `#${name}`);
  const options = (word && word === asked && found) || [];
  const isOpen = options.length > 0;
  const combobox = useCombobox({ opened: isOpen, onDropdownClose: () => setCaret(0) });

  const complete = (option: string) => {
    const before = `${props.text.slice(0, caret - word.length)}${option} `;
    flushSync(() => props.onChange(before + props.text.slice(caret)));
    field.current?.setSelectionRange(before.length, before.length);
    setCaret(before.length);
  };
  return (
    <Combobox store={combobox} onOptionSubmit={complete} width={240} position="bottom-start">
      <Combobox.Target withKeyboardNavigation={isOpen}>
        <Textarea
          ref={field}
          variant="unstyled"
          size="md"
          autosize
          aria-label={props.label}
          placeholder={props.label}
          value={props.text}
          onChange={({ currentTarget }) => {
            props.onChange(currentTarget.value);
            setCaret(currentTarget.selectionEnd);
          }}
          onSelect={({ currentTarget }) => setCaret(currentTarget.selectionEnd)}
          onBlur={() => setCaret(0)}
        />
      </Combobox.Target>
      <Combobox.Dropdown>
        <Combobox.Options>
          {options.map((option) => (
            <Combobox.Option key={option} value={option}>
              {option}
            </Combobox.Option>
          ))}
        </Combobox.Options>
      </Combobox.Dropdown>
    </Combobox>
  );
}
