-- +goose Up

-- A deleted community is closed too. Unlike one that was only abandoned, it hides its posts.
ALTER TABLE communities ADD is_deleted boolean NOT NULL DEFAULT false, ADD is_taken_down boolean NOT NULL DEFAULT false;

CALL log_facts('communities', $$
    ('COMMUNITY', r.id, 0, (r.is_private, r.audience_revision, r.is_deleted OR r.is_taken_down)::text),
    ('COMMUNITY_TIMELINE', r.id, 0, CASE WHEN r.is_deleted OR r.is_taken_down THEN 'gone' END)
$$);

CREATE OR REPLACE TRIGGER sweep_audience BEFORE UPDATE OF is_private, is_deleted, is_taken_down ON communities FOR EACH ROW
WHEN ((OLD.is_private, OLD.is_deleted, OLD.is_taken_down) <> (NEW.is_private, NEW.is_deleted, NEW.is_taken_down)) EXECUTE FUNCTION sweep_audience('COMMUNITY');

-- Each new invitation has a new id.
CREATE TABLE community_invitations (
    id           bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    community_id bigint NOT NULL REFERENCES communities,
    user_id      bigint NOT NULL REFERENCES users,
    invited_by   bigint NOT NULL REFERENCES users,
    created_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (user_id, community_id)
);
CREATE INDEX community_invitations_by_time ON community_invitations (community_id, created_at, user_id);

-- The follows that a block ended. They tell what each side could see before it, and so may still report.
ALTER TABLE blocks ADD blocker_followed boolean NOT NULL DEFAULT false, ADD blocked_followed boolean NOT NULL DEFAULT false;

