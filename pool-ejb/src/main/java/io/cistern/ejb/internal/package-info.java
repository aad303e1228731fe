/** The bean's implementation. Not for applications. */
@NullMarked
package io.cistern.ejb.internal;

import org.jspecify.annotations.NullMarked;
