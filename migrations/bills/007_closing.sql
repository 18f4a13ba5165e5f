-- +goose Up

-- import_id is the import that wrote the row as it is, or 0. A bill or a trade that an undo withdraws keeps its row, with the status WITHDRAWN.
ALTER TABLE bills ADD payout_id text COLLATE "C" NOT NULL DEFAULT '', ADD available_at timestamptz, ADD payment_id text NOT NULL DEFAULT '',
    ADD import_id bigint NOT NULL DEFAULT 0, ADD recorded_at timestamptz NOT NULL DEFAULT '1970-01-01Z';
ALTER TABLE trades ADD import_id bigint NOT NULL DEFAULT 0;

-- A bill that moves to another month's shard goes on counting its corrections from here.
ALTER TABLE trade_claims ADD corrections integer NOT NULL DEFAULT 0;

-- What a refund finds its payment by.
CREATE INDEX payments_by_order ON bills (merchant_id, order_id, trade_time) WHERE kind = 'PAYMENT' AND order_id <> '';
CREATE INDEX payments_by_payment_id ON bills (merchant_id, payment_id, trade_time) WHERE kind = 'PAYMENT' AND payment_id <> '';

-- The totals of succeeded bills, which each bill's own transaction adds to. The application defines the key.
CREATE TABLE rollups (
    shard        integer NOT NULL,
    merchant_id  bigint NOT NULL,
    trade_time   timestamptz NOT NULL,
    available_by timestamptz NOT NULL,
    changed_at   timestamptz NOT NULL,
    bills        bigint NOT NULL,
    provider     text COLLATE "C" NOT NULL,
    currency     text COLLATE "C" NOT NULL,
    kind         text COLLATE "C" NOT NULL,
    payout_id    text COLLATE "C" NOT NULL,
    gross        numeric NOT NULL,
    discount     numeric NOT NULL,
    fee          numeric NOT NULL,
    PRIMARY KEY (shard, merchant_id, trade_time, provider, currency, kind, payout_id, available_by)
) WITH (fillfactor = 80);
CREATE INDEX rollups_by_payout ON rollups (merchant_id, payout_id, trade_time) WHERE payout_id <> '';

-- Only the application knows a merchant's days, so `refract migrate` adds up the bills that are here already. No process starts while a row is left.
CREATE TABLE rollups_to_fill (migration text PRIMARY KEY);
INSERT INTO rollups_to_fill SELECT 'bills/007_closing.sql' WHERE EXISTS (SELECT FROM bills);

-- What a bill was before each change, and what an undo may fall back on.
CREATE TABLE bill_versions (
    shard       integer NOT NULL,
    merchant_id bigint NOT NULL,
    version     bigint NOT NULL,
    import_id   bigint NOT NULL,
    trade_time  timestamptz NOT NULL,
    kept_at     timestamptz NOT NULL DEFAULT now(),
    trade_id    text COLLATE "C" NOT NULL,
    content     jsonb NOT NULL,
    PRIMARY KEY (shard, merchant_id, trade_id, version, import_id)
);

-- The trades that imports have replaced. Only the latest of each source is kept.
CREATE TABLE replaced_trades (
    shard       integer NOT NULL,
    merchant_id bigint NOT NULL,
    import_id   bigint NOT NULL,
    kept_at     timestamptz NOT NULL DEFAULT now(),
    trade_id    text COLLATE "C" NOT NULL,
    content     jsonb NOT NULL,
    PRIMARY KEY (shard, merchant_id, trade_id, import_id)
);

-- Each import has coverage of its own, so that it can be taken back.
ALTER TABLE trade_coverage ADD import_id bigint NOT NULL DEFAULT 0,
    DROP CONSTRAINT trade_coverage_pkey, ADD PRIMARY KEY (shard, merchant_id, provider, kind, import_id);
ALTER TABLE known_providers ADD is_forgotten boolean NOT NULL DEFAULT false;