-- Here and below, a subject is an id of the API, and 0 stands for no person or no community.
CREATE TABLE moderation_actions (
    id            bigint PRIMARY KEY DEFAULT random_id(),
    kind          text NOT NULL,
    subject       text NOT NULL,
    -- Whom it is against.
    user_id       bigint NOT NULL,
    community_id  bigint NOT NULL,
    authority     text NOT NULL,
    moderator_id  bigint NOT NULL DEFAULT 0,
    -- The token's subject, for an admin without a profile.
    admin_subject text,
    reason        text,
    ends_at       timestamptz,
    -- Whom it is against gets neither a notification nor the reason.
    is_quiet      boolean NOT NULL DEFAULT false,
    occurred_at   timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX moderation_actions_by_time ON moderation_actions (occurred_at, id);
CREATE INDEX moderation_actions_by_community ON moderation_actions (community_id, occurred_at, id);
CREATE INDEX moderation_actions_by_user ON moderation_actions (user_id, occurred_at, id);
CREATE INDEX moderation_actions_by_moderator ON moderation_actions (moderator_id);

-- The actions that are in force.
CREATE TABLE sanctions (
    action_id    bigint NOT NULL UNIQUE REFERENCES moderation_actions,
    kind         text NOT NULL,
    subject      text NOT NULL,
    user_id      bigint NOT NULL,
    community_id bigint NOT NULL,
    ends_at      timestamptz,
    occurred_at  timestamptz NOT NULL,
    PRIMARY KEY (subject, kind, community_id)
);
CREATE INDEX sanctions_by_user ON sanctions (user_id, kind, community_id);
CREATE INDEX sanctions_by_time ON sanctions (kind, occurred_at, action_id);
CREATE INDEX sanctions_by_community ON sanctions (community_id, kind, occurred_at, action_id);
CREATE INDEX sanctions_by_end ON sanctions (ends_at) WHERE ends_at IS NOT NULL;

CALL log_facts('sanctions', $$ ('MEMBERSHIP', r.user_id, r.community_id, CASE WHEN r.kind = 'BAN' THEN 'is banned' END) $$);

-- The bans of deleted accounts, by a digest of the token's subject. They pass to its next profile.
CREATE TABLE kept_bans (
    digest       bytea NOT NULL,
    community_id bigint NOT NULL,
    authority    text NOT NULL,
    ends_at      timestamptz,
    PRIMARY KEY (digest, community_id)
);

-- What was taken down or suspended before there was a log.
INSERT INTO moderation_actions (kind, subject, user_id, community_id, authority)
SELECT 'TAKE_DOWN', 'post_' || id, author_id, coalesce(community_id, 0), taken_down_by FROM posts WHERE taken_down_by <> '' AND status <> 'ERASED'
UNION ALL SELECT 'SUSPEND', 'user_' || id, id, 0, 'ADMIN' FROM users WHERE status = 'SUSPENDED' OR id IN (SELECT user_id FROM suspended_subjects);
INSERT INTO sanctions SELECT id, kind, subject, user_id, community_id, ends_at, occurred_at FROM moderation_actions;

-- One item of the queue. An appeal's subject is an action.
CREATE TABLE reports (
    id           bigint PRIMARY KEY DEFAULT random_id(),
    subject      text NOT NULL,
    -- Whose text the evidence is. They never see the item in a queue.
    accused_id   bigint NOT NULL,
    -- Whose moderators see it, besides admins.
    community_id bigint NOT NULL,
    is_open      boolean NOT NULL DEFAULT true,
    outcome      text,
    opened_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
    resolved_at  timestamptz
);
CREATE UNIQUE INDEX reports_open ON reports (subject) WHERE is_open;
CREATE INDEX reports_by_subject ON reports (subject);
CREATE INDEX reports_by_time ON reports (is_open, opened_at, id);
CREATE INDEX reports_by_community ON reports (community_id, is_open, opened_at, id);
CREATE INDEX reports_by_accused ON reports (accused_id);

-- One person's report of one version. The reporter is 0 for a screened term, and below 0 once their account is erased.
CREATE TABLE report_filings (
    report_id   bigint NOT NULL REFERENCES reports,
    reporter_id bigint NOT NULL,
    version     bigint NOT NULL,
    reason      text NOT NULL,
    comment     text,
    evidence    text,
    filed_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (report_id, reporter_id, version)
);
CREATE INDEX report_filings_by_time ON report_filings (report_id, filed_at);
CREATE INDEX report_filings_by_reporter ON report_filings (reporter_id);
CREATE INDEX report_filings_with_text ON report_filings (filed_at) WHERE comment IS NOT NULL OR evidence IS NOT NULL;

CREATE TABLE screened_terms (
    folded text PRIMARY KEY,
    phrase text NOT NULL,
    action text NOT NULL CHECK (action IN ('REFUSE', 'REVIEW'))
);

-- One row, whose stamp changes with the terms. Servers keep them in memory under it.
CREATE TABLE screening (stamp bigint NOT NULL);
CREATE UNIQUE INDEX screening_one_row ON screening ((true));
INSERT INTO screening VALUES (random_id());

ALTER TYPE notification_kind ADD VALUE 'COMMUNITY_INVITATION';
ALTER TYPE notification_kind ADD VALUE 'MODERATION';
ALTER TYPE notification_kind ADD VALUE 'REPORT_RESOLVED';

-- +goose StatementBegin
CREATE FUNCTION restamp_screening() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE screening SET stamp = random_id();
    RETURN NULL;
END $$;

-- The one change that the log takes is the removal of a reason, with the account that it is about.
CREATE FUNCTION keep_the_log() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        IF NEW.reason IS NULL AND to_jsonb(NEW) - 'reason' = to_jsonb(OLD) - 'reason' AND (SELECT status FROM users WHERE id = OLD.user_id) = 'DELETED' THEN
            RETURN NEW;
        END IF;
    END IF;
    RAISE 'the moderation log cannot be edited';
END $$;

CREATE OR REPLACE FUNCTION cause_occasion(of_kind notification_kind, recipient bigint, actor bigint, target bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF of_kind IN ('JOIN_REQUEST', 'JOIN_ACCEPTED', 'COMMUNITY_INVITATION') THEN
        IF (SELECT is_closed OR is_taken_down FROM communities WHERE id = target) THEN
            RETURN NULL;
        END IF;
    END IF;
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
    WHEN 'COMMUNITY_INVITATION' THEN RETURN (SELECT CASE WHEN invited_by = actor THEN id END FROM community_invitations WHERE user_id = recipient AND community_id = target);
    WHEN 'MODERATION' THEN RETURN (SELECT CASE WHEN user_id = recipient THEN 0 END FROM moderation_actions WHERE id = target);
    WHEN 'REPORT_RESOLVED' THEN RETURN (SELECT CASE WHEN NOT is_open THEN 0 END FROM reports WHERE id = target);
    END CASE;
END $$;
-- +goose StatementEnd

CREATE TRIGGER restamp AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON screened_terms EXECUTE FUNCTION restamp_screening();
CREATE TRIGGER keep_rows BEFORE UPDATE OR DELETE ON moderation_actions FOR EACH ROW EXECUTE FUNCTION keep_the_log();
CREATE TRIGGER keep_table BEFORE TRUNCATE ON moderation_actions EXECUTE FUNCTION keep_the_log();
