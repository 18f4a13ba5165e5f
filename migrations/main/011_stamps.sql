-- +goose Up

-- After a restore, a version number can be reused for other content.
-- The stamp is a new random number for each version, so a copy of a row is current only if both match.
ALTER TABLE posts ADD stamp bigint NOT NULL DEFAULT 0;
ALTER TABLE posts ALTER stamp SET DEFAULT random_id();
ALTER TABLE users ADD stamp bigint NOT NULL DEFAULT 0;
ALTER TABLE users ALTER stamp SET DEFAULT random_id();

-- +goose StatementBegin
CREATE FUNCTION draw_stamp() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.stamp := random_id();
    RETURN NEW;
END $$;
-- +goose StatementEnd

CREATE TRIGGER draw_stamp BEFORE UPDATE OF version ON posts FOR EACH ROW EXECUTE FUNCTION draw_stamp();
CREATE TRIGGER draw_stamp BEFORE UPDATE OF version ON users FOR EACH ROW EXECUTE FUNCTION draw_stamp();
