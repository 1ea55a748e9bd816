package dev.headroom.sql;

import dev.headroom.sql.Analysis.BoundSetting;
import dev.headroom.sql.Lexer.Token;

/** Reads to the end of a statement, collecting its names and calls, and the words that make it a write. */
final class Expressions {
    private final Lexer lexer;
    private final Findings findings;
    private final int depth;

    Expressions(Lexer lexer, Findings findings, int depth) {
        this.lexer = lexer;
        this.findings = findings;
        this.depth = depth;
    }

    boolean atEnd() {
        if (lexer.endsStatement()) {
            return true;
        }
        return depth > 0
                && switch (lexer.keyword()) {
                    case BEGIN, THEN, ELSE, LOOP -> true;
                    default -> false;
                };
    }

    /** Returns whether the statement writes. */
    boolean read() {
        boolean defining = switch (lexer.keyword()) {
            case CREATE, ALTER, DROP, COMMENT, GRANT, REVOKE -> true;
            default -> false;
        };
        boolean writes = false;
        Keyword previous = Keyword.NONE;
        boolean object = false;
        boolean afterFrom = false;
        boolean field = false;
        while (!atEnd()) {
            Keyword word = lexer.keyword();
            if (defining && (word == Keyword.FUNCTION || word == Keyword.PROCEDURE)) {
                skipRoutineName();
            } else if (lexer.isName()) {
                writes |= keyword(previous, word);
                writes |= name(object, field);
                field = false;
                object = leadsToObject(word) || (object && lexer.is('.'));
                afterFrom |= word == Keyword.FROM || word == Keyword.USING;
            } else {
                if (lexer.token() == Token.UNICODE_NAME) {
                    findings.add(Effect.UNKNOWN);
                }
                field = lexer.is('.');
                object = (object && (lexer.is('.') || lexer.is('('))) || (afterFrom && lexer.is(','));
                lexer.next();
            }
            previous = word;
        }
        if (writes) {
            findings.add(Effect.WRITES);
        }
        return writes;
    }

    /** In a definition, a grant or a trigger, the routine after this word is only named. */
    private void skipRoutineName() {
        name(false, false);
        Lexer ahead = lexer.fork();
        while (ahead.isName()) {
            ahead.next();
            if (!ahead.accept('.')) {
                break;
            }
        }
        while (ahead.is('(') && lexer.start() < ahead.start()) {
            lexer.next();
        }
    }

    private static boolean leadsToObject(Keyword word) {
        return switch (word) {
            case FROM, JOIN, INTO, UPDATE, TABLE, ONLY, USING, COPY, TRUNCATE -> true;
            default -> false;
        };
    }

    /** Returns whether the word makes the statement a write. */
    private boolean keyword(Keyword previous, Keyword word) {
        return switch (word) {
            case INSERT, DELETE, MERGE, TRUNCATE, SHARE -> true;
            case UPDATE -> {
                new SettingStatements(lexer, findings, depth).readUpdateOfSettingsView();
                yield true;
            }
            case INTO -> previous != Keyword.INSERT && previous != Keyword.MERGE && selectsIntoTable();
            case EXECUTE -> {
                if (depth > 0) {
                    new NestedSql(findings, depth).readExecute(lexer.fork());
                }
                yield false;
            }
            default -> false;
        };
    }

    /** From a client SELECT INTO makes a table, as it does in a function in SQL. In PL/pgSQL it fills a variable. */
    private boolean selectsIntoTable() {
        Lexer ahead = lexer.fork();
        ahead.next();
        boolean marked = false;
        while (ahead.keyword().marksTemporary()) {
            marked = true;
            ahead.next();
        }
        if (!ahead.accept(Keyword.TABLE) && !marked && depth > 0) {
            return false;
        }
        findings.add(Effect.CREATES_TEMPORARY);
        findings.name(Builtins.CREATE, false);
        // Unless a name follows, "temp" was the table's or the variable's own.
        boolean named = ahead.isName() && ahead.keyword() != Keyword.FROM && ahead.keyword() != Keyword.USING;
        if (named && (marked || ahead.hash() == Builtins.PG_TEMP)) {
            findings.add(Effect.KEEPS_TEMPORARY);
        }
        return true;
    }

    /** Steps over a name. Returns whether it calls something that writes. {@code x.f} may be a call of f too. */
    private boolean name(boolean object, boolean field) {
        long name = lexer.hash();
        lexer.next();
        boolean called = lexer.is('(');
        findings.name(name, called || object);
        if (called && name == Builtins.SET_CONFIG) {
            setConfig();
            return true;
        }
        if (called && Builtins.runsSql(name)) {
            new NestedSql(findings, depth).readDynamic(lexer.fork());
        }
        Effects effects = Builtins.of(name, called || field);
        findings.add(effects);
        return effects.has(Effect.WRITES);
    }

    private void setConfig() {
        if (!findings.allowDetour(lexer)) {
            return;
        }
        Lexer call = lexer.fork();
        call.next();
        Token kind = call.token();
        String name = kind == Token.STRING ? call.value() : call.text();
        call.next();
        while (call.accept(':')) {
            if (call.isName()) {
                call.next();
            }
        }
        boolean simple = call.is(',');
        skipArgument(call);
        if (call.keyword() == Keyword.NULL) {
            findings.add(Effect.RESETS_UNSEEN);
        }
        if (call.token() != Token.STRING && simple && kind == Token.STRING) {
            // Any value but a constant may be null.
            findings.mayReset(name);
        }
        skipArgument(call);
        String third = call.token() == Token.STRING ? call.value() : call.text();
        boolean constant = call.token() == Token.STRING || call.keyword() == Keyword.TRUE;
        call.next();
        boolean local = constant && third != null && Boolean.TRUE.equals(Sql.bool(third)) && call.is(')');
        findings.dependsOn(name + " " + simple + local);
        if (simple && kind == Token.STRING && name != null) {
            findings.add(Effects.ofSetting(name, local));
        } else if (simple && kind == Token.PARAMETER && depth == 0 && name != null && name.length() < 7) {
            findings.boundSettings.add(new BoundSetting(Integer.parseInt(name.substring(1)), local));
        } else {
            findings.add(Effects.ofUnnamedSetting(local));
        }
    }

    private static void skipArgument(Lexer call) {
        for (int open = 0; !call.endsStatement() && open >= 0; call.next()) {
            if (open == 0 && call.accept(',')) {
                return;
            }
            open += call.is('(') || call.is('[') ? 1 : call.is(')') || call.is(']') ? -1 : 0;
        }
    }
}
