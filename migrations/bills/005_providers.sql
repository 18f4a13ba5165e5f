-- +goose Up

-- The provider is empty where it is not known. Corrections counts the changes that kept the revision.
ALTER TABLE bills ADD provider text NOT NULL DEFAULT '', ADD discount bigint NOT NULL DEFAULT 0, ADD corrections integer NOT NULL DEFAULT 0;

-- Kind and discount are null where the source states none.
ALTER TABLE trades ADD provider text NOT NULL DEFAULT '', ADD kind text, ADD discount bigint,
    -- When it was stored from the topic, or when the read of its file or endpoint began.
    ADD known_at timestamptz NOT NULL DEFAULT '1970-01-01Z',
    -- The position of its latest message on the topic, if any. sent_log is the topic's id and the partition.
    ADD sent_log text, ADD sent_offset bigint, ADD sent_at timestamptz;

-- A row is for one kind and one provider. The provider is 'ALL' for all, or '' for a file that names none.
-- Existing rows get the kind '', which covers every kind until a statement for the same days replaces them.
ALTER TABLE trade_coverage ADD provider text COLLATE "C" NOT NULL DEFAULT 'ALL', ADD kind text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT trade_coverage_pkey, ADD PRIMARY KEY (shard, merchant_id, provider, kind);

-- The providers that a bill without a provider may belong to. The currency '' means any.
CREATE TABLE known_providers (
    shard       integer NOT NULL,
    merchant_id bigint NOT NULL,
    provider    text COLLATE "C" NOT NULL,
    currency    text COLLATE "C" NOT NULL,
    PRIMARY KEY (shard, merchant_id, provider, currency)
);
CREATE TRIGGER log_insert AFTER INSERT ON known_providers REFERENCING NEW TABLE AS written EXECUTE FUNCTION log_shard_changes();

-- A bill or a trade that moved no money no longer counts as missing.
UPDATE reconciliations w SET due_at = now() WHERE due_at IS NULL AND EXISTS (
    SELECT FROM discrepancies d WHERE d.merchant_id = w.merchant_id AND d.starts_at = w.starts_at
        AND d.status = 'OPEN' AND d.kind LIKE 'MISSING%' AND d.figures ~ 'FAILED|CANCELED');

-- A move that is under way has logged rows without these columns.
UPDATE shard_changes SET content = content || CASE table_name
    WHEN 'bills' THEN '{"provider": "", "discount": 0, "corrections": 0}'::jsonb
    WHEN 'trades' THEN '{"provider": "", "known_at": "1970-01-01Z"}'
    ELSE '{"provider": "ALL", "kind": ""}' END
WHERE table_name IN ('bills', 'trades', 'trade_coverage');
