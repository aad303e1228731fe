/** The threads and the clock that pools run on, and the small tools for waiting and ordering. */
@NullMarked
package io.cistern.internal.runtime;

import org.jspecify.annotations.NullMarked;
