/** What the reports of commands have in common. */
@NullMarked
package dev.headroom.core.report;

import org.jspecify.annotations.NullMarked;
