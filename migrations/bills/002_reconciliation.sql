-- +goose Up

-- What the upstream system says of each trade. The fee is null where it states none.
CREATE TABLE trades (
    shard       integer NOT NULL,
    duplicate   boolean NOT NULL,
    merchant_id bigint NOT NULL,
    gross       bigint NOT NULL,
    fee         bigint,
    trade_time  timestamptz NOT NULL,
    trade_id    text COLLATE "C" NOT NULL,
    status      text NOT NULL,
    currency    text NOT NULL,
    PRIMARY KEY (shard, merchant_id, trade_id)
);
CREATE INDEX trades_by_time ON trades (merchant_id, trade_time, trade_id);

-- The rest stays in the merchant's general shard, also when it is promoted.

-- The times for which a marker or an import has said that every trade is in.
CREATE TABLE trade_coverage (
    shard       integer NOT NULL,
    merchant_id bigint NOT NULL,
    covered     tstzmultirange NOT NULL,
    PRIMARY KEY (shard, merchant_id)
);

-- A window is stored when its first bill or trade arrives, and shown once it has been checked.
CREATE TABLE reconciliations (
    shard            integer NOT NULL,
    merchant_id      bigint NOT NULL,
    starts_at        timestamptz NOT NULL,
    -- Null while the last check stands.
    due_at           timestamptz,
    -- Counts arrivals, so that a check can tell whether one overtook it.
    arrivals         bigint NOT NULL DEFAULT 0,
    bills_changed_at timestamptz NOT NULL DEFAULT 'epoch',
    -- When the latest whole read of the upstream endpoint began.
    fetched_at       timestamptz NOT NULL DEFAULT 'epoch',
    checked_at       timestamptz,
    status           text NOT NULL DEFAULT 'INCOMPLETE',
    bill_count       integer NOT NULL DEFAULT 0,
    trade_count      integer NOT NULL DEFAULT 0,
    totals           jsonb NOT NULL DEFAULT '[]',
    PRIMARY KEY (shard, merchant_id, starts_at)
);
CREATE INDEX reconciliations_due ON reconciliations (due_at) WHERE due_at IS NOT NULL;

-- A large window rests between checks, for several times as long as one takes.
CREATE FUNCTION rest_after_check(pairs integer) RETURNS interval LANGUAGE sql IMMUTABLE RETURN pairs * interval '200 microseconds';

CREATE TABLE discrepancies (
    shard       integer NOT NULL,
    merchant_id bigint NOT NULL,
    trade_id    text COLLATE "C" NOT NULL,
    kind        text COLLATE "C" NOT NULL,
    status      text NOT NULL,
    starts_at   timestamptz NOT NULL,
    -- The figures of both sides. What a member has resolved opens again only if they change.
    figures     text NOT NULL,
    detected_at timestamptz NOT NULL DEFAULT now(),
    resolved_at timestamptz,
    resolved_by bigint,
    note        text,
    PRIMARY KEY (shard, merchant_id, trade_id, kind)
);
CREATE INDEX discrepancies_by_time ON discrepancies (merchant_id, detected_at, trade_id, kind);
CREATE INDEX discrepancies_open ON discrepancies (merchant_id, detected_at, trade_id, kind) WHERE status = 'OPEN';
CREATE INDEX discrepancies_by_window ON discrepancies (merchant_id, starts_at, detected_at, trade_id, kind);
