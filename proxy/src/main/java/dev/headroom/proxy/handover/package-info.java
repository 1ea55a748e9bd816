/** Passes the listening sockets and the clients from a running process to a newer one. See docs/contributing/hand-over.md. */
@NullMarked
package dev.headroom.proxy.handover;

import org.jspecify.annotations.NullMarked;
