package dev.headroom.planner.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.planner.script.Environment;
import dev.headroom.planner.script.Erb;
import dev.headroom.planner.script.Value;
import java.util.Map;
import org.junit.jupiter.api.Test;

class YamlTest {
    private static Node read(String text) {
        return Sources.only(Yaml.documents(Erb.render("a.yml", text, Environment.of(Map.of()), Map.of())));
    }

    @Test
    void valuesKeepTheirLinesThroughTemplatesAndMerges() {
        Node node = read(
                "<% n = 3\n m = 1 -%>\n<% if false %>\nx: 1\n<% end %>\nbase: &b\n  pool: 7\nmain:\n  <<: *b\n  size: <%= n + m %>\n");

        assertThat(node.get("main", "pool").value()).isEqualTo(Value.of("7", "a.yml:7"));
        assertThat(node.get("main", "size").text()).isEqualTo("4");
        assertThat(node.get("main", "size").value().source()).startsWith("a.yml:10");
        assertThat(node.get("x").isAbsent()).isTrue();
    }

    @Test
    void anUnknownSpoilsOnlyWhatDependsOnIt() {
        Node node = read("a: 1\npassword: <%= Vault.read %>\n<% if big? %>\nb: 2\n<% end %>\n");

        assertThat(node.get("a").text()).isEqualTo("1");
        assertThat(node.get("password").value().isKnown()).isFalse();
        assertThat(node.get("b").value().isKnown()).isFalse();
        assertThat(read("a: 1\n<%= more_keys %>\n").get("b").value().isKnown()).isFalse();
        assertThat(read("a:\n  <<: <%= base %>\n").get("a", "b").value().isKnown())
                .isFalse();
    }

    @Test
    void aSyntaxErrorNamesItsLineAndQuotesNothing() {
        assertThatThrownBy(() -> read("a: 1\npassword: hunter2: x\n"))
                .hasMessageStartingWith("a.yml:2:")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void nestingAliasesAndSizeAreLimited() {
        assertThatThrownBy(() -> read("[".repeat(1000))).hasMessageContaining("Nesting");
        assertThatThrownBy(() -> read("a: &a [1]\nb: [" + "*a,".repeat(501) + "]"))
                .hasMessageContaining("aliases");
        assertThatThrownBy(() -> read("a: &a [*a]")).hasMessageContaining("contains it");
        assertThatThrownBy(() -> read(("- " + "x".repeat(1000) + "\n").repeat(3300)))
                .hasMessageContaining("exceeds");
    }
}
