package dev.headroom.sql;

/**
 * The session settings that decide where a token ends.
 *
 * @param backslashEscapes standard_conforming_strings is off
 */
public record Dialect(boolean backslashEscapes, Encoding encoding) {
    public static final Dialect STANDARD = new Dialect(false, Encoding.ASCII_SAFE);

    /** From the values that ParameterStatus reports. */
    public static Dialect of(String standardConformingStrings, String clientEncoding) {
        Encoding encoding = switch (clientEncoding) {
            case "SJIS", "SHIFT_JIS_2004" -> Encoding.SHIFT_JIS;
            case "BIG5", "GBK", "UHC", "GB18030", "JOHAB" -> Encoding.DOUBLE_BYTE;
            default -> Encoding.ASCII_SAFE;
        };
        Dialect dialect = new Dialect(standardConformingStrings.equals("off"), encoding);
        return dialect.equals(STANDARD) ? STANDARD : dialect;
    }

    /** In some client encodings a character's second byte can look like a backslash or a letter. */
    public enum Encoding {
        ASCII_SAFE,
        SHIFT_JIS,
        DOUBLE_BYTE;

        /** How far to step from a byte outside ASCII. */
        int width(byte lead) {
            return switch (this) {
                case ASCII_SAFE -> 1;
                case SHIFT_JIS -> (lead & 0xff) >= 0xa1 && (lead & 0xff) <= 0xdf ? 1 : 2;
                case DOUBLE_BYTE -> 2;
            };
        }
    }
}
