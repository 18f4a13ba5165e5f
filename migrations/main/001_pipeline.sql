-- +goose Up

-- A message stands once, however many consumers refuse it and however often it is delivered.
CREATE TABLE dead_letters (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    fingerprint bytea NOT NULL UNIQUE,
    topic       text NOT NULL,
    key         bytea,
    message     bytea,
    consumers   text[] NOT NULL,
    reason      text NOT NULL,
    parked_at   timestamptz NOT NULL DEFAULT now()
);

-- Documents to build again: those that an audit found wrong, and those whose owner was down.
CREATE TABLE repairs (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    projection text NOT NULL,
    doc_id     text NOT NULL,
    route      text NOT NULL,
    due_at     timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX repairs_due ON repairs (projection, due_at);

CREATE TABLE audits (
    projection text PRIMARY KEY,
    due_at     timestamptz NOT NULL
);

-- Where each of several lists goes on, so that one query can page them all.
-- +goose StatementBegin
CREATE FUNCTION page_starts(parents bigint[], ats timestamptz[], ids bigint[])
RETURNS TABLE (parent bigint, at timestamptz, id bigint, slot bigint) LANGUAGE sql IMMUTABLE AS $$
    SELECT * FROM unnest(parents, ats, ids) WITH ORDINALITY
$$;
-- +goose StatementEnd
