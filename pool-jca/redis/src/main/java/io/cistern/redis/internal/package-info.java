/** The Redis pool, its handles and the template. Not for applications. */
@NullMarked
package io.cistern.redis.internal;

import org.jspecify.annotations.NullMarked;
