-- Rows of (kind, name, text). Kinds "read" and "write" say that using the name in that way runs the text, and a kind
-- in capitals is an effect that the name has. The name * stands for every statement, and :: for any cast to a domain.
--
-- Stored expressions are searched for the functions and relations that they use, and those are written out as
-- statements. Asking PostgreSQL for their text instead would wait for locks on the relations in them.
WITH routine AS (
    SELECT p.*, l.lanname FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang WHERE p.oid >= 16384
), tree(kind, name, nodes, relations, definition) AS (
    SELECT CASE ev_type WHEN '1' THEN 'read' ELSE 'write' END, relname, ev_action::text || ev_qual::text,
        CASE ev_type WHEN '1' THEN 'TABLE ' ELSE 'UPDATE ' END,
        CASE WHEN ev_action::text LIKE '%:funcid 2078 %' THEN pg_get_ruledef(r.oid) END
    FROM pg_rewrite r JOIN pg_class c ON c.oid = ev_class WHERE r.oid >= 16384 AND relkind <> 'm'
    UNION ALL SELECT 'write', relname, ev_action::text, 'UPDATE ', ''
    FROM pg_rewrite r JOIN pg_class c ON c.oid = ev_class WHERE r.oid >= 16384 AND ev_type = '1'
    UNION ALL SELECT 'read', proname, concat(SQL_BODY, proargdefaults),
        CASE provolatile WHEN 'v' THEN 'UPDATE ' ELSE 'TABLE ' END,
        CASE WHEN SQL_BODY LIKE '%:funcid 2078 %' THEN pg_get_functiondef(oid) END
    FROM routine WHERE prosrc = '' OR proargdefaults IS NOT NULL
    UNION ALL SELECT 'read', relname, concat(polqual, polwithcheck), 'TABLE ', NULL
    FROM pg_policy JOIN pg_class c ON c.oid = polrelid
    UNION ALL SELECT 'write', relname, adbin::text, '', NULL FROM pg_attrdef JOIN pg_class c ON c.oid = adrelid
    UNION ALL SELECT 'write', relname, concat(':funcid ', tgfoid, ' ', tgqual), '', NULL
    FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid WHERE NOT tgisinternal
    UNION ALL SELECT 'write', coalesce(relname, '*'), conbin::text, '', NULL
    FROM pg_constraint k LEFT JOIN pg_class c ON c.oid = conrelid WHERE k.oid >= 16384 AND contype = 'c'
    UNION ALL SELECT 'read', typname, conbin::text, '', NULL FROM pg_constraint k JOIN pg_type t ON t.oid = contypid
    WHERE k.oid >= 16384
    -- The two functions take the name of a type as a value.
    UNION ALL SELECT 'read', caller, conbin::text, '', NULL
    FROM pg_constraint k, unnest('{::,pg_input_is_valid,pg_input_error_info}'::name[]) AS caller
    WHERE k.oid >= 16384 AND contypid <> 0
    UNION ALL SELECT 'write', '*', typdefaultbin::text, '', NULL FROM pg_type WHERE typdefaultbin IS NOT NULL
    UNION ALL SELECT 'read', proname, ':funcid ' || step::oid, '', NULL FROM pg_aggregate JOIN routine ON oid = aggfnoid,
        unnest(ARRAY[aggtransfn, aggfinalfn, aggmtransfn, aggminvtransfn, aggmfinalfn]) AS step
    UNION ALL SELECT 'read', '*', ':funcid ' || p.oid, '', NULL FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    WHERE (lanname NOT IN ('c', 'internal') AND p.oid >= 16384 OR lanname = 'internal' AND provolatile = 'v') AND p.oid IN (
        SELECT oprcode FROM pg_operator WHERE oid >= 16384 UNION SELECT castfunc FROM pg_cast WHERE oid >= 16384)
    -- With CASCADE, TRUNCATE reaches tables that it does not name.
    UNION ALL SELECT 'write', 'truncate', ':funcid ' || tgfoid, '', NULL FROM pg_trigger WHERE tgtype & 32 <> 0
    UNION ALL SELECT 'read', alias.proname, ':funcid ' || p.oid, '', NULL
    FROM routine alias JOIN pg_proc p USING (prolang, prosrc)
    WHERE lanname = 'internal' AND p.oid < 16384 AND p.provolatile = 'v'
    UNION ALL SELECT 'write', verb, ':funcid ' || evtfoid, '', NULL
    FROM pg_event_trigger, unnest('{create,alter,drop,comment,grant,revoke,import,refresh,reindex,security}'::name[]) AS verb
    WHERE evtenabled <> 'D'
), used AS (
    SELECT DISTINCT kind, name, relations, definition IS NOT NULL AS spelled_out, field[1] = 'relid' AS is_relation, field[2]::oid AS id
    FROM tree, regexp_matches(nodes, ':(relid|funcid|opfuncid|aggfnoid|winfnoid) ([0-9]+)', 'g') AS field
), entry(kind, name, text) AS (
    SELECT kind, name, 'SELECT ' || quote_ident(proname) || '()'
    FROM used JOIN pg_proc p ON p.oid = id WHERE NOT is_relation AND NOT (id = 2078 AND spelled_out)
    UNION SELECT kind, name, relations || quote_ident(relname) FROM used JOIN pg_class c ON c.oid = id WHERE is_relation
    -- Only the text shows which setting a call of set_config (OID 2078) changes.
    UNION SELECT kind, name, regexp_replace(definition, '^CREATE', 'SELECT') FROM tree WHERE definition <> ''
    UNION SELECT 'read', proname, prosrc FROM routine WHERE lanname IN ('sql', 'plpgsql')
    UNION SELECT 'VOLATILE', proname, '' FROM pg_proc WHERE provolatile = 'v'
    UNION SELECT 'VOLATILE', proname, '' FROM routine WHERE lanname NOT IN ('sql', 'plpgsql', 'c', 'internal')
    UNION SELECT 'RUNS_ROUTINE', proname, '' FROM routine WHERE provolatile = 'v' AND lanname IN ('sql', 'plpgsql')
    UNION SELECT effect, proname, '' FROM routine, (VALUES ('UNKNOWN'), ('RUNS_OPAQUE')) AS opaque (effect)
    WHERE provolatile = 'v' AND lanname NOT IN ('sql', 'plpgsql', 'c', 'internal')
    UNION SELECT 'VOLATILE', relname, '' FROM pg_foreign_table JOIN pg_class c ON c.oid = ftrelid
    UNION SELECT 'write', relname, 'SELECT nextval()' FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    WHERE attidentity <> ''
    UNION SELECT kind, parent.relname, verb || quote_ident(child.relname)
    FROM pg_inherits JOIN pg_class parent ON parent.oid = inhparent JOIN pg_class child ON child.oid = inhrelid,
        (VALUES ('read', 'TABLE '), ('write', 'UPDATE ')) AS uses(kind, verb)
    WHERE child.relkind IN ('r', 'p', 'f')
    UNION SELECT 'write', parent.relname, 'UPDATE ' || quote_ident(child.relname)
    FROM pg_constraint JOIN pg_class parent ON parent.oid = confrelid JOIN pg_class child ON child.oid = conrelid
    WHERE confupdtype IN ('c', 'n', 'd') OR confdeltype IN ('c', 'n', 'd')
    -- A domain's checks also run for the routines and types that are built on it.
    UNION SELECT 'read', coalesce(proname, relname, built.typname), 'SELECT ' || quote_ident(t.typname)
    FROM pg_type t JOIN pg_depend ON refclassid = 'pg_type'::regclass AND refobjid = t.oid
    LEFT JOIN pg_proc p ON classid = 'pg_proc'::regclass AND p.oid = objid
    LEFT JOIN pg_class c ON classid = 'pg_class'::regclass AND c.oid = objid AND relkind IN ('c', 'v')
    LEFT JOIN pg_type built ON classid = 'pg_type'::regclass AND built.oid = objid
    WHERE t.oid >= 16384 AND t.typtype = 'd' AND coalesce(p.oid, c.oid, built.oid) IS NOT NULL
    UNION SELECT 'cached sequence', '', '' FROM pg_sequence WHERE seqcache > 1
)
SELECT kind, encode(convert_to(name, getdatabaseencoding()), 'hex'), encode(convert_to(text, getdatabaseencoding()), 'hex')
FROM entry;
