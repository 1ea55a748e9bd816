/** What the proxy is doing, as values for the console, the metrics and the dashboard. */
@NullMarked
package dev.headroom.proxy.relay.survey;

import org.jspecify.annotations.NullMarked;
