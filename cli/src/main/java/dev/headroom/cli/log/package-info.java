/** The SLF4J backend: standard error, a file and syslog, all of which can change while the process runs. */
@NullMarked
package dev.headroom.cli.log;

import org.jspecify.annotations.NullMarked;
