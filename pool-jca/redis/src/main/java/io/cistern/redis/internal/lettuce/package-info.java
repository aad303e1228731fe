/** Extends Lettuce and Netty. No other package touches the internals of either. */
@NullMarked
package io.cistern.redis.internal.lettuce;

import org.jspecify.annotations.NullMarked;
