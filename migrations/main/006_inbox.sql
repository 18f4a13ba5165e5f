-- +goose Up

CREATE TYPE notification_kind AS ENUM (
    'LIKE', 'REPLY', 'REPOST', 'QUOTE', 'MENTION', 'FOLLOW', 'FOLLOW_REQUEST', 'FOLLOW_ACCEPTED', 'JOIN_REQUEST', 'JOIN_ACCEPTED',
    'BILL_DISCREPANCY'
);
CREATE TYPE inbox_change_kind AS ENUM ('UPSERTED', 'READ', 'REMOVED', 'SYNC');

-- Whoever changes an inbox locks this row first. The revision counts the changes.
CREATE TABLE inboxes (
    user_id  bigint PRIMARY KEY REFERENCES users,
    revision bigint NOT NULL DEFAULT 0,
    unread   integer NOT NULL DEFAULT 0 CHECK (unread >= 0)
) WITH (fillfactor = 70);

-- A row holds the revision that last changed it, and stays when it is removed,
-- so that a projection can ask for everything after a revision.
CREATE TABLE notifications (
    id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    recipient_id     bigint NOT NULL REFERENCES users,
    kind             notification_kind NOT NULL,
    target_id        bigint NOT NULL,
    revision         bigint NOT NULL,
    -- The revision at which its latest actor arrived.
    arrived_revision bigint NOT NULL,
    occurred_at      timestamptz NOT NULL,
    actor_count      integer NOT NULL DEFAULT 0,
    latest_actor_ids bigint[] NOT NULL DEFAULT '{}',
    is_read          boolean NOT NULL DEFAULT false,
    removed_at       timestamptz
);
CREATE INDEX notifications_by_revision ON notifications (recipient_id, revision);
CREATE INDEX notifications_by_time ON notifications (recipient_id, occurred_at, id) WHERE removed_at IS NULL;
CREATE INDEX notifications_unread ON notifications (recipient_id, kind, target_id) WHERE NOT is_read AND removed_at IS NULL;

-- The key is why one cause notifies once, however often it is toggled or replayed.
-- The actor is 0 when the system is the sender.
-- The occasion tells apart causes that may recur, such as two requests to follow.
-- A cause without a notification was withdrawn by a block or a mute, or its post was out of
-- the recipient's sight at hidden_at_version, and is then judged again only after an edit.
CREATE TABLE notification_causes (
    recipient_id      bigint NOT NULL,
    actor_id          bigint NOT NULL,
    kind              notification_kind NOT NULL,
    target_id         bigint NOT NULL,
    occasion          bigint NOT NULL,
    occurred_at       timestamptz NOT NULL,
    hidden_at_version bigint,
    notification_id   bigint REFERENCES notifications,
    PRIMARY KEY (recipient_id, actor_id, kind, target_id, occasion)
);
CREATE INDEX notification_causes_by_notification ON notification_causes (notification_id, occurred_at DESC, actor_id DESC);
CREATE INDEX notification_causes_by_actor ON notification_causes (actor_id);

-- One row for each revision: what subscriptions read.
CREATE TABLE inbox_changes (
    user_id          bigint NOT NULL,
    revision         bigint NOT NULL,
    kind             inbox_change_kind NOT NULL,
    notification_ids bigint[] NOT NULL,
    unread           integer NOT NULL,
    created_at       timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, revision)
);
CREATE INDEX inbox_changes_by_age ON inbox_changes (created_at);
