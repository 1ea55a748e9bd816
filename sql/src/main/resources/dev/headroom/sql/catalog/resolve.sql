-- Finds the objects that names stand for, each with a version that changes whenever its rows in describe.sql would.
-- An entry is "use,oid,schema,name,encoding,limit", with either the OID or the names, which are in hex.
--
-- Every scan has its key from the row outside it, so the work does not grow with the database. OIDs below 16384 come
-- with PostgreSQL, and a cast keeps that test from being taken for a key.
WITH wanted AS MATERIALIZED (
    SELECT n, field[1] AS use, field[2]::oid AS given, field[6]::int8 AS most,
        convert_from(decode(field[3], 'hex'), encoding)::name AS schema,
        convert_from(decode(field[4], 'hex'), encoding)::name AS name
    FROM unnest(string_to_array($1, ';')) WITH ORDINALITY AS entry (fields, n),
        LATERAL (SELECT string_to_array(fields, ',') OFFSET 0) AS split (field),
        LATERAL (SELECT coalesce(nullif(field[5], ''), getdatabaseencoding())::name) AS source (encoding)
)
SELECT 'found', n::text, id::text, CASE
    WHEN use = 'CALL' THEN (SELECT concat(xmin, ' ', octet_length(prosrc)) FROM pg_proc WHERE oid = id)
    WHEN use = 'EXPRESSION' THEN concat_ws(':',
        (SELECT sum(xmin::text::int8 + oid::int8) FROM pg_operator WHERE oid >= 16384),
        (SELECT sum(xmin::text::int8 + oid::int8) FROM pg_cast WHERE oid >= 16384),
        (SELECT sum(xmin::text::int8 + oid::int8) FROM pg_constraint WHERE contypid >= 16384))
    WHEN use IN ('DDL', 'LOGIN') THEN (SELECT concat(sum(xmin::text::int8 + oid::int8)) FROM pg_event_trigger)
    ELSE concat(
        (SELECT sum(xmin::text::int8 + oid::int8) FROM pg_rewrite WHERE ev_class = id), ':',
        (SELECT sum(xmin::text::int8 + oid::int8) FROM pg_policy WHERE polrelid = id), ':',
        CASE WHEN use <> 'READ' THEN (
            WITH RECURSIVE family (member) AS (
                SELECT id UNION SELECT child FROM family,
                    LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = member OFFSET 0) AS children (child)
            )
            SELECT sum(xmin::text::int8 + oid::int8) FROM family, LATERAL (
                SELECT xmin, oid FROM pg_trigger WHERE tgrelid = member
                UNION ALL SELECT xmin, oid FROM pg_attrdef WHERE adrelid = member
                UNION ALL SELECT xmin, oid FROM pg_constraint WHERE conrelid = member AND contype = 'c'
                UNION ALL SELECT xmin, indexrelid FROM pg_index
                WHERE indrelid = member AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
                UNION ALL SELECT coalesce((SELECT xmin FROM pg_type WHERE oid = atttypid), xmin), atttypid FROM pg_attribute
                WHERE attrelid = member AND member = id AND attnum > 0 AND (attidentity <> '' OR atttypid::int8 >= 16384)
                OFFSET 0) AS parts)::text
        -- A standby cannot read an unlogged table, has a sequence's values ahead of their use, and may reach another foreign server.
        WHEN FOR_REPLICAS THEN (
            WITH RECURSIVE family (member) AS (
                SELECT id UNION SELECT child FROM family,
                    LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = member OFFSET 0) AS children (child)
            )
            SELECT 'primary' FROM family
            WHERE (SELECT relpersistence = 'u' OR relkind IN ('S', 'f') FROM pg_class WHERE oid = member) LIMIT 1)
        END)
    END
FROM wanted,
    LATERAL (SELECT CASE schema WHEN '' THEN NULL WHEN 'pg_temp' THEN pg_my_temp_schema()
        ELSE coalesce((SELECT oid FROM pg_namespace WHERE nspname = schema), 0) END OFFSET 0) AS place (namespace),
    LATERAL (
        SELECT given WHERE name = ''
        UNION ALL (SELECT oid FROM pg_class
            WHERE use <> 'CALL' AND name <> '' AND relname = name AND oid::int8 >= 16384
                AND relnamespace BETWEEN coalesce(namespace, 0) AND coalesce(namespace, 4294967295)
                AND relkind IN ('r', 'p', 'v', 'f', 'm', 'S') AND (relpersistence <> 't' OR relnamespace = pg_my_temp_schema())
            LIMIT most)
        UNION ALL (SELECT oid FROM pg_proc
            WHERE use = 'CALL' AND name <> '' AND proname = name AND (oid::int8 >= 16384 OR provolatile = 'v')
                AND pronamespace BETWEEN coalesce(namespace, 0) AND coalesce(namespace, 4294967295)
            LIMIT most)
        OFFSET 0) AS found (id)
