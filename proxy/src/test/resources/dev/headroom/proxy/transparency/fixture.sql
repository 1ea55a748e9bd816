CREATE TABLE item (id int PRIMARY KEY, label text);
CREATE TABLE ticket (id serial, note text);
CREATE SEQUENCE counter;

CREATE SCHEMA north;
CREATE TABLE north.place AS SELECT 1 AS id, 'tundra' AS name;
CREATE SCHEMA south;
CREATE TABLE south.place AS SELECT 1 AS id, 30.5 AS heat, 'dune' AS name;

-- A custom setting that a backend has ever seen reads as '' and not as null.
CREATE FUNCTION custom(name text) RETURNS text STABLE LANGUAGE sql
    AS $$ SELECT nullif(current_setting(name, true), '') $$;

GRANT USAGE ON SCHEMA north, south TO PUBLIC;
GRANT SELECT ON north.place, south.place TO PUBLIC;
GRANT ALL ON item TO clerk;

CREATE FUNCTION remember(value text) RETURNS text LANGUAGE plpgsql
    AS $$ BEGIN SET lock_timeout = '77s'; RETURN set_config('app.hidden', value, false); END $$;
GRANT ALL ON counter TO PUBLIC;
