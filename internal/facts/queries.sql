-- name: AdvanceHorizon :exec
-- A snapshot from another era says nothing about this one's transactions.
INSERT INTO fact_horizon AS h (era, saved, saved_at) VALUES (current_era(), pg_current_snapshot(), now())
ON CONFLICT ((true)) DO UPDATE
SET pruned = CASE WHEN h.era = excluded.era THEN h.saved END, era = excluded.era, saved = excluded.saved, saved_at = excluded.saved_at
WHERE h.era <> excluded.era OR h.saved_at < now() - interval '5 minutes';

-- name: PruneChanges :execrows
-- A row that can be seen although its transaction has not ended came with a dump from another cluster.
DELETE FROM fact_changes WHERE ctid = ANY (ARRAY(
    SELECT c.ctid FROM fact_horizon h JOIN fact_changes c ON c.xid < pg_snapshot_xmax(h.pruned) AND pg_visible_in_snapshot(c.xid, h.pruned)
    WHERE h.era = current_era()
    UNION ALL
    SELECT c.ctid FROM fact_changes c WHERE c.xid >= pg_snapshot_xmax(pg_current_snapshot())
    LIMIT 10000
));
