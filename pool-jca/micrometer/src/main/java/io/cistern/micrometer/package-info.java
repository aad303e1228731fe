/** A pool's metrics for Micrometer. */
@NullMarked
package io.cistern.micrometer;

import org.jspecify.annotations.NullMarked;
