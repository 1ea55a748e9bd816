package dev.headroom.core.replicas;

/**
 * What a server says of itself. A position in the WAL means something only within one system and one timeline.
 *
 * @param system the same for a primary and all of its physical replicas
 * @param session as the login that asked finds it
 */
public record ServerFacts(String system, long timeline, SessionFacts session) {}
