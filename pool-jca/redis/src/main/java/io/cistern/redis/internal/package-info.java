/** Assembles a running Redis pool from the parts in the packages below. Not for applications. */
@NullMarked
package io.cistern.redis.internal;

import org.jspecify.annotations.NullMarked;
