/** The connections, statements and results that borrowers hold. */
@NullMarked
package io.cistern.jdbc.internal.handle;

import org.jspecify.annotations.NullMarked;
