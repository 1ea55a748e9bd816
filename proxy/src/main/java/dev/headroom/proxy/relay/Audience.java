package dev.headroom.proxy.relay;

/** Whose reply a backend owes. */
enum Audience {
    CLIENT,
    /** A message injected on the client's behalf: the client hears of it only if it fails. */
    CLIENT_ON_ERROR,
    POOLER
}
