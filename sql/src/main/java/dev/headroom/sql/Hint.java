package dev.headroom.sql;

/** A comment that starts with {@code headroom:read} or {@code headroom:write}. */
public enum Hint {
    NONE,
    READ,
    WRITE
}
