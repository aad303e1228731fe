/** The one connection of each tenant that carries all its templates' ordinary commands. */
@NullMarked
package io.cistern.redis.internal.multiplex;

import org.jspecify.annotations.NullMarked;
