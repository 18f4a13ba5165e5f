-- +goose Up

-- A change that readers already saw through inbox_of, so subscribers need not be told.
ALTER TYPE inbox_change_kind ADD VALUE 'SILENT';

-- After a restore, a revision number can be reused.
-- Each change has a random stamp and names the one before it, so a delta cursor works only on the history that it came from.
ALTER TABLE inboxes ADD stamp bigint NOT NULL DEFAULT 0;
ALTER TABLE inbox_changes ADD stamp bigint NOT NULL DEFAULT 0, ADD previous_stamp bigint NOT NULL DEFAULT 0;

-- The revision of the inbox at which the cause arrived.
ALTER TABLE notification_causes ADD revision bigint NOT NULL DEFAULT 0;
CREATE INDEX notification_causes_attached ON notification_causes (actor_id, recipient_id, notification_id) WHERE notification_id IS NOT NULL;

DROP INDEX notifications_unread;
CREATE INDEX notifications_unread ON notifications (recipient_id, arrived_revision, id) WHERE NOT is_read AND removed_at IS NULL;
CREATE INDEX notifications_unread_by_target ON notifications (target_id, kind, recipient_id) WHERE NOT is_read AND removed_at IS NULL;

CREATE FUNCTION is_about_a_post(kind notification_kind) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN kind IN ('LIKE', 'REPLY', 'REPOST', 'QUOTE', 'MENTION');

-- +goose StatementBegin
-- The occasion of a cause that still holds, or null. A kind that it does not name is an error.
-- The conditions are in the select list so that, as in the gate, the planner must use the primary keys.
CREATE FUNCTION cause_occasion(of_kind notification_kind, recipient bigint, actor bigint, target bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    CASE of_kind
    WHEN 'REPLY', 'QUOTE' THEN RETURN 0;
    WHEN 'LIKE' THEN RETURN (SELECT 0 FROM likes WHERE user_id = actor AND post_id = target);
    WHEN 'REPOST' THEN RETURN (SELECT 0 FROM reposts WHERE user_id = actor AND post_id = target AND ended_at IS NULL);
    WHEN 'MENTION' THEN RETURN (SELECT CASE WHEN status = 'PUBLISHED' AND mentions @> jsonb_build_array(jsonb_build_object('userId', recipient)) THEN 0 END
        FROM posts WHERE id = target);
    WHEN 'FOLLOW' THEN RETURN (SELECT CASE WHEN accepted_at <= created_at THEN 0 END FROM follows WHERE follower_id = actor AND followee_id = recipient);
    WHEN 'FOLLOW_REQUEST' THEN RETURN (SELECT CASE WHEN accepted_at IS NULL THEN id END FROM follows WHERE follower_id = actor AND followee_id = recipient);
    WHEN 'FOLLOW_ACCEPTED' THEN RETURN (SELECT CASE WHEN accepted_at > created_at THEN id END FROM follows WHERE follower_id = recipient AND followee_id = actor);
    WHEN 'JOIN_REQUEST' THEN RETURN (SELECT CASE WHEN asking.joined_at IS NULL AND asked.role IN ('OWNER', 'MODERATOR') THEN asking.id END
        FROM community_members asking, community_members asked
        WHERE (asking.user_id, asking.community_id, asked.user_id, asked.community_id) = (actor, target, recipient, target));
    WHEN 'JOIN_ACCEPTED' THEN RETURN (SELECT CASE WHEN admitted_by = actor THEN id END FROM community_members WHERE user_id = recipient AND community_id = target);
    -- A window's id is its merchant's, and then 24 bits.
    WHEN 'BILL_DISCREPANCY' THEN RETURN (SELECT 0 FROM merchant_members WHERE merchant_id = target >> 24 AND user_id = recipient);
    END CASE;
END $$;

-- Of a person's notifications, those whose every cause is gone or dealt with. They count as read, and a worker marks them so.
CREATE FUNCTION lapsed_notifications(recipient bigint, ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF cardinality(ids) = 0 THEN RETURN ids; END IF;
    RETURN ARRAY(
        WITH asked AS MATERIALIZED (SELECT id, kind, target_id FROM notifications WHERE id = ANY (ids))
        SELECT n.id FROM asked n
        WHERE is_about_a_post(n.kind) AND n.target_id <> ALL (ARRAY(
                SELECT g.id FROM gate_posts(recipient, ARRAY(SELECT target_id FROM asked WHERE is_about_a_post(kind))) g
                WHERE g.status = 'PUBLISHED' AND g.may_take_part))
            OR NOT EXISTS (
                SELECT FROM notification_causes c
                WHERE c.notification_id = n.id AND c.occasion = cause_occasion(c.kind, recipient, c.actor_id, c.target_id)
                    AND (c.actor_id = 0 OR (SELECT status FROM users WHERE id = c.actor_id) = 'ACTIVE')
                OFFSET 0));
END $$;

-- What had arrived by this revision has been marked read, though a worker has yet to reach all of it.
CREATE FUNCTION read_through(recipient bigint) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT coalesce(max(revision), -1) FROM sweeps WHERE subject_id = recipient AND scope = 'READ'
$$;

-- A person's notifications as they will be once the sweeps of a block, a mute or "mark all read" are done. Plain SQL, so that it is inlined.
CREATE FUNCTION inbox_of(recipient bigint) RETURNS SETOF notifications LANGUAGE sql STABLE AS $$
    SELECT n.id, n.recipient_id, n.kind, n.target_id, n.revision, n.arrived_revision, n.occurred_at,
        n.actor_count - cardinality(withdrawn.ids),
        ARRAY(SELECT actor FROM unnest(n.latest_actor_ids) actor WHERE actor <> ALL (withdrawn.ids)),
        n.is_read OR n.arrived_revision <= (SELECT read_through(recipient)), n.removed_at
    FROM notifications n, LATERAL (
        SELECT ARRAY(
            SELECT DISTINCT w.actor_id FROM sweeps w
            WHERE w.subject_id = recipient AND w.scope = 'WITHDRAWAL' AND EXISTS (
                SELECT FROM notification_causes c
                WHERE (c.actor_id, c.recipient_id, c.notification_id) = (w.actor_id, recipient, n.id) AND c.revision <= w.revision OFFSET 0)
        ) AS ids OFFSET 0
    ) withdrawn
    WHERE n.recipient_id = recipient AND n.removed_at IS NULL AND n.actor_count > cardinality(withdrawn.ids)
        -- The same for a notification of one actor, without a look-up, since a page may have to pass over very many.
        AND (n.actor_count = 1 AND n.arrived_revision <= ((
            SELECT jsonb_object_agg(actor_id, revision ORDER BY revision) FROM sweeps WHERE subject_id = recipient AND scope = 'WITHDRAWAL'
        ) -> n.latest_actor_ids[1]::text)::bigint) IS NOT TRUE
$$;
-- +goose StatementEnd

-- Finds the notifications that lapsed before this migration.
INSERT INTO sweeps (target, scope, subject_id) SELECT 'INBOXES', 'RECIPIENT', user_id FROM inboxes WHERE unread > 0;
