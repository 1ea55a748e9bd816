/** What a Unix service needs and the JDK lacks: signals, users, detaching, pidfiles, syslog and systemd. */
@NullMarked
package dev.headroom.cli.os;

import org.jspecify.annotations.NullMarked;
