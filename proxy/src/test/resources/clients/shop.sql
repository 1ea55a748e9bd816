CREATE SCHEMA shop;
SET search_path = shop;
CREATE TYPE size AS ENUM ('small', 'large');
CREATE TABLE items (id serial PRIMARY KEY, name text, size size, picture oid);
CREATE TABLE orders (item int REFERENCES items, placed timestamptz);
CREATE VIEW large_items AS SELECT * FROM items WHERE size = 'large';
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.name := upper(new.name); RETURN new; END $$;
CREATE TRIGGER shout BEFORE INSERT ON items FOR EACH ROW EXECUTE FUNCTION shout();
COPY items (name, size) FROM STDIN;
tea\tpot	small
urn	large
\.
UPDATE items SET picture = lo_from_bytea(0, '\x00ff') WHERE id = 1;
CREATE TEMP TABLE days AS SELECT timestamptz '2020-01-01 00:00Z' + n * interval '1 day' AS day FROM generate_series(1, 5000) n;
INSERT INTO orders SELECT id, day FROM items, days;
DROP TABLE days;
\d items
\set FETCH_COUNT 100
SELECT name || ' was ordered ' || count(*) || ' times' FROM large_items JOIN orders ON item = id GROUP BY name;
