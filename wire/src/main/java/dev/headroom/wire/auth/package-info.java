/**
 * PostgreSQL's authentication exchanges, as objects that turn one message body into the next. {@link
 * dev.headroom.wire.auth.Challenge} plays the server and {@link dev.headroom.wire.auth.Responder} the client. Neither
 * does any I/O.
 */
@NullMarked
package dev.headroom.wire.auth;

import org.jspecify.annotations.NullMarked;
