-- +goose Up

-- Each logical shard is one partition, made when the shard is placed on this database.
-- Amounts are signed minor units. Trade ids sort bytewise, as the search index sorts them.
CREATE TABLE bills (
    shard               integer NOT NULL,
    revision            integer NOT NULL,
    merchant_id         bigint NOT NULL,
    gross               bigint NOT NULL,
    fee                 bigint NOT NULL,
    trade_time          timestamptz NOT NULL,
    trade_id            text COLLATE "C" NOT NULL,
    order_id            text NOT NULL,
    kind                text NOT NULL,
    status              text NOT NULL,
    currency            text NOT NULL,
    counterparty        text NOT NULL,
    description         text NOT NULL,
    -- Folded by the application, so that the shards and the index agree on what matches.
    counterparty_folded text NOT NULL,
    description_folded  text NOT NULL,
    PRIMARY KEY (merchant_id, trade_id, shard)
) PARTITION BY LIST (shard);
CREATE INDEX bills_by_time ON bills (merchant_id, trade_time, trade_id);

-- A big merchant's month shards cannot see each other, so each trade id is first tied to its time here.
CREATE TABLE trade_claims (
    shard       integer NOT NULL,
    merchant_id bigint NOT NULL,
    trade_time  timestamptz NOT NULL,
    trade_id    text COLLATE "C" NOT NULL,
    PRIMARY KEY (shard, merchant_id, trade_id)
);
