/** Turns Spring Boot's properties into a pool's settings, and shows the pools to Actuator. */
@NullMarked
package io.cistern.spring.boot.internal;

import org.jspecify.annotations.NullMarked;
