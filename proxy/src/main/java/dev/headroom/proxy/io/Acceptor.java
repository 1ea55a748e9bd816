package dev.headroom.proxy.io;

/** Takes what arrives at the listening sockets. It is called on the first loop. */
public interface Acceptor {
    void accept(Link link);

    /** A connection could not be accepted, most likely for want of a file descriptor. Closes any that can be spared. */
    void makeRoom();
}
