package dev.headroom.wire.auth;

import com.ongres.stringprep.Tables;
import java.text.Normalizer;

/**
 * PostgreSQL's reading of RFC 4013. A password that the profile forbids is used as it stands. The server looks for
 * forbidden characters before it normalises, where the RFC and the SCRAM library look after, so a password with a
 * character newer than Unicode 3.2 would hash differently there.
 */
final class SaslPrep {
    private SaslPrep() {}

    static String prepare(String password) {
        int[] mapped = password.codePoints()
                .map(c -> Tables.prohibitionNonAsciiSpace(c) ? ' ' : c)
                .filter(c -> !Tables.mapToNothing(c))
                .toArray();
        String text = new String(mapped, 0, mapped.length);
        if (text.isEmpty() || text.codePoints().anyMatch(SaslPrep::isForbidden) || mixesDirections(text)) {
            return password;
        }
        return Normalizer.normalize(text, Normalizer.Form.NFKC);
    }

    private static boolean isForbidden(int c) {
        return Tables.unassignedCodePoints(c)
                || Tables.prohibitionAsciiControl(c)
                || Tables.prohibitionNonAsciiControl(c)
                || Tables.prohibitionPrivateUse(c)
                || Tables.prohibitionNonCharacterCodePoints(c)
                || Tables.prohibitionSurrogateCodes(c)
                || Tables.prohibitionInappropriatePlainText(c)
                || Tables.prohibitionInappropriateCanonicalRepresentation(c)
                || Tables.prohibitionChangeDisplayProperties(c)
                || Tables.prohibitionTaggingCharacters(c);
    }

    private static boolean mixesDirections(String text) {
        return text.codePoints().anyMatch(Tables::bidirectionalPropertyRorAL)
                && (text.codePoints().anyMatch(Tables::bidirectionalPropertyL)
                        || !Tables.bidirectionalPropertyRorAL(text.codePointAt(0))
                        || !Tables.bidirectionalPropertyRorAL(text.codePointBefore(text.length())));
    }
}
