package dev.headroom.wire.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;

/** The example exchange of RFC 7677, for the user "user" with the password "pencil". */
final class Rfc7677 {
    static final String CLIENT_NONCE = "rOprNGfwEbeRWgbNEkqO";
    static final String SERVER_NONCE = "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
    static final String NONCE = CLIENT_NONCE + SERVER_NONCE;
    static final String SALT = "W22ZaJ0SNY7soEsUEjb6gQ==";
    static final String PROOF = "dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=";
    static final String CLIENT_FIRST = "n,,n=user,r=" + CLIENT_NONCE;
    static final String SERVER_FIRST = "r=" + NONCE + ",s=" + SALT + ",i=4096";
    static final String CLIENT_FINAL = "c=biws,r=" + NONCE + ",p=" + PROOF;
    static final String SERVER_FINAL = "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=";
    static final String VERIFIER = "SCRAM-SHA-256$4096:" + SALT
            + "$WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=:wfPLwcE6nTWhTAmQ7tl2KeoiWGPlZqQxSrmfPwDl2dU=";

    private Rfc7677() {}

    static byte[] initialResponse(String clientFirst) {
        return initialResponse(clientFirst.length(), clientFirst);
    }

    static byte[] initialResponse(int declaredLength, String clientFirst) {
        String length = new String(ByteBuffer.allocate(4).putInt(declaredLength).array(), ISO_8859_1);
        return Scram.bytes("SCRAM-SHA-256\0" + length + clientFirst);
    }

    static byte[] request(int code, String data) {
        return Authentication.body(code, Scram.bytes(data));
    }
}
