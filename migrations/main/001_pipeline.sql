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

-- A row outlasts its table, as DROPPED, so that no number is used twice.
CREATE TABLE generations (
    projection text NOT NULL,
    number     integer NOT NULL,
    shape      integer NOT NULL,
    state      text NOT NULL CHECK (state IN ('BUILDING', 'ACTIVE', 'PREVIOUS', 'RETIRED', 'DROPPED')),
    -- Where its backfill goes on, and how many entities lie before that.
    checkpoint jsonb,
    filled     bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (projection, number)
);

-- Documents to build again: those that an audit found wrong, and those whose owner was down.
CREATE TABLE repairs (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    table_name text NOT NULL,
    doc_id     text NOT NULL,
    route      text NOT NULL,
    due_at     timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX repairs_due ON repairs (table_name, due_at);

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
