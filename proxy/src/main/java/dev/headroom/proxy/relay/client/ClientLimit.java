package dev.headroom.proxy.relay.client;

/** Whose number of clients is limited. */
public enum ClientLimit {
    PROXY,
    DATABASE,
    USER
}
