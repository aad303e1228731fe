/** Pooled Lettuce connections: their state, their lending, and their reset between borrowers. */
@NullMarked
package io.cistern.redis.internal.connection;

import org.jspecify.annotations.NullMarked;
