-- Says what using each object runs, as rows of (fact, entry's number, value). An entry is "use,oid".
--
-- Stored expressions are searched for the functions and relations in them. Asking PostgreSQL for their text instead would
-- wait for locks on those relations. Every scan has its key from the row outside it, as in resolve.sql.
WITH RECURSIVE wanted AS MATERIALIZED (
    SELECT n, split_part(fields, ',', 1) AS use, split_part(fields, ',', 2)::oid AS id
    FROM unnest(string_to_array($1, ';')) WITH ORDINALITY AS entry (fields, n)
), family (n, use, id, member) AS (
    SELECT n, use, id, id FROM wanted WHERE use IN ('WRITE', 'DELETE', 'TRUNCATE')
    UNION SELECT n, use, id, child FROM family,
        LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = member OFFSET 0) AS children (child)
), routine AS MATERIALIZED (
    SELECT n, p.*, (SELECT lanname FROM pg_language WHERE oid = prolang) AS language
    FROM wanted, LATERAL (
        SELECT oid, proname, prolang, provolatile, prorettype, prosrc, proconfig, prosecdef, proowner,
            SQL_BODY AS body, proargdefaults
        FROM pg_proc WHERE oid = id AND use = 'CALL' OFFSET 0) AS p
), tree (n, use, nodes) AS (
    SELECT n, part.* FROM wanted, LATERAL (
        SELECT CASE use WHEN 'READ' THEN 'READ' ELSE 'DELETE' END, concat(ev_action, ev_qual) FROM pg_rewrite
        WHERE use IN ('READ', 'WRITE', 'DELETE') AND ev_class = id
            AND (use <> 'READ' OR ev_type = '1' AND (SELECT relkind FROM pg_class WHERE oid = id) <> 'm')
        UNION ALL SELECT 'READ', concat(polqual, polwithcheck) FROM pg_policy
        WHERE use IN ('READ', 'WRITE', 'DELETE') AND polrelid = id
        UNION ALL SELECT '', concat(':funcid ', (SELECT fdwhandler::oid FROM pg_foreign_data_wrapper
            WHERE oid = (SELECT srvfdw FROM pg_foreign_server WHERE oid = ftserver)), ' ')
        FROM pg_foreign_table WHERE use <> 'CALL' AND ftrelid = id
        UNION ALL SELECT '', concat(':funcid ', evtfoid, ' ') FROM pg_event_trigger
        WHERE use IN ('DDL', 'LOGIN') AND evtenabled <> 'D' AND (evtevent = 'login') = (use = 'LOGIN')
        UNION ALL SELECT '', conbin::text FROM pg_constraint WHERE use = 'EXPRESSION' AND contypid >= 16384
        UNION ALL SELECT '', concat(':funcid ', code, ' ') FROM (
            SELECT oprcode::oid FROM pg_operator WHERE use = 'EXPRESSION' AND oid >= 16384
            UNION SELECT castfunc FROM pg_cast WHERE use = 'EXPRESSION' AND oid >= 16384) AS codes (code)
        -- Languages 12 and 13 are internal and C, in which extensions have hundreds of these.
        WHERE (SELECT provolatile = 'v' OR prolang NOT IN (12, 13) FROM pg_proc WHERE oid = code)
        OFFSET 0) AS part
    UNION SELECT n, part.* FROM family, LATERAL (
        SELECT '', concat(':funcid ', tgfoid, ' ', tgqual) FROM pg_trigger WHERE tgrelid = member AND NOT tgisinternal
        -- A foreign key is a trigger too, with a function for each action. 1646, 1650 and 1652 follow a delete, and
        -- 1647, 1651 and 1653 an update.
        UNION ALL SELECT CASE WHEN use = 'TRUNCATE' THEN use WHEN tgfoid = 1646 THEN 'DELETE' ELSE 'WRITE' END,
            concat(':relid ', tgconstrrelid, ' ')
        FROM pg_trigger WHERE tgrelid = member AND (tgfoid IN (1647, 1651, 1653)
            OR use <> 'WRITE' AND tgfoid IN (1646, 1650, 1652) OR use = 'TRUNCATE' AND tgfoid BETWEEN 1646 AND 1655)
        UNION ALL SELECT '', adbin::text FROM pg_attrdef WHERE adrelid = member
        UNION ALL SELECT '', conbin::text FROM pg_constraint WHERE conrelid = member AND contype = 'c'
        UNION ALL SELECT '', concat(indexprs, indpred) FROM pg_index WHERE indrelid = member
        UNION ALL SELECT '', partexprs::text FROM pg_partitioned_table WHERE partrelid = member
        -- An identity column calls nextval, whose OID is 1574.
        UNION ALL SELECT '', CASE WHEN attidentity <> '' THEN ':funcid 1574 '
            ELSE (SELECT typdefaultbin::text FROM pg_type WHERE oid = atttypid) END
        FROM pg_attribute WHERE attrelid = member AND member = id AND attnum > 0
        OFFSET 0) AS part
    UNION SELECT n, part.* FROM routine, LATERAL (
        SELECT CASE WHEN body ~ ':commandType [2-9]' THEN 'DELETE' ELSE 'READ' END, concat(body, proargdefaults)
        UNION ALL SELECT '', concat(':funcid ', step::oid, ' ') FROM pg_aggregate,
            unnest(ARRAY[aggtransfn, aggfinalfn, aggmtransfn, aggminvtransfn, aggmfinalfn]) AS step
        WHERE aggfnoid = routine.oid
        -- Another name for a function of PostgreSQL's own.
        UNION ALL SELECT '', concat(':funcid ', own.oid, ' ') FROM pg_proc own
        WHERE language = 'internal' AND routine.oid >= 16384 AND routine.prosrc <> 'aggregate_dummy'
            AND own.oid < 16384 AND own.prosrc = routine.prosrc
        OFFSET 0) AS part
), mention AS MATERIALIZED (
    SELECT DISTINCT n, CASE field[1] WHEN 'relid' THEN use ELSE 'CALL' END AS use, field[2]::oid AS id
    FROM tree, regexp_matches(nodes, ':(relid|funcid|opfuncid|aggfnoid|winfnoid) ([1-9][0-9]*)', 'g') AS field
), fact (fact, n, value) AS (
    SELECT use, n, id::text FROM mention WHERE id >= 16384
    UNION ALL SELECT fact, n, value FROM mention, LATERAL (
        SELECT CASE provolatile WHEN 'v' THEN 'volatile builtin' ELSE 'builtin' END, proname::text || '()' FROM pg_proc
        WHERE use = 'CALL' AND id < 16384 AND oid = id AND provolatile <> 'i' AND id NOT IN (2077, 2078, 3294)
        UNION ALL SELECT 'builtin', relname::text FROM pg_class WHERE use <> 'CALL' AND id < 16384 AND oid = id
        OFFSET 0) AS own (fact, value)
    -- The bytes of the name given to set_config (2078) or current_setting (2077, 3294), if that is a constant. A read that
    -- nullif or coalesce compares with an empty string is left out, as it cannot tell such a value from none.
    UNION SELECT CASE field[1] WHEN '2078' THEN 'sets' ELSE 'reads' END, n, field[3] FROM tree, regexp_matches(
        regexp_replace(nodes, '(NULLIFEXPR|COALESCEEXPR) [^{]*[{]FUNCEXPR :funcid 3294 [^{]*[{]CONST [^}]*[}] [{]CONST'
            '[^}]*[}][^{}]*[}] [{]CONST [^}]*:constvalue 4 ', '', 'g'),
        ':funcid (2077|2078|3294) [^{]*([{]CONST [^}]*:constvalue [0-9]+ . ([-0-9 ]+))?', 'g') AS field
    WHERE nodes ~ ':funcid (2077|2078|3294) '
    -- CURRENT_TIMESTAMP and its like are no calls of functions. Nor is a cast of text, which may be 'now', to a date or a time.
    UNION SELECT 'builtin', n, 'now()' FROM tree
    WHERE nodes ~ 'SQLVALUEFUNCTION :op [0-8] |:resulttype (1082|1083|1114|1184|1266) :resultcollid 0 :coerceformat '
    UNION ALL SELECT 'volatile', n, '' FROM routine WHERE provolatile = 'v'
    UNION ALL SELECT fact, n, value FROM routine, LATERAL (
        SELECT 'name', proname::text
        UNION ALL SELECT 'body', CASE WHEN octet_length(prosrc) <= LONGEST_BODY THEN prosrc END
        WHERE language IN ('sql', 'plpgsql')
        -- Compiled code that declares itself a pure function of its arguments is believed.
        UNION ALL SELECT 'unreadable', '' WHERE language NOT IN ('sql', 'plpgsql', 'internal')
            AND NOT (language = 'c' AND provolatile = 'i' AND prorettype <> 'void'::regtype)
        UNION ALL SELECT 'extension', (SELECT extname::text FROM pg_extension WHERE oid = refobjid) FROM pg_depend
        WHERE classid = 'pg_proc'::regclass AND objid = routine.oid AND deptype = 'e'
        UNION ALL SELECT 'clause', clause FROM unnest(proconfig) AS clause
        UNION ALL SELECT 'owner', pg_get_userbyid(proowner)::text WHERE prosecdef
        OFFSET 0) AS facts (fact, value)
    WHERE routine.oid >= 16384
)
SELECT fact, n::text, encode(convert_to(value, getdatabaseencoding()), 'hex') FROM fact
