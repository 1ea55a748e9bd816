package dev.headroom.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.sql.Lexer.Token;
import org.jspecify.annotations.Nullable;

/** Analyses SQL, and remembers the result by shape. An instance belongs to one thread. */
public final class Analyzer {
    private static final int CACHE_SIZE = 4096;
    private static final int MAX_CACHED_WEIGHT = 1024;

    private final Lexer lexer = new Lexer();
    private final @Nullable Analysis[] cache = new Analysis[CACHE_SIZE];

    /** The hash by which analyses know a name, given as SQL would quote it. */
    public static long hashOfName(String quotedRaw) {
        return Lexer.hashOfWord(quotedRaw);
    }

    /** Analyses the body of a function in SQL or PL/pgSQL. */
    public static Analysis analyzeBody(String raw) {
        Findings findings = new Findings();
        new Statements(new Lexer().over(raw.getBytes(ISO_8859_1), raw.length(), Dialect.STANDARD), findings, 1).read();
        findings.add(findings.effects.withComputedValue());
        return findings.toAnalysis(0, Hint.NONE);
    }

    /** Stands for a login, which has no text and may run triggers. */
    public static Analysis analyzeLogin() {
        Findings findings = new Findings();
        findings.refer(Reference.LOGIN_TRIGGERS);
        return findings.toAnalysis(0, Hint.NONE);
    }

    /** Analyses what a client sent. A shape seen before costs one pass and no allocation. */
    public Analysis analyze(byte[] sql, int length, Dialect dialect) {
        long shape = shape(lexer.over(sql, length, dialect));
        Hint hint = lexer.hint();
        long staleMillis = lexer.staleMillis();
        lexer.over(Findings.NO_TEXT, 0, dialect);
        int slot = (int) (shape >>> 40) & (CACHE_SIZE - 1);
        for (int way = 0; way < 2; way++) {
            Analysis known = cache[slot ^ way];
            if (known != null && known.shape() == shape) {
                return known;
            }
        }
        Findings findings = new Findings();
        new Statements(new Lexer().over(sql, length, dialect), findings, 0).read();
        findings.staleMillis = staleMillis;
        Analysis analysis = findings.toAnalysis(shape, hint);
        if (findings.followsFromShape() && analysis.weight() <= MAX_CACHED_WEIGHT) {
            cache[slot ^ 1] = cache[slot];
            cache[slot] = analysis;
        }
        return analysis;
    }

    private static long shape(Lexer lexer) {
        long shape = 1;
        Token listed = Token.END;
        boolean afterComma = false;
        for (; lexer.token() != Token.END; lexer.next()) {
            Token token = lexer.token();
            if (afterComma && token == listed) {
                // A list of one kind of constant counts as one, so that IN lists of all lengths have one shape.
                afterComma = false;
            } else if (listed != Token.END && !afterComma && lexer.is(',')) {
                afterComma = true;
            } else {
                boolean constant = token == Token.STRING || token == Token.NUMBER || token == Token.PARAMETER;
                // A comma that ends the list is no part of it: a relation may come next.
                shape = Lexer.mix(
                        Lexer.mix(afterComma ? ~shape : shape, constant ? 0 : lexer.hash()), token.hashCode());
                listed = constant ? token : Token.END;
                afterComma = false;
            }
        }
        return Lexer.mix(
                (afterComma ? ~shape : shape) ^ lexer.leftOutHash(),
                lexer.hint().hashCode() + (lexer.staleMillis() << Integer.SIZE));
    }
}
