package dev.headroom.core.queries;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TagReaderTest {
    private final TagReader reader = new TagReader();

    private Tags read(String sql) {
        byte[] bytes = sql.getBytes(UTF_8);
        return reader.read(bytes, bytes.length, (text, length) -> sql.contains("$$") ? length : 0);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = "=>", quoteCharacter = '`', textBlock = """
            SELECT 1 /*controller='reports',action='export'*/             => controller=reports,action=export
            SELECT 1 /*application:Shop,controller:admin/users,action:index*/; => application=Shop,controller=admin/users,action=index
            /*job='Export%3A%3ADaily'*/ SELECT 1                          => job=Export::Daily
            SELECT 1 /* controller='a', action='b' */                     => controller=a,action=b
            SELECT 1 /*route='%%5Epolls/%%24',team='it\\'s+'*/            => route=^polls/$,team=it's+
            /*dddbs='db'*/ SELECT 1 /*action='a'*/ /*traceparent='00-1'*/ => dddbs=db,action=a
            SELECT 1 /*action:a,line:app/x.rb:3:in load*/                 => action=a
            SELECT 1 /*action='a',api_key='secret',password='secret'*/    => action=a
            SELECT 1 /*action='a%0Ab%zz'*/ /*job='a%0Ab'*/                => job=a?b,action=a%0Ab%zz
            """)
    void readsWhatFrameworksWrite(String sql, String tags) {
        assertThat(read(sql)).hasToString(tags);
        assertThat(mayBeTagged("\n  " + sql + " ;\n")).isTrue();
    }

    private static boolean mayBeTagged(String sql) {
        return TagReader.mayBeTagged(sql, 0, sql.length(), String::charAt);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ;\n", "\n    SELECT 1 / 2;\n"})
    void blanksAtTheEndsAreNoReasonToReadAText(String sql) {
        assertThat(mayBeTagged(sql)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 1 /* for alice@example.com */",
                "SELECT 1 /* email='alice@example.com' */",
                "SELECT 1 /*TODO:secret*/",
                "SELECT 1 /* action: delete alice */",
                "SELECT 1 /*action='a' and secret*/",
                "SELECT 1 /*action='secret*/",
                "SELECT '/*action='secret'*/' FROM t",
                "SELECT $$ /*action='secret'*/",
                "/*action='secret'",
                "/*/",
                "/**/",
                ""
            })
    void freeTextAndStringsAreNoTags(String sql) {
        assertThat(read(sql).pairs()).isEmpty();
    }

    @Test
    void whatDiffersForEachRequestMakesNoNewTags() {
        Tags first = read("SELECT 1 /*action='a',traceparent='00-1'*/");

        assertThat(read("SELECT 2 /*action='a',traceparent='00-2'*/")).isSameAs(first);
        assertThat(read("SELECT 1 /*action='b'*/").hash()).isNotEqualTo(first.hash());
    }
}
