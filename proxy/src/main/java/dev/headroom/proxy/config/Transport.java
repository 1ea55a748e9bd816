package dev.headroom.proxy.config;

/** The kernel interface that the event loops use. */
public enum Transport {
    AUTO,
    EPOLL,
    KQUEUE,
    NIO
}
