package dev.headroom.sql;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The values that certainly fit a column. PostgreSQL converts a constant to its column's type while it plans, and a parameter only
 * when it meets a row. So a value that may not fit has to be sent as a constant, to fail where and when it would have.
 *
 * @param bytes the longest that fits
 * @param digits if not negative, it must be a plain number in text with at most this many digits before the point
 */
public record ValueBound(int bytes, int digits) {
    static final ValueBound ANY = new ValueBound(Integer.MAX_VALUE, -1);

    /** A type modifier has this added to it. */
    private static final int MODIFIER_OFFSET = 4;

    private static final int LONGEST_NUMBER = 30;
    private static final int SCALE_BITS = 0x7ff;
    private static final int LARGEST_SCALE = 1000;
    private static final Set<Integer> TEXTS = Set.of(TypeIds.TEXT, TypeIds.VARCHAR, TypeIds.BPCHAR);
    private static final Set<Integer> MOMENTS = Set.of(TypeIds.TIMESTAMP, TypeIds.TIMESTAMPTZ);

    /**
     * Null if no simple test tells.
     *
     * @param inferred the value's type is the column's own, though that may be a domain over the one given here
     */
    static @Nullable ValueBound of(int valueType, boolean inferred, int columnType, int modifier) {
        if (TEXTS.contains(valueType) && TEXTS.contains(columnType)) {
            return modifier < 0 ? ANY : new ValueBound(modifier - MODIFIER_OFFSET, -1);
        }
        if ((modifier < 0 && (inferred || valueType == columnType || widens(valueType, columnType)))
                || (MOMENTS.contains(columnType) && valueType == columnType)
                || (valueType == TypeIds.TIMESTAMPTZ && columnType == TypeIds.TIMESTAMP)) {
            return ANY;
        }
        int digits = digitsOf(valueType, -1) > 0 ? digitsOf(columnType, modifier) : 0;
        return digits > 0 ? new ValueBound(LONGEST_NUMBER, digits) : null;
    }

    /** Whether every value of one type is also one of the other. */
    static boolean widens(int from, int to) {
        boolean whole = from == TypeIds.INT2 || from == TypeIds.INT4 || from == TypeIds.INT8;
        return whole && digitsOf(to, -1) > digitsOf(from, -1);
    }

    /** So many fit even if rounding adds one to them. 0 if it is no number. */
    private static int digitsOf(int type, int modifier) {
        int scale = (modifier - MODIFIER_OFFSET) & SCALE_BITS;
        return switch (type) {
            case TypeIds.INT2 -> 4;
            case TypeIds.INT4 -> 9;
            case TypeIds.INT8 -> 18;
            case TypeIds.FLOAT4, TypeIds.FLOAT8 -> LONGEST_NUMBER;
            case TypeIds.NUMERIC ->
                modifier < 0
                        ? LONGEST_NUMBER
                        : scale > LARGEST_SCALE ? 0 : ((modifier - MODIFIER_OFFSET) >> Short.SIZE) - scale - 1;
            default -> 0;
        };
    }

    /** Takes a value as a Bind carries it, without quotes. */
    public boolean admits(byte[] value, int from, int to, boolean binary) {
        if (to - from > bytes || digits < 0) {
            return to - from <= bytes;
        }
        if (binary || from == to || value[from] == '\'' || Template.endOfValue(value, from, to) != to) {
            return false;
        }
        int first = value[from] == '-' ? from + 1 : from;
        int point = first;
        while (point < to && value[point] != '.') {
            point++;
        }
        return point - first <= digits;
    }
}
