package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.queries.TagReader;
import dev.headroom.sql.Dialect;
import dev.headroom.sql.QueryText;
import java.util.List;

/** Tags are short and printable, are the same when they have been remembered, and never come out of a constant. */
final class TagsTarget implements Target {
    @Override
    public List<String> seeds() {
        return List.of(
                "SELECT 1 /*action='export',controller='a%2Fb',route='it\\'s %%20',traceparent='00-1-2-01'*/;",
                "/*application:Shop,job:Mail::Job,line:a b*/ SELECT 1 /* api_key:x, action:y */ /*z=''*/",
                "SELECT '/*action:inside', $$*/$$ -- */",
                "/*action:show*/");
    }

    @Override
    public void check(byte[] input) {
        String sql = new String(input, ISO_8859_1);
        TagReader reader = new TagReader();
        List<String> pairs = read(reader, sql);
        assertThat(read(reader, sql)).isEqualTo(pairs);
        assertThat(pairs).allMatch(pair -> pair.matches("[\\w.-]{1,64}=\\P{Cc}{0,128}"));
        if (!TagReader.mayBeTagged(input, 0, input.length, (bytes, index) -> bytes[index])) {
            assertThat(pairs).isEmpty();
        }
        for (String constant : SqlTarget.stringsOf(sql)) {
            for (String end : List.of("", " /**/", " -- */")) {
                assertThat(read(new TagReader(), "SELECT " + constant + end))
                        .as(constant + end)
                        .isEmpty();
            }
        }
    }

    private static List<String> read(TagReader reader, String sql) {
        return reader.read(
                        sql.getBytes(ISO_8859_1),
                        sql.length(),
                        (text, length) -> QueryText.endOfLastToken(text, length, Dialect.STANDARD))
                .pairs();
    }
}
