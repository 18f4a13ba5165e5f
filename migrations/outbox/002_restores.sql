-- +goose Up

-- One row for each index, collection or consumer that is derived from this database.
-- A restore rolls the row back too, so it shows from when that derived data is in doubt.
CREATE TABLE restore_checks (
    name     text PRIMARY KEY,
    -- The derived data held nothing that the database lacked, in this era and up to this time.
    era      text NOT NULL,
    through  timestamptz NOT NULL,
    -- When its latest check began.
    began_at timestamptz NOT NULL
);

-- It constrains nothing. A dump makes foreign keys after all rows, indexes and triggers, so this shows that those are in.
ALTER TABLE restore_checks ADD CONSTRAINT dump_is_loaded FOREIGN KEY (name) REFERENCES restore_checks;

-- An era is a period in which the database cannot have lost a commit. The system id and the timeline cannot identify one, since a copy keeps
-- them. These values can: a copy or a standby has another start time, a loaded dump has other files, and crash recovery resets the statistics.
CREATE FUNCTION current_era() RETURNS text LANGUAGE sql STABLE
RETURN concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time()),
    pg_relation_filepath('restore_checks'));

-- +goose StatementBegin
CREATE FUNCTION is_checked(thing text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM restore_checks WHERE name = thing AND era = current_era());
END $$;
-- +goose StatementEnd
