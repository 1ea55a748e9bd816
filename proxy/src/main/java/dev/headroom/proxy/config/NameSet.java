package dev.headroom.proxy.config;

import java.util.Set;

/** The names in a field of an hba or ident file. */
public record NameSet(boolean all, Set<String> names) {
    boolean contains(String name) {
        return all || names.contains(name);
    }
}
