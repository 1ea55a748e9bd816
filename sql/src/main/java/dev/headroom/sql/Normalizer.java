package dev.headroom.sql;

import dev.headroom.sql.Lexer.Token;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns a text's tokens into the words of its {@link QueryText}, in one pass. */
final class Normalizer {
    /**
     * A token that is kept, raw.
     *
     * @param folded in lower case, unless it is quoted
     */
    record Word(String written, String folded, boolean afterBlank) {}

    /** Bounds the work and the memory. The rest of a longer text is only checked. */
    private static final int MAX_WORDS = 10_000;

    private static final String CONSTANT = "?";

    private static final Set<String> QUERIES = words("select insert update delete merge with values table explain ( {");

    private static final Set<String> COMMANDS = words(
            "abort alter analyse analyze begin call checkpoint close cluster comment commit copy create deallocate declare"
                    + " discard do drop end execute fetch grant import listen load lock move notify prepare reassign"
                    + " refresh reindex release reset revoke rollback savepoint security set show start truncate unlisten"
                    + " vacuum");

    /** After these words a sign belongs to the number. */
    private static final Set<String> BEFORE_OPERANDS =
            words("select where and or not between when then else limit offset by to having on return");

    private final Lexer lexer;
    private final List<Word> words = new ArrayList<>();

    /** For each open bracket, the last comma outside it. */
    private final Deque<Integer> brackets = new ArrayDeque<>();

    /** Where the last comma within the present brackets is, or -1. */
    private int comma = -1;

    /** The present statement's first word, or empty before it. */
    private String verb = "";

    private boolean inSet;

    /** The rest of the statement is a setting's value, which needs no quotes. */
    private boolean inValue;

    Normalizer(Lexer lexer) {
        this.lexer = lexer;
    }

    private static Set<String> words(String text) {
        return Set.of(text.split(" ", -1));
    }

    /** Null unless the text looks like SQL. Semicolons at its end are left out. */
    @Nullable
    List<Word> read() {
        boolean afterConstant = false;
        for (; lexer.token() != Token.END; lexer.next()) {
            Token token = lexer.token();
            boolean afterBlank = lexer.start() > lexer.previousEnd();
            // That is what a quote inside a string leads to, and a value that lacks its quotes.
            if (afterConstant && !afterBlank && token == Token.WORD) {
                return null;
            }
            afterConstant = token == Token.STRING || token == Token.NUMBER;
            if (words.size() < MAX_WORDS) {
                take(afterBlank);
            }
        }
        while (last(1).equals(";")) {
            words.remove(words.size() - 1);
        }
        boolean known = words.isEmpty()
                || QUERIES.contains(words.get(0).folded())
                || COMMANDS.contains(words.get(0).folded());
        return known && !lexer.isCutOff() ? words : null;
    }

    private void take(boolean afterBlank) {
        Token token = lexer.token();
        if (lexer.is(';')) {
            endStatement();
        } else if (inValue
                || token == Token.STRING
                || token == Token.NUMBER
                || token == Token.PARAMETER
                || lexer.is('?')) {
            constant(afterBlank);
        } else if (token == Token.SYMBOL) {
            symbol(lexer.text(), afterBlank);
        } else {
            String written = lexer.text();
            written = written.substring(0, Math.min(written.length(), 2 * Sql.MAX_NAME));
            String folded = token == Token.WORD ? Sql.fold(written) : written;
            if (isValue(folded)) {
                constant(afterBlank);
            } else {
                add(new Word(written, folded, afterBlank));
            }
        }
    }

    private void endStatement() {
        if (!verb.isEmpty()) {
            words.add(new Word(";", ";", false));
        }
        verb = "";
        inSet = false;
        inValue = false;
        comma = -1;
        brackets.clear();
    }

    private void add(Word word) {
        words.add(word);
        verb = verb.isEmpty() ? word.folded() : verb;
        if (word.folded().equals("set")) {
            inSet = verb.equals("set") || (isDefinition() && brackets.isEmpty());
        } else if (word.folded().equals("=") || word.folded().equals("to")) {
            inValue = inSet && brackets.isEmpty();
        }
    }

    private boolean isDefinition() {
        return verb.equals("alter") || verb.equals("create");
    }

    /** Whether a word stands for a value here. */
    private boolean isValue(String word) {
        String before = last(1);
        if (word.equals("true") || word.equals("false") || word.equals("null")) {
            return !before.equals("is") && !before.equals("not");
        }
        if (before.equals("password")) {
            return isDefinition()
                    && words.stream()
                            .skip(Math.max(0, words.size() - 20))
                            .map(Word::folded)
                            .anyMatch(Normalizer::isRole);
        }
        return isMadeUpName(word, before);
    }

    /** Drivers and frameworks make up a new name for each savepoint, cursor and prepared statement. */
    private boolean isMadeUpName(String word, String before) {
        return switch (verb) {
            case "savepoint", "release", "rollback" -> before.equals("savepoint");
            case "declare", "close", "deallocate" -> before.equals(verb) && !word.equals("all");
            case "fetch", "move" -> before.equals("from") || before.equals("in");
            default -> false;
        };
    }

    private static boolean isRole(String word) {
        return word.equals("role") || word.equals("user") || word.equals("group");
    }

    private void constant(boolean afterBlank) {
        if (inValue && last(1).equals(CONSTANT)) {
            return;
        }
        boolean blank = afterBlank;
        if (lexer.token() == Token.NUMBER && last(1).equals("-") && precedesOperand(last(2))) {
            blank = words.remove(words.size() - 1).afterBlank();
        }
        add(new Word(CONSTANT, CONSTANT, blank));
        dropRepeatedItem();
    }

    private static boolean precedesOperand(String word) {
        return (word.length() == 1 && "(,[=<>+-*/%".contains(word)) || BEFORE_OPERANDS.contains(word);
    }

    private void symbol(String symbol, boolean afterBlank) {
        boolean closes = (symbol.equals(")") || symbol.equals("]")) && !brackets.isEmpty();
        if (closes || symbol.equals(",")) {
            dropRepeatedItem();
        }
        add(new Word(symbol, symbol, afterBlank));
        if (symbol.equals(",")) {
            comma = words.size() - 1;
        } else if (symbol.equals("(") || symbol.equals("[")) {
            brackets.push(comma);
            comma = -1;
        } else if (closes) {
            comma = brackets.pop();
            dropRepeatedItem();
        }
    }

    /** Drops what follows the last comma, if that holds a constant and the same words come just before the comma. */
    private void dropRepeatedItem() {
        int length = words.size() - comma - 1;
        if (comma < length) {
            return;
        }
        boolean holdsConstant = false;
        for (int i = 1; i <= length; i++) {
            if (!last(i).equals(words.get(comma - i).folded())) {
                return;
            }
            holdsConstant |= last(i).equals(CONSTANT);
        }
        if (holdsConstant) {
            words.subList(comma, words.size()).clear();
            comma = -1;
        }
    }

    /** A word from the end, counted from 1, or empty. */
    private String last(int back) {
        return back > words.size() ? "" : words.get(words.size() - back).folded();
    }
}
