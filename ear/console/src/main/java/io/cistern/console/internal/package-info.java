/** The console's server side: a guard, and JSON over the PoolAdmin bean. */
@NullMarked
package io.cistern.console.internal;

import org.jspecify.annotations.NullMarked;
