-- Changes whenever a row that snapshot.sql reads is added, changed or removed. OIDs below 16384 come with PostgreSQL.
SELECT count(*) || ':' || coalesce(sum(hashint8(xmin::text::int8)), 0)
FROM (
    SELECT xmin FROM pg_proc WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_class WHERE oid >= 16384 AND relpersistence <> 't' AND relkind IN ('r', 'p', 'v', 'f', 'c')
    UNION ALL SELECT xmin FROM pg_rewrite WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_trigger
    UNION ALL SELECT xmin FROM pg_policy
    UNION ALL SELECT xmin FROM pg_attrdef
    UNION ALL SELECT xmin FROM pg_type WHERE oid >= 16384 AND typtype = 'd'
    UNION ALL SELECT xmin FROM pg_constraint WHERE oid >= 16384 AND contype = 'c'
    UNION ALL SELECT xmin FROM pg_inherits
    UNION ALL SELECT xmin FROM pg_sequence
    UNION ALL SELECT xmin FROM pg_operator WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_cast WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_event_trigger
) AS entries;
