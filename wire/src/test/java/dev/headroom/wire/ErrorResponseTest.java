package dev.headroom.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.junit.jupiter.api.Test;

class ErrorResponseTest {
    @Test
    void aServersErrorIsPassedOnByteForByte() {
        String body = "SFEHLER\0VERROR\0C22012\0Mung\u00fcltig\0?unknown field\0\0";
        assertThat(written(read(body))).isEqualTo(body);
    }

    @Test
    void severityIsJudgedByTheFieldThatIsNotTranslated() {
        assertThat(read("SSCHWERWIEGEND\0VFATAL\0\0").isFatal()).isTrue();
        assertThat(read("SFATAL\0VERROR\0\0").isFatal()).isFalse();
        assertThat(read("SPANIC\0\0").isFatal()).isTrue();
    }

    @Test
    void aChangeMakesACopyWithTextInUtf8() {
        ErrorResponse error = ErrorResponse.error("53300", "é");
        assertThat(written(error.detail("d").routine("r").asFatal()))
                .isEqualTo("SFATAL\0VFATAL\0C53300\0M\u00c3\u00a9\0Dd\0Rr\0\0");
        assertThat(error.isFatal()).isFalse();
        assertThat(error.message()).isEqualTo("é");
    }

    private static ErrorResponse read(String body) {
        return ErrorResponse.read(Unpooled.copiedBuffer(body, ISO_8859_1));
    }

    private static String written(ErrorResponse error) {
        ByteBuf out = Unpooled.buffer();
        error.write(out);
        assertThat(out.readByte()).isEqualTo((byte) 'E');
        assertThat(out.readInt()).isEqualTo(out.readableBytes() + Integer.BYTES);
        return out.toString(ISO_8859_1);
    }
}
