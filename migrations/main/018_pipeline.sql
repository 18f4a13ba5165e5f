-- +goose Up

-- Messages whose offsets are committed, but that are not handled yet: their database is down, or only a later release knows them.
CREATE TABLE held_messages (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    consumer    text NOT NULL,
    topic       text NOT NULL,
    key         bytea,
    message     bytea,
    topic_id    text NOT NULL,
    partition   integer NOT NULL,
    position    bigint NOT NULL,
    sent_at     timestamptz NOT NULL,
    -- The id of what is incomplete meanwhile, or ''.
    about       text NOT NULL,
    reason      text NOT NULL,
    held_at     timestamptz NOT NULL DEFAULT now(),
    due_at      timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX held_messages_due ON held_messages (due_at, id);
CREATE INDEX held_messages_about ON held_messages (about);

-- Why a consumer or a relay keeps failing, as its worker last reported.
CREATE TABLE stalls (
    name    text PRIMARY KEY,
    cause   text NOT NULL,
    seen_at timestamptz NOT NULL
);

-- The state of a topic's log when it was last known to hold all that a database's outbox had sent.
CREATE TABLE log_checks (
    database text NOT NULL,
    topic    text NOT NULL,
    topic_id text NOT NULL,
    -- Each partition's leader epoch, and its end offset.
    epochs   bigint[] NOT NULL,
    ends     bigint[] NOT NULL,
    -- Every consumer has had the events that were written up to this time.
    through  timestamptz NOT NULL,
    -- Counts the losses that consumers have detected, and that have not been replayed yet.
    losses   integer NOT NULL DEFAULT 0,
    PRIMARY KEY (database, topic)
);
