package dev.headroom.sql;

import dev.headroom.sql.Lexer.Token;

/** Reads to the end of a statement, collecting its relations and calls, and the words that make it a write. */
final class Expressions {
    private final Lexer lexer;
    private final Findings findings;
    private final int depth;
    private final ObjectNames objects;

    /** Whether the last two tokens, but for a schema's name, were nullif or coalesce and its parenthesis. */
    private boolean inNullTest;

    Expressions(Lexer lexer, Findings findings, int depth) {
        this.lexer = lexer;
        this.findings = findings;
        this.depth = depth;
        objects = new ObjectNames(lexer, findings);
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
        boolean field = false;
        int start = lexer.start();
        objects.start(lexer.keyword(), defining);
        while (!atEnd()) {
            Keyword word = lexer.keyword();
            // A bare SELECT 1, with which pools and probes test a connection, runs no code of the database's.
            boolean verb = lexer.start() == start && lexer.isName();
            findings.evaluates |= !verb && lexer.token() != Token.NUMBER && !lexer.is(',');
            if (defining && (word == Keyword.FUNCTION || word == Keyword.PROCEDURE)) {
                skipRoutineName();
            } else if (lexer.isName()) {
                writes |= keyword(previous, word);
                writes |= name(field);
                field = false;
                inNullTest &= word == Keyword.PG_CATALOG;
            } else {
                if (lexer.token() == Token.UNICODE_NAME) {
                    findings.add(Effect.UNKNOWN);
                }
                field = lexer.is('.');
                inNullTest = field
                        ? inNullTest
                        : lexer.is('(') && (previous == Keyword.NULLIF || previous == Keyword.COALESCE);
                objects.symbol();
                lexer.next();
            }
            previous = word;
        }
        if (lexer.endsStatement()) {
            objects.end();
        }
        if (writes) {
            findings.add(Effect.WRITES);
        }
        return writes;
    }

    /** In a definition, a grant or a trigger, the routine after this word is only named. */
    private void skipRoutineName() {
        name(false);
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
        findings.refer(Reference.EVENT_TRIGGERS);
        // Unless a name follows, "temp" was the table's or the variable's own.
        boolean named = ahead.isName() && ahead.keyword() != Keyword.FROM && ahead.keyword() != Keyword.USING;
        if (named && (marked || ahead.hash() == Builtins.PG_TEMP)) {
            findings.add(Effect.KEEPS_TEMPORARY);
        }
        return true;
    }

    /** Steps over a name. Returns whether it calls something that writes. {@code x.f} may be a call of f too. */
    private boolean name(boolean field) {
        long name = lexer.hash();
        Keyword word = lexer.keyword();
        int start = lexer.start();
        lexer.next();
        boolean called = lexer.is('(');
        objects.name(word, name, start);
        if (called && name == Builtins.SET_CONFIG) {
            if (findings.allowDetour(lexer)) {
                new SettingFunctions(lexer.fork(), findings, depth).readSetConfig();
            }
            return true;
        }
        if (called && name == Builtins.CURRENT_SETTING) {
            if (findings.allowReadingDetour(lexer)) {
                new SettingFunctions(lexer.fork(), findings, depth).readCurrentSetting(inNullTest);
            }
            return false;
        }
        if (called && name == Builtins.CURRENT_SCHEMAS && !isFalseNext()) {
            findings.add(Effects.ofReading(Effects.TEMPORARY_SCHEMA));
        }
        if (called && Builtins.runsSql(name)) {
            new NestedSql(findings, depth).readDynamic(lexer.fork());
        }
        Effects effects = Builtins.of(name, called || field);
        findings.add(effects);
        return effects.has(Effect.WRITES);
    }

    /** The lexer is on a call's parenthesis. */
    private boolean isFalseNext() {
        Lexer ahead = lexer.fork();
        ahead.next();
        return ahead.keyword() == Keyword.FALSE;
    }
}
