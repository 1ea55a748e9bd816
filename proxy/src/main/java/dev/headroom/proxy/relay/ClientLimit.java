package dev.headroom.proxy.relay;

/** Whose number of clients is limited. */
public enum ClientLimit {
    PROXY,
    DATABASE,
    USER
}
