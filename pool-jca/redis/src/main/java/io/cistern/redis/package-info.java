/** Pooled Lettuce connections, and a template over them. */
@NullMarked
package io.cistern.redis;

import org.jspecify.annotations.NullMarked;
