/** The Spring Boot starter. It uses only what Boot 3 and Boot 4 share, or else has a class for each. */
@NullMarked
package dev.headroom.spring;

import org.jspecify.annotations.NullMarked;
