-- +goose Up

-- Each server and worker renews its row every few seconds.
CREATE TABLE processes (
    id        text PRIMARY KEY,
    name      text NOT NULL,
    databases text[] NOT NULL,
    load      jsonb NOT NULL,
    seen_at   timestamptz NOT NULL DEFAULT now()
);
