package dev.headroom.planner.script;

import dev.headroom.planner.script.Token.Kind;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** A parser's place in its tokens, and how deep it is. */
final class Tokens {
    private static final int DEEPEST = 200;

    private final List<Token> all;
    private final Token end;
    private int at;
    private int depth;

    Tokens(List<Token> all, int depth) {
        this.all = all;
        this.depth = depth;
        end = new Token(
                Kind.END, "", all.isEmpty() ? 1 : all.get(all.size() - 1).line(), false, null);
    }

    static void checkDepth(int depth, int line) {
        if (depth > DEEPEST) {
            throw new Unreadable(line);
        }
    }

    Token peek() {
        return peek(0);
    }

    Token peek(int ahead) {
        return at + ahead < all.size() ? all.get(at + ahead) : end;
    }

    Token next() {
        Token token = peek();
        if (token.kind() == Kind.END) {
            throw new Unreadable(token.line());
        }
        at++;
        return token;
    }

    boolean accept(String word) {
        boolean found = peek().is(word);
        at += found ? 1 : 0;
        return found;
    }

    void expect(String word) {
        if (!accept(word)) {
            throw new Unreadable(peek().line());
        }
    }

    boolean atAny(Set<String> words) {
        return words.contains(peek().text()) && peek().is(peek().text());
    }

    boolean atLineEnd() {
        return peek().kind() == Kind.LINE_END || peek().kind() == Kind.END;
    }

    void skipLineEnds() {
        while (peek().kind() == Kind.LINE_END) {
            at++;
        }
    }

    /** Counts a link of a chain, which nests as deeply as brackets do once it is evaluated. */
    void deepen() {
        checkDepth(++depth, peek().line());
    }

    Expression nested(Supplier<Expression> inside) {
        int before = depth;
        deepen();
        Expression parsed = inside.get();
        depth = before;
        return parsed;
    }
}