-- What is covered of a span. A row without a kind does not say which kinds it covered, so a provider's statement for the same time replaces it.
CREATE FUNCTION coverage_within(home integer, merchant bigint, span tstzrange) RETURNS TABLE (provider text, kind text, covered tstzmultirange)
LANGUAGE sql STABLE AS $$
    WITH joined AS (
        SELECT c.provider, c.kind, range_agg(c.covered) * multirange(span) AS covered FROM trade_coverage c
        WHERE c.shard = home AND c.merchant_id = merchant AND c.covered && span GROUP BY 1, 2
    )
    SELECT j.provider, j.kind, j.covered - CASE WHEN j.kind = '' THEN (
        SELECT coalesce(range_agg(other.covered), '{}') FROM joined other WHERE other.provider <> j.provider) ELSE '{}' END
    FROM joined j
$$;

-- How many arrivals the last full comparison had seen. A window can stay due for ever, while its endpoint refuses it.
ALTER TABLE reconciliations ADD compared_arrivals bigint NOT NULL DEFAULT -1;

-- The next check of its window gives a discrepancy its exact time and its provider.
ALTER TABLE discrepancies ADD trade_time timestamptz, ADD provider text NOT NULL DEFAULT '';
UPDATE discrepancies SET trade_time = starts_at;
ALTER TABLE discrepancies ALTER trade_time SET NOT NULL;
CREATE INDEX discrepancies_by_trade_time ON discrepancies (merchant_id, trade_time);
UPDATE reconciliations w SET due_at = now() WHERE due_at IS NULL AND EXISTS (
    SELECT FROM discrepancies d WHERE d.merchant_id = w.merchant_id AND d.starts_at = w.starts_at AND d.status <> 'CLEARED');

-- A move that is under way has logged rows without these columns.
UPDATE shard_changes SET content = CASE table_name
    WHEN 'discrepancies' THEN jsonb_build_object('trade_time', content -> 'starts_at', 'provider', '')
    ELSE '{"payout_id": "", "payment_id": "", "import_id": 0, "recorded_at": "1970-01-01Z", "corrections": 0, "is_forgotten": false, "compared_arrivals": -1}' END || content;

CREATE TRIGGER log_update AFTER UPDATE ON known_providers REFERENCING NEW TABLE AS written EXECUTE FUNCTION log_shard_changes();

-- +goose StatementBegin
DO $$
DECLARE
    name text;
    operation text;
BEGIN
    FOREACH name IN ARRAY ARRAY['rollups', 'bill_versions', 'replaced_trades'] LOOP
        FOREACH operation IN ARRAY ARRAY['insert', 'update'] LOOP
            EXECUTE format('CREATE TRIGGER log_%2$s AFTER %2$s ON %1$I REFERENCING NEW TABLE AS written EXECUTE FUNCTION log_shard_changes()', name, operation);
        END LOOP;
    END LOOP;
END $$;

-- These are planned as bills_by_key is. Locks are taken in the order of the keys, as writers take them.
CREATE FUNCTION locked_bills(shards integer[], merchants bigint[], trade_ids text[]) RETURNS SETOF bills LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT found.* FROM unnest(shards, merchants, trade_ids) wanted (shard, merchant_id, trade_id), LATERAL (
        SELECT * FROM bills t WHERE t.shard = wanted.shard AND t.merchant_id = wanted.merchant_id AND t.trade_id = ANY (ARRAY[wanted.trade_id]) ORDER BY t.trade_id FOR UPDATE
    ) found;
END $$;

CREATE FUNCTION versions_by_key(shards integer[], merchants bigint[], trade_ids text[]) RETURNS SETOF bill_versions LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT found.* FROM by_merchant(shards, merchants, trade_ids) wanted, LATERAL (
        SELECT * FROM bill_versions t WHERE t.shard = wanted.shard AND t.merchant_id = wanted.merchant_id AND t.trade_id = ANY (wanted.ids) ORDER BY t.trade_id OFFSET 0
    ) found;
END $$;

CREATE FUNCTION replaced_trades_by_key(shards integer[], merchants bigint[], trade_ids text[]) RETURNS SETOF replaced_trades LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT found.* FROM by_merchant(shards, merchants, trade_ids) wanted, LATERAL (
        SELECT * FROM replaced_trades t WHERE t.shard = wanted.shard AND t.merchant_id = wanted.merchant_id AND t.trade_id = ANY (wanted.ids) ORDER BY t.trade_id OFFSET 0
    ) found;
END $$;
-- +goose StatementEnd
