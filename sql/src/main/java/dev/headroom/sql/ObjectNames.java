package dev.headroom.sql;

import dev.headroom.sql.Reference.Use;
import org.jspecify.annotations.Nullable;

/**
 * Follows a statement's clauses to tell which of its names may be relations or routines, and how each is used. A name too
 * many costs one look in the catalog, so where the words leave doubt it is listed.
 */
final class ObjectNames {
    /** PostgreSQL cuts a name at 63 bytes of the server's encoding, which only the server can measure. */
    private static final int LONGEST = 1024;

    private final Lexer lexer;
    private final Findings findings;

    /** A bit for each level of parentheses, set while a comma there leads to a relation. Deeper ones always do. */
    private long inList;

    private int nesting;
    private Use listed = Use.READ;

    /** How the next name is used, if it is a relation's. */
    private @Nullable Use expected;

    private Keyword verb = Keyword.NONE;
    private Keyword previous = Keyword.NONE;

    /** The statement makes, drops or grants its relations, and runs nothing of theirs. */
    private boolean onlyNamed;

    private boolean afterDot;
    private int qualifierStart;
    private int qualifierEnd;

    ObjectNames(Lexer lexer, Findings findings) {
        this.lexer = lexer;
        this.findings = findings;
    }

    /** In a body this may be only the part after a THEN, so a FROM list goes on until {@link #end}. */
    void start(Keyword first, boolean defining) {
        verb = first;
        previous = Keyword.NONE;
        onlyNamed = defining && first != Keyword.ALTER;
    }

    void end() {
        inList = 0;
        nesting = 0;
        listed = Use.READ;
        expected = null;
        afterDot = false;
    }

    /** The lexer is on a token that is no name. */
    void symbol() {
        afterDot = lexer.is('.');
        if (afterDot) {
            return;
        }
        qualifierEnd = 0;
        if (lexer.is('(') || lexer.is('[')) {
            nesting++;
            setInList(false);
        } else if (lexer.is(')') || lexer.is(']')) {
            nesting = Math.max(0, nesting - 1);
        }
        if (lexer.is(',')) {
            expected = nesting >= Long.SIZE || (inList >>> nesting & 1) != 0 ? listed : null;
        } else if (!lexer.is('(')) {
            expected = null;
        }
    }

    /** The lexer is on the token after the name, which began at {@code start}. */
    void name(Keyword keyword, long hash, int start) {
        if (lexer.is('.')) {
            qualifierStart = start;
            qualifierEnd = lexer.previousEnd();
            return;
        }
        Keyword word = afterDot ? Keyword.NONE : keyword;
        if (!word.isReserved()) {
            list(hash, start);
        }
        expected = follow(word);
        previous = word;
        afterDot = false;
        qualifierEnd = 0;
    }

    private void list(long hash, int start) {
        boolean called = lexer.is('(');
        if (called || expected != null) {
            findings.objectName(hash);
        }
        if (expected != null && !onlyNamed) {
            refer(expected, true, start);
        }
        // As a field, x.f is a call of f(x).
        if ((called || afterDot) && (expected == null || expected == Use.READ)) {
            refer(Use.CALL, called, start);
        }
    }

    private void refer(Use use, boolean mayBeQualified, int start) {
        boolean qualified = mayBeQualified && qualifierEnd > 0;
        if (lexer.previousEnd() - start > LONGEST || (qualified && qualifierEnd - qualifierStart > LONGEST)) {
            findings.add(Effect.UNKNOWN);
            return;
        }
        String schema = qualified ? lexer.wholeName(qualifierStart, qualifierEnd) : "";
        String name = lexer.wholeName(start, lexer.previousEnd());
        if (!name.isEmpty()) {
            findings.refer(new Reference(use, schema, name));
            // A field may be a call too, but of none of those.
            if (mayBeQualified && Builtins.isAboutServer(name, use == Use.CALL)) {
                findings.add(Effect.NEEDS_PRIMARY);
            }
        }
    }

    /** Returns how the name after this word is used, if it is a relation's. */
    private @Nullable Use follow(Keyword word) {
        return switch (word) {
            case FROM, USING -> startList(Use.READ, previous == Keyword.DELETE ? Use.DELETE : Use.READ);
            case TRUNCATE -> expected == null ? startList(Use.TRUNCATE, Use.TRUNCATE) : null;
            case JOIN -> Use.READ;
            case INTO -> previous == Keyword.MERGE ? Use.DELETE : previous == Keyword.INSERT ? Use.WRITE : Use.READ;
            case UPDATE -> Use.WRITE;
            case COPY -> findings.effects.has(Effect.WRITES) ? Use.WRITE : Use.READ;
            case TABLE -> previous == Keyword.ALTER ? Use.WRITE : previous == Keyword.TRUNCATE ? expected : Use.READ;
            case VIEW -> verb == Keyword.REFRESH ? Use.WRITE : null;
            case ONLY, IF, EXISTS, BINARY, CONCURRENTLY, LATERAL -> expected;
            case AS -> {
                onlyNamed = false;
                yield null;
            }
            case SELECT, WHERE, GROUP, ORDER, RETURNING -> {
                // After AS even a reserved word is a column's name.
                setInList(previous == Keyword.AS && (inList >>> nesting & 1) != 0);
                yield null;
            }
            default -> null;
        };
    }

    private Use startList(Use others, Use first) {
        listed = others;
        setInList(true);
        return first;
    }

    private void setInList(boolean on) {
        if (nesting < Long.SIZE) {
            inList = on ? inList | 1L << nesting : inList & ~(1L << nesting);
        }
    }
}
