/** Finds the servers behind a URL, connects to them, and follows their failovers. */
@NullMarked
package io.cistern.redis.internal.topology;

import org.jspecify.annotations.NullMarked;
