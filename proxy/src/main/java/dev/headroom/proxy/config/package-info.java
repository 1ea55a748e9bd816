/** What the proxy is told to do, read from TOML, a pgbouncer.ini or the environment. */
@NullMarked
package dev.headroom.proxy.config;

import org.jspecify.annotations.NullMarked;
