-- +goose Up

CREATE FUNCTION by_merchant(shards integer[], merchants bigint[], trade_ids text[]) RETURNS TABLE (shard integer, merchant_id bigint, ids text[])
LANGUAGE sql IMMUTABLE AS $$
    SELECT k.shard, k.merchant_id, array_agg(k.trade_id) FROM (SELECT unnest(shards) AS shard, unnest(merchants) AS merchant_id, unnest(trade_ids) AS trade_id) k GROUP BY 1, 2
$$;

-- These read by primary key, whatever the statistics say. A shard that was last analyzed while empty, as a new month's is, would otherwise
-- be scanned once for each key. Only the primary key gives the order without a sort.
-- +goose StatementBegin
CREATE FUNCTION bills_by_key(shards integer[], merchants bigint[], trade_ids text[]) RETURNS SETOF bills LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT found.* FROM by_merchant(shards, merchants, trade_ids) wanted, LATERAL (
        SELECT * FROM bills t WHERE t.shard = wanted.shard AND t.merchant_id = wanted.merchant_id AND t.trade_id = ANY (wanted.ids) ORDER BY t.trade_id OFFSET 0
    ) found;
END $$;

CREATE FUNCTION claims_by_key(shards integer[], merchants bigint[], trade_ids text[]) RETURNS SETOF trade_claims LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT found.* FROM by_merchant(shards, merchants, trade_ids) wanted, LATERAL (
        SELECT * FROM trade_claims t WHERE t.shard = wanted.shard AND t.merchant_id = wanted.merchant_id AND t.trade_id = ANY (wanted.ids) ORDER BY t.trade_id OFFSET 0
    ) found;
END $$;

CREATE FUNCTION trades_by_key(shards integer[], merchants bigint[], trade_ids text[]) RETURNS SETOF trades LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT found.* FROM by_merchant(shards, merchants, trade_ids) wanted, LATERAL (
        SELECT * FROM trades t WHERE t.shard = wanted.shard AND t.merchant_id = wanted.merchant_id AND t.trade_id = ANY (wanted.ids) ORDER BY t.trade_id OFFSET 0
    ) found;
END $$;

CREATE FUNCTION discrepancies_by_key(shards integer[], merchants bigint[], trade_ids text[]) RETURNS SETOF discrepancies LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT found.* FROM by_merchant(shards, merchants, trade_ids) wanted, LATERAL (
        SELECT * FROM discrepancies t WHERE t.shard = wanted.shard AND t.merchant_id = wanted.merchant_id AND t.trade_id = ANY (wanted.ids) ORDER BY t.trade_id OFFSET 0
    ) found;
END $$;

-- These read in the order of time, from a position. With outdated statistics the planner would sort all of a merchant's rows instead.
CREATE FUNCTION bills_after(shards integer[], merchant bigint, after_time timestamptz, after_id text, finish timestamptz, most integer)
RETURNS SETOF bills LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT * FROM bills WHERE shard = ANY (shards) AND merchant_id = merchant AND (trade_time, trade_id) > (after_time, after_id) AND trade_time < finish
    ORDER BY trade_time, trade_id LIMIT most;
END $$;

CREATE FUNCTION trades_after(shards integer[], merchant bigint, after_time timestamptz, after_id text, finish timestamptz, most integer)
RETURNS SETOF trades LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT * FROM trades WHERE shard = ANY (shards) AND merchant_id = merchant AND (trade_time, trade_id) > (after_time, after_id) AND trade_time < finish
    ORDER BY trade_time, trade_id LIMIT most;
END $$;
-- +goose StatementEnd
