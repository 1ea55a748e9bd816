package dev.headroom.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ModuleDependencyTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.headroom");

    @Test
    void dependenciesPointTowardsCoreAndWire() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("core")
                .definedBy("dev.headroom.core..")
                .layer("sql")
                .definedBy("dev.headroom.sql..")
                .layer("wire")
                .definedBy("dev.headroom.wire..")
                .layer("embedded")
                .definedBy("dev.headroom.embedded..")
                .layer("proxy")
                .definedBy("dev.headroom.proxy..")
                .layer("cli")
                .definedBy("dev.headroom.cli..")
                .whereLayer("core")
                .mayNotAccessAnyLayer()
                .whereLayer("sql")
                .mayNotAccessAnyLayer()
                .whereLayer("wire")
                .mayOnlyAccessLayers("sql")
                .whereLayer("embedded")
                .mayNotAccessAnyLayer()
                .whereLayer("proxy")
                .mayOnlyAccessLayers("core", "sql", "wire")
                .whereLayer("cli")
                .mayNotBeAccessedByAnyLayer()
                .check(PRODUCT);
    }

    @Test
    void coreHasNoJdbcNettyOrSockets() {
        noClasses()
                .that()
                .resideInAPackage("dev.headroom.core..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "java.sql..",
                        "javax.sql..",
                        "org.postgresql..",
                        "io.netty..",
                        "javax.net..",
                        "java.nio.channels..")
                .orShould()
                .dependOnClassesThat()
                .haveNameMatching("java\\.net\\.(?!URL(En|De)coder$).*")
                .check(PRODUCT);
    }

    @Test
    void modulesFormNoCycle() {
        slices().matching("dev.headroom.(*)..").should().beFreeOfCycles().check(PRODUCT);
    }
}
