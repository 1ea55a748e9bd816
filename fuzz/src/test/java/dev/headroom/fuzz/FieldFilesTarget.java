package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.settings.SettingsException;
import dev.headroom.proxy.config.Configuration;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * An hba file, a file of names for it, an ident file and an auth file, with form feeds between them. They are refused with
 * their place, or give the same rules and users however they were saved.
 */
final class FieldFilesTarget implements Target {
    private static final List<String> FILES = List.of("hba", "names", "ident", "users");

    /** The fuzzer must not choose a file to open. */
    private static final Pattern OTHER_FILE = Pattern.compile("@(?!names[ \n])");

    private final Scratch scratch = new Scratch();
    private final Path ini = scratch.write(
            "pgbouncer.ini", """
            [databases]
            * = host=127.0.0.1
            [pgbouncer]
            auth_type = hba
            auth_hba_file = %s
            auth_ident_file = %s
            auth_file = %s
            """.formatted(scratch.path("hba"), scratch.path("ident"), scratch.path("users")));

    FieldFilesTarget() throws IOException {}

    @Override
    public List<String> seeds() {
        return List.of("""
                local all all peer map=staff # a comment
                hostssl sameuser,"a b" @names 10.0.0.0/8 scram-sha-256
                hostnossl replication ann, \\
                  bob 10.0.0.1 255.255.0.0 md5
                host all all ::1/128 reject
                \fann,bob
                "c""d"
                \fstaff root ann
                staff "a b" all
                \f"ann" "pass""word" a comment
                ; another
                "bob" "md500000000000000000000000000000000"
                """, """
                host all all all ldap ldapurl="ldaps://[::1]:636/dc=a%20b?uid?sub"
                host all all all ldap ldapserver="a b" ldapport=389 ldaptls=1 ldapprefix=cn= ldapsuffix=",dc=a"
                """, "host ALL +staff /x samehost ident\f@names\n\f{{ map }}\f\"open");
    }

    @Override
    public void check(byte[] input) throws IOException {
        String text = new String(input, ISO_8859_1);
        if (!OTHER_FILE.matcher(text).find()) {
            assertThat(read(text, Scratch::asWindowsSaves)).isEqualTo(read(text, UnaryOperator.identity()));
        }
    }

    private Object read(String text, UnaryOperator<String> saving) throws IOException {
        String[] parts = (text + "\f".repeat(FILES.size())).split("\f", -1);
        for (int i = 0; i < FILES.size(); i++) {
            scratch.write(FILES.get(i), saving.apply(parts[i]));
        }
        try {
            return Configuration.load(ini, Map.of(), List.of());
        } catch (SettingsException refused) {
            assertThat(refused.problems().get(0)).contains("headroom-fuzz-");
            return refused.problems();
        }
    }

    @Override
    public void close() throws IOException {
        scratch.close();
    }
}
