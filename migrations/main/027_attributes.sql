-- +goose Up
-- JSON, kept as text: jsonb would respell its numbers, and can be far longer than what was sent.
ALTER TABLE posts ADD attributes text;
ALTER TABLE users ADD attributes text;
