/** The counts and times that a pool keeps about itself. */
@NullMarked
package io.cistern.internal.stats;

import org.jspecify.annotations.NullMarked;
