package dev.headroom.core.fleet;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What an instance tells the others. As text it takes at most {@value #LONGEST} characters.
 *
 * @param beat changes with every notice, which shows that the instance is running
 * @param budget its own cap for the fleet, or zero if it does not know yet
 * @param auto whether it worked that cap out from the server's limits
 * @param newcomer whether it has only just joined, or has yet to get a connection
 * @param open its connections, less the control connection
 * @param pending those that it is dialling, has a permit for, or proposes to have one for
 * @param wanted connections for its recent peak
 * @param useful connections that it would keep if nobody else wanted the places
 * @param strays those that it has counted, perhaps by roles that the others have not heard of
 * @param role the hash of one of the roles that it connects as. They take turns.
 */
public record Notice(
        int beat,
        int budget,
        boolean auto,
        boolean newcomer,
        int open,
        int pending,
        int wanted,
        int useful,
        int strays,
        int role) {
    public static final int LONGEST = 49;

    /** The largest count that a notice can carry. */
    public static final int MOST = 99_999;

    static final int BEATS = 100;

    /** Stands for an instance that has connected and said nothing yet. */
    static final Notice ARRIVING = new Notice(0, 0, false, true, 0, 0, 0, 0, 0, 0);

    private static final Pattern FORM = Pattern.compile(
            "(\\d{1,2}) (a?)(\\d{1,5})(n?) (\\d{1,5})\\+(\\d{1,5}) (\\d{1,5})/(\\d{1,5}) (\\d{1,5}) (\\p{XDigit}{1,8})");

    public static Notice parse(String text) {
        Matcher form = FORM.matcher(text);
        if (!form.matches()) {
            return ARRIVING;
        }
        return new Notice(
                Integer.parseInt(form.group(1)),
                Integer.parseInt(form.group(3)),
                !form.group(2).isEmpty(),
                !form.group(4).isEmpty(),
                Integer.parseInt(form.group(5)),
                Integer.parseInt(form.group(6)),
                Integer.parseInt(form.group(7)),
                Integer.parseInt(form.group(8)),
                Integer.parseInt(form.group(9)),
                Integer.parseUnsignedInt(form.group(10), 16));
    }

    public String text() {
        return beat + (auto ? " a" : " ") + budget + (newcomer ? "n " : " ") + open + "+" + pending + " " + wanted + "/"
                + useful + " " + strays + " " + Integer.toHexString(role);
    }

    int places() {
        return open + pending;
    }
}
