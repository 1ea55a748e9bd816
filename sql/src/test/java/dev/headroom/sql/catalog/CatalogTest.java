package dev.headroom.sql.catalog;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.sql.Analyzer;
import dev.headroom.sql.Effects;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class CatalogTest {
    @Test
    void onlyADomainThatLeavesStateWeighsOnEveryRead() {
        assertThat(readWhereDomainsRun("INSERT INTO log VALUES (random())").isEmpty())
                .isTrue();
        assertThat(readWhereDomainsRun("SET app.a = 1").settings()).containsExactly("app.a");
    }

    private static Effects readWhereDomainsRun(String body) {
        Catalog catalog = new Catalog(
                "",
                List.of(
                        row("read", "::", "SELECT valid()"),
                        row("read", "valid", body),
                        row("VOLATILE", "valid", ""),
                        row("RUNS_ROUTINE", "valid", "")));
        return catalog.reachedBy(Analyzer.analyzeBody("SELECT a FROM t"));
    }

    private static List<String> row(String kind, String name, String text) {
        HexFormat hex = HexFormat.of();
        return List.of(kind, hex.formatHex(name.getBytes(US_ASCII)), hex.formatHex(text.getBytes(US_ASCII)));
    }
}
