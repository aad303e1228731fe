/** Jedis's connection provider on a Cistern pool. */
@NullMarked
package io.cistern.jedis;

import org.jspecify.annotations.NullMarked;
