/** The template's operations, and the choice of where and when each command runs. */
@NullMarked
package io.cistern.redis.internal.template;

import org.jspecify.annotations.NullMarked;
