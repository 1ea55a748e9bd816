package dev.headroom.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A statement's text with <em>holes</em> where its values go, so that one prepared statement can stand for all that fill them.
 * Everything else, comments and spaces too, is the same byte for byte. Immutable.
 *
 * <p>A text has either holes or parameters of its client's own, and never both.
 */
public final class Template {
    public static final int MAX_BYTES = 4096;
    public static final int MAX_VALUES = 100;

    /** PostgreSQL types a constant by its spelling and its size, and a string by where it stands. */
    public enum Hole {
        INTEGER(TypeIds.INT4),
        BIGINT(TypeIds.INT8),
        NUMERIC(TypeIds.NUMERIC),
        STRING(TypeIds.UNSPECIFIED);

        final int type;

        Hole(int type) {
            this.type = type;
        }
    }

    /** What a value is for. */
    enum Role {
        /** A column equals it, or one of a list with it, in a condition that every row must meet. */
        CONDITION,
        /** It is stored in a column as it is. */
        ASSIGNED,
        /** It is added to a column or taken from it. */
        OPERAND
    }

    /**
     * One value's place. That of a LIMIT or an OFFSET has none.
     *
     * @param parameter counts from 0
     * @param column where its column stands among those of the witness, counted from 0
     * @param cast the type that the text casts it to, or 0
     */
    record Use(int parameter, Role role, int column, int cast) {}

    /** As the text names it. */
    record Table(String name, boolean qualified) {}

    /** Whatever is longer may be too large for any of the types that it could be stored as. */
    private static final int LONGEST_NUMBER = 30;

    private static final int BIGINT_DIGITS = 18;

    final List<Use> uses;
    final List<Table> tables;
    final boolean inserts;
    private final String witness;
    private final byte[][] pieces;
    private final Hole[] holes;
    private final int[] types;
    private final int hash;

    /** @param types those that the client declares for its own parameters */
    Template(
            List<byte[]> pieces,
            List<Hole> holes,
            int[] types,
            List<Use> uses,
            List<Table> tables,
            boolean inserts,
            String witness) {
        this.pieces = pieces.toArray(byte[][]::new);
        this.holes = holes.toArray(Hole[]::new);
        this.types = holes.isEmpty()
                ? types
                : holes.stream().mapToInt(hole -> hole.type).toArray();
        this.uses = List.copyOf(uses);
        this.tables = List.copyOf(tables);
        this.inserts = inserts;
        this.witness = witness;
        hash = 31 * Arrays.deepHashCode(this.pieces) + Arrays.hashCode(this.types);
    }

    /**
     * Null unless it is one statement of the plain kinds that {@link TemplateReader} knows. Strings must conform to the standard, in
     * an encoding whose bytes below 128 are ASCII.
     */
    public static @Nullable Template of(byte[] sql, int length, int[] declaredTypes) {
        return length > MAX_BYTES ? null : new TemplateReader(sql, length, declaredTypes).read();
    }

    /** With a parameter for each hole. */
    public String text() {
        StringBuilder text = new StringBuilder(new String(pieces[0], ISO_8859_1));
        for (int i = 1; i < pieces.length; i++) {
            text.append('$').append(i).append(new String(pieces[i], ISO_8859_1));
        }
        return text.toString();
    }

    /** The types to prepare {@link #text} with. PostgreSQL infers one that is 0 or missing. */
    public int[] types() {
        return types.clone();
    }

    /**
     * A query whose columns are the ctid of each table and then the columns that values go with. PostgreSQL refuses to describe it
     * once any of their types has changed, and so once a type that it inferred for a value may be out of date.
     */
    public String witness() {
        return witness;
    }

    public int holes() {
        return holes.length;
    }

    public boolean isString(int hole) {
        return holes[hole] == Hole.STRING;
    }

    /** Roughly the memory that it takes. */
    public int bytes() {
        return 300
                + witness.length()
                + 64 * uses.size()
                + Arrays.stream(pieces).mapToInt(piece -> 24 + piece.length).sum();
    }

    /**
     * Whether a text is this one with its holes filled. Allocates nothing.
     *
     * @param spans takes each value's start and end, a string's quotes included
     */
    public boolean matches(byte[] sql, int length, int[] declaredTypes, int[] spans) {
        if (holes.length == 0 ? !Arrays.equals(types, declaredTypes) : declaredTypes.length > 0) {
            return false;
        }
        int at = 0;
        for (int i = 0; ; i++) {
            byte[] piece = pieces[i];
            if (piece.length > length - at || !Arrays.equals(sql, at, at + piece.length, piece, 0, piece.length)) {
                return false;
            }
            at += piece.length;
            if (i == holes.length) {
                return at == length;
            }
            spans[2 * i] = at;
            int end = endOfValue(sql, at, length);
            if (end == at || holeFor(sql, at, end) != holes[i]) {
                return false;
            }
            spans[2 * i + 1] = end;
            at = end;
        }
    }

    /** Of a plain string, or of plain decimal digits with a sign and a fraction or without. It is the start if there is neither. */
    static int endOfValue(byte[] sql, int start, int length) {
        if (start < length && sql[start] == '\'') {
            for (int i = start + 1; i < length; i++) {
                if (sql[i] == '\'' && (++i == length || sql[i] != '\'')) {
                    return i;
                }
            }
            return start;
        }
        int first = start < length && sql[start] == '-' ? start + 1 : start;
        int end = endOfDigits(sql, first, length);
        if (end > first && end < length && sql[end] == '.' && endOfDigits(sql, end + 1, length) > end + 1) {
            end = endOfDigits(sql, end + 1, length);
        }
        return end == first ? start : end;
    }

    private static int endOfDigits(byte[] sql, int from, int length) {
        int i = from;
        while (i < length && sql[i] >= '0' && sql[i] <= '9') {
            i++;
        }
        return i;
    }

    /** Null for a number that is left in the text. */
    static @Nullable Hole holeFor(byte[] sql, int start, int end) {
        if (sql[start] == '\'') {
            return Hole.STRING;
        }
        int first = sql[start] == '-' ? start + 1 : start;
        if (endOfDigits(sql, first, end) < end) {
            return end - start > LONGEST_NUMBER ? null : Hole.NUMERIC;
        }
        if (end - first > BIGINT_DIGITS) {
            return null;
        }
        long value = 0;
        for (int i = first; i < end; i++) {
            value = 10 * value + sql[i] - '0';
        }
        return value <= Integer.MAX_VALUE + (long) (first - start) ? Hole.INTEGER : Hole.BIGINT;
    }

    /** Turns a position in {@link #text} into that in a text which matches with these spans. Both count from 1. */
    public int positionIn(int[] spans, int position) {
        int shared = 0;
        int own = 0;
        for (int i = 0; i < holes.length && position > shared + pieces[i].length + 1; i++) {
            shared += pieces[i].length + ("$" + (i + 1)).length();
            own = spans[2 * i + 1];
        }
        return position - shared + own;
    }

    @Override
    public boolean equals(Object other) {
        return this == other
                || (other instanceof Template template
                        && hash == template.hash
                        && Arrays.equals(types, template.types)
                        && Arrays.deepEquals(pieces, template.pieces));
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
