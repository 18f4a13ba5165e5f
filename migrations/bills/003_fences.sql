-- +goose Up

-- A move raises the epoch of the shard that it leaves, which turns away everyone with the old route.
CREATE TABLE shard_fences (
    shard   integer PRIMARY KEY,
    epoch   integer NOT NULL,
    -- During a move, whose changes are logged: a merchant's, or with 0 everyone's.
    watched bigint,
    -- The latest run of a move to have touched the shard. No earlier one may.
    mover   bigint NOT NULL DEFAULT 0
);

-- Rows as they were written during a move. No row of a shard is ever deleted, so that is all that can change.
CREATE TABLE shard_changes (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    shard      integer NOT NULL,
    table_name text NOT NULL,
    content    jsonb NOT NULL
);

-- +goose StatementBegin
CREATE FUNCTION log_shard_changes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM shard_fences WHERE watched IS NOT NULL) THEN
        INSERT INTO shard_changes (shard, table_name, content)
        SELECT written.shard, TG_TABLE_NAME, to_jsonb(written)
        FROM written JOIN shard_fences fence ON fence.shard = written.shard AND fence.watched IN (0, written.merchant_id);
    END IF;
    RETURN NULL;
END $$;

-- The triggers are always there, since adding one would have to stop every writer.
DO $$
DECLARE
    name text;
    operation text;
BEGIN
    FOREACH name IN ARRAY ARRAY['bills', 'trade_claims', 'trades', 'trade_coverage', 'reconciliations', 'discrepancies'] LOOP
        FOREACH operation IN ARRAY ARRAY['insert', 'update'] LOOP
            EXECUTE format('CREATE TRIGGER log_%2$s AFTER %2$s ON %1$I REFERENCING NEW TABLE AS written EXECUTE FUNCTION log_shard_changes()', name, operation);
        END LOOP;
    END LOOP;
END $$;

CREATE FUNCTION admit_mover(shards integer[], run bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF (SELECT max(mover) FROM (SELECT mover FROM shard_fences WHERE shard = ANY (shards) FOR SHARE) fences) > run THEN
        RAISE 'another process has taken over this move';
    END IF;
    RETURN true;
END $$;

-- Attaching a table, unlike creating a partition, stops no reader or writer of the other shards.
CREATE FUNCTION open_shards(shards integer[], at_epoch integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    number integer;
BEGIN
    FOREACH number IN ARRAY shards LOOP
        IF to_regclass('bills_' || number) IS NULL THEN
            EXECUTE format('CREATE TABLE bills_%1$s (LIKE bills); ALTER TABLE bills ATTACH PARTITION bills_%1$s FOR VALUES IN (%1$s)', number);
        END IF;
        INSERT INTO shard_fences (shard, epoch) VALUES (number, at_epoch) ON CONFLICT (shard) DO UPDATE SET epoch = greatest(shard_fences.epoch, at_epoch);
    END LOOP;
END $$;
-- +goose StatementEnd
